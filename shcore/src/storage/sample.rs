//! The Rust types that images store.

use half::{bf16, f16};

use super::Format;
use crate::scalar::Scalar;

/// A type that images store.
pub trait Sample: bytemuck::Pod + Default + Send + Sync {
    /// The format of one channel of it.
    #[doc(hidden)]
    const FORMAT: Format;
}

const fn plain(sample: Scalar) -> Format {
    Format { sample, bfloat: false, bits: sample.bits(), channels: 1, planar: false, raw: false }
}

macro_rules! samples {
    ($($ty:ty: $format:expr;)*) => {$(
        impl Sample for $ty {
            const FORMAT: Format = $format;
        }
    )*};
}

samples! {
    u8: plain(Scalar::U8);
    u16: plain(Scalar::U16);
    u32: plain(Scalar::U32);
    f16: plain(Scalar::F16);
    bf16: Format { bfloat: true, ..plain(Scalar::U16) };
    f32: plain(Scalar::F32);
}

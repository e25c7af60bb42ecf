//! Views VapourSynth's planes as shpix's images.

use bytemuck::{cast_slice, cast_slice_mut};
use shpix::expr::SampleKind;
use shpix::lang::f16;
use shpix::{Image, ImageMut};

use crate::Result;
use crate::host::{Format, Plane, SampleType};

pub fn kind(format: &Format) -> Result<SampleKind> {
    match (format.sample_type, format.bits_per_sample as u32) {
        (SampleType::Integer, bits @ (8..=16 | 32)) => Ok(SampleKind::Integer(bits)),
        (SampleType::Float, bits @ (16 | 32)) => Ok(SampleKind::Float(bits)),
        (_, bits) => Err(format!(
            "{bits}-bit samples are not supported; use integers of 8 to 16 or 32 bits, or floats"
        )
        .into()),
    }
}

/// `Image` and `ImageMut` have no trait in common.
macro_rules! view {
    ($view:ident, $cast:ident, $plane:expr, $kind:expr) => {{
        let Plane { bytes, width, height, stride } = $plane;
        let (view, bits) = match $kind {
            SampleKind::Integer(8) => ($view::new(bytes, width, height, 1), 8),
            SampleKind::Integer(32) => ($view::new::<u32>($cast(bytes), width, height, 1), 32),
            SampleKind::Integer(bits) => ($view::new::<u16>($cast(bytes), width, height, 1), bits),
            SampleKind::Float(16) => ($view::new::<f16>($cast(bytes), width, height, 1), 16),
            SampleKind::Float(_) => ($view::new::<f32>($cast(bytes), width, height, 1), 32),
        };
        view.bits(bits).stride(stride / bits.div_ceil(8) as usize).raw()
    }};
}

pub fn image(plane: Plane<&[u8]>, kind: SampleKind) -> Image<'_> {
    view!(Image, cast_slice, plane, kind)
}

pub fn image_mut(plane: Plane<&mut [u8]>, kind: SampleKind) -> ImageMut<'_> {
    view!(ImageMut, cast_slice_mut, plane, kind)
}

//! Tuples that are known when Rust compiles.

use half::f16;

use super::{Tuple, Val};
use crate::record::Handle;
use crate::scalar::{Constant, Element};

macro_rules! from_host {
    (|$value:ident| $bits:expr; $($ty:ty)*) => {$(
        impl<const N: usize> Tuple<$ty, N> {
            /// The tuple of these host values. Unlike `new`, it can be called in any `const`.
            pub const fn from_host(values: [$ty; N]) -> Self {
                let (mut tuple, mut at) = (Self::ZERO, 0);
                while at < N {
                    let $value = values[at];
                    let constant = Constant::from_bits(<$ty>::SCALAR, $bits as u64);
                    tuple.0[at] = Val::from_handle(Handle::constant(constant));
                    at += 1;
                }
                tuple
            }
        }
    )*};
}

from_host!(|value| value; bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
from_host!(|value| value.to_bits(); f16 f32 f64);

macro_rules! limits {
    ($names:tt for $($ty:ty)*) => {$(
        limits!(@each $ty, $names);
    )*};
    (@each $ty:ty, [$($name:ident)*]) => {
        impl<const N: usize> Tuple<$ty, N> {
            $(
                #[doc = concat!("`", stringify!($ty), "::", stringify!($name), "` in every component.")]
                pub const $name: Self = Self::from_host([<$ty>::$name; N]);
            )*
        }
    };
}

limits!([MIN MAX] for i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 f32 f64);
limits!([INFINITY NEG_INFINITY NAN] for f16 f32 f64);

macro_rules! negatives {
    ($($ty:ty, $zero:literal, $minus:literal;)*) => {$(
        impl<const N: usize> Tuple<$ty, N> {
            /// -1 in every component.
            pub const NEG_ONE: Self = Self::from_host([$minus; N]);

            const fn backwards(axis: usize) -> Self {
                let mut values = [$zero; N];
                values[axis] = $minus;
                Self::from_host(values)
            }
        }

        negatives!(@axes $ty, 2: 0 NEG_X 1 NEG_Y);
        negatives!(@axes $ty, 3: 0 NEG_X 1 NEG_Y 2 NEG_Z);
        negatives!(@axes $ty, 4: 0 NEG_X 1 NEG_Y 2 NEG_Z 3 NEG_W);
    )*};
    (@axes $ty:ty, $len:literal: $($axis:literal $name:ident)*) => {
        impl Tuple<$ty, $len> {
            $(
                /// The unit vector against this axis.
                pub const $name: Self = Self::backwards($axis);
            )*
        }
    };
}

negatives! {
    i16, 0, -1;
    i32, 0, -1;
    f32, 0.0, -1.0;
    f64, 0.0, -1.0;
}

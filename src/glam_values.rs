//! Binds glam's vectors, quaternions and matrices to uniforms.

use shcore::bind::Argument;

use crate::{Bindable, Result};

/// Keeps these implementations apart from those for pixel constants.
pub struct AsGlam;

macro_rules! values {
    ($($components:ident: $($ty:ident)*;)*) => {$($(
        impl<'a> Bindable<'a, AsGlam> for &[glam::$ty] {
            fn argument(self) -> Result<Argument<'a>> {
                self.iter().map(|value| value.$components()).collect::<Vec<_>>().as_slice().argument()
            }
        }

        impl<'a, const N: usize> Bindable<'a, AsGlam> for [glam::$ty; N] {
            fn argument(self) -> Result<Argument<'a>> {
                self.as_slice().argument()
            }
        }

        impl<'a> Bindable<'a, AsGlam> for glam::$ty {
            fn argument(self) -> Result<Argument<'a>> {
                [self].argument()
            }
        }
    )*)*};
}

values! {
    to_array: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 Quat DQuat;
    to_cols_array: Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4;
}

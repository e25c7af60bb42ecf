//! Vectors of any length.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use bytemuck::{Pod, Zeroable};

use super::{Arg, Number, Val, Vector, fold, map};
use crate::op::Op;
use crate::scalar::Element;

/// `N` pixel values of one type, with glam's method names.
///
/// Operators work on each component, and a scalar on either side serves all of them. Tuples of 2
/// to 4 numbers have the fields `x`, `y`, `z` and `w`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tuple<T, const N: usize>(pub(crate) [Val<T>; N]);

impl<T: Element, const N: usize> Tuple<T, N> {
    /// All zeros.
    pub const ZERO: Self = Self([Val::ZERO; N]);
    /// All ones.
    pub const ONE: Self = Self([Val::ONE; N]);

    /// `value` in every component.
    pub fn splat(value: impl Arg<Val<T>, T>) -> Self {
        Self([value.spread(); N])
    }

    /// The tuple of the given components.
    pub fn from_array(components: [impl Arg<Val<T>, T>; N]) -> Self {
        Self(components.map(Arg::spread))
    }

    /// The tuple whose component `i` is `component(i)`.
    pub fn from_fn<A: Arg<Val<T>, T>>(component: impl FnMut(usize) -> A) -> Self {
        Self::from_array(std::array::from_fn(component))
    }

    /// The components.
    pub fn to_array(self) -> [Val<T>; N] {
        self.0
    }

    /// Applies `change` to each component.
    pub fn map<U: Element>(self, change: impl FnMut(Val<T>) -> Val<U>) -> Tuple<U, N> {
        Tuple(self.0.map(change))
    }

    /// Takes each component from `then` where `mask` is true, else from `otherwise`.
    pub fn select(
        mask: Tuple<bool, N>,
        then: impl Arg<Self, T>,
        otherwise: impl Arg<Self, T>,
    ) -> Self {
        map(Op::Select, &[mask.run(), then.value().run(), otherwise.value().run()])
    }

    const fn unit(axis: usize) -> Self {
        let mut unit = Self::ZERO;
        unit.0[axis] = Val::ONE;
        unit
    }
}

impl<const N: usize> Tuple<bool, N> {
    /// One component.
    #[track_caller]
    pub fn test(self, index: usize) -> Val<bool> {
        self[index]
    }

    /// Whether any component is true.
    pub fn any(self) -> Val<bool> {
        fold(Op::Or, self)
    }

    /// Whether every component is true.
    pub fn all(self) -> Val<bool> {
        fold(Op::And, self)
    }
}

impl<T: Element, const N: usize> Default for Tuple<T, N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Element, const N: usize> std::fmt::Debug for Tuple<T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Element, A: Arg<Val<T>, T>, const N: usize> From<[A; N]> for Tuple<T, N> {
    fn from(components: [A; N]) -> Self {
        Self::from_array(components)
    }
}

impl<T: Element, const N: usize> From<Tuple<T, N>> for [Val<T>; N] {
    fn from(tuple: Tuple<T, N>) -> Self {
        tuple.0
    }
}

impl<T, const N: usize> Index<usize> for Tuple<T, N> {
    type Output = Val<T>;

    #[track_caller]
    fn index(&self, index: usize) -> &Val<T> {
        &self.0[index]
    }
}

impl<T, const N: usize> IndexMut<usize> for Tuple<T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut Val<T> {
        &mut self.0[index]
    }
}

macro_rules! short_tuples {
    ($($len:literal $fields:ident { $($index:literal $field:ident $unit:ident),* } $($alias:ident $function:ident $cast:ident $ty:ty),*;)*) => {$(
        #[doc = concat!("The components of a tuple of ", $len, ", by name.")]
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C, packed)]
        #[allow(missing_docs)]
        pub struct $fields<V> { $(pub $field: V),* }

        impl<T: Number> Deref for Tuple<T, $len> {
            type Target = $fields<Val<T>>;

            fn deref(&self) -> &Self::Target {
                bytemuck::cast_ref(&self.0)
            }
        }

        impl<T: Number> DerefMut for Tuple<T, $len> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                bytemuck::cast_mut(&mut self.0)
            }
        }

        impl<T: Element> Tuple<T, $len> {
            $(
                #[doc = concat!("The unit vector along ", stringify!($field), ".")]
                pub const $unit: Self = Self::unit($index);
            )*

            /// The tuple of the given components.
            pub fn new($($field: impl Arg<Val<T>, T>),*) -> Self {
                Self([$($field.spread()),*])
            }
        }

        #[allow(non_camel_case_types)]
        impl<T: Element, $($field: Arg<Val<T>, T>),*> From<($($field),*)> for Tuple<T, $len> {
            fn from(($($field),*): ($($field),*)) -> Self {
                Self::new($($field),*)
            }
        }

        short_tuples!(@aliases $len ($($field),*) $($alias $function $cast $ty),*);
    )*};
    (@aliases $len:literal $fields:tt $($alias:ident $function:ident $cast:ident $ty:ty),*) => {$(
        short_tuples!(@alias $len $fields $alias $function $cast $ty);
    )*};
    (@alias $len:literal ($($field:ident),*) $alias:ident $function:ident $cast:ident $ty:ty) => {
        #[doc = concat!($len, " `", stringify!($ty), "` pixel values.")]
        pub type $alias = Tuple<$ty, $len>;

        #[doc = concat!("Makes a [`", stringify!($alias), "`].")]
        pub fn $function($($field: impl Arg<Val<$ty>, $ty>),*) -> $alias {
            $alias::new($($field),*)
        }

        impl<T: Element> Tuple<T, $len> {
            #[doc = concat!("Converts each component as `as ", stringify!($ty), "` does. To `bool`, it compares with zero.")]
            pub fn $cast(self) -> $alias {
                self.cast()
            }
        }
    };
}

short_tuples! {
    2 Xy { 0 x X, 1 y Y }
        Vec2 vec2 as_vec2 f32, DVec2 dvec2 as_dvec2 f64, IVec2 ivec2 as_ivec2 i32, UVec2 uvec2 as_uvec2 u32,
        I16Vec2 i16vec2 as_i16vec2 i16, U16Vec2 u16vec2 as_u16vec2 u16, U8Vec2 u8vec2 as_u8vec2 u8,
        BVec2 bvec2 as_bvec2 bool;
    3 Xyz { 0 x X, 1 y Y, 2 z Z }
        Vec3 vec3 as_vec3 f32, DVec3 dvec3 as_dvec3 f64, IVec3 ivec3 as_ivec3 i32, UVec3 uvec3 as_uvec3 u32,
        I16Vec3 i16vec3 as_i16vec3 i16, U16Vec3 u16vec3 as_u16vec3 u16, U8Vec3 u8vec3 as_u8vec3 u8,
        BVec3 bvec3 as_bvec3 bool;
    4 Xyzw { 0 x X, 1 y Y, 2 z Z, 3 w W }
        Vec4 vec4 as_vec4 f32, DVec4 dvec4 as_dvec4 f64, IVec4 ivec4 as_ivec4 i32, UVec4 uvec4 as_uvec4 u32,
        I16Vec4 i16vec4 as_i16vec4 i16, U16Vec4 u16vec4 as_u16vec4 u16, U8Vec4 u8vec4 as_u8vec4 u8,
        BVec4 bvec4 as_bvec4 bool;
}

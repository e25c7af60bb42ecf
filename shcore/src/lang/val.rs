//! The scalar pixel value.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use super::{Arg, Vector, map};
use crate::op::Op;
use crate::record::Handle;
use crate::scalar::Element;

/// One number or `bool` that may differ from pixel to pixel.
///
/// Inside `pixel_program!`, `f32` in a signature or an annotation means `Val<f32>`, and likewise
/// for the other scalar types. Its methods come from [`Numeric`](super::Numeric),
/// [`Real`](super::Real) and [`Integral`](super::Integral).
#[derive(Clone, Copy, Pod, Zeroable, TransparentWrapper)]
#[repr(transparent)]
#[transparent(Handle)]
pub struct Val<T>(pub(crate) Handle, PhantomData<T>);

impl<T: Element> Val<T> {
    /// Zero, or `false`.
    pub const ZERO: Self = Self::from_handle(Handle::from_bits(0));
    /// One, or `true`.
    pub const ONE: Self = Self::from_handle(Handle::from_bits(T::ONE_BITS));

    pub(crate) const fn from_handle(handle: Handle) -> Self {
        Self(handle, PhantomData)
    }

    /// The value, if it is a constant. Outside a program, operations on constants give constants.
    pub fn to_host(self) -> Option<T> {
        self.0.as_constant(T::SCALAR).map(T::from_constant)
    }
}

impl Val<bool> {
    /// `if self { then } else { otherwise }`, with both computed.
    pub fn select<E: Element, V: Vector<E>>(self, then: V, otherwise: impl Arg<V, E>) -> V {
        map(Op::Select, &[(bool::SCALAR, &[self.0]), then.run(), otherwise.value().run()])
    }
}

impl<T: Element> From<T> for Val<T> {
    fn from(value: T) -> Self {
        Self::from_handle(Handle::constant(value.constant()))
    }
}

impl<T: Element> Default for Val<T> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Element> fmt::Debug for Val<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_constant(T::SCALAR) {
            Some(value) => write!(f, "{value}"),
            None => write!(f, "<pixel {}>", T::SCALAR),
        }
    }
}

//! What may stand where a pixel value is wanted, and how operations on such values are recorded.

use half::f16;

use super::{Tuple, Val, Vector};
use crate::graph::Action;
use crate::op::Op;
use crate::record::{self, Run};
use crate::scalar::Element;
use crate::staging::{OnHost, Staged};

/// An element type with arithmetic: any but `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    label = "convert it with `as`"
)]
pub trait Number: Element + bytemuck::Pod {}

/// `f16`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    label = "convert it with `as f32`"
)]
pub trait FloatElement: Number {
    /// The unsigned integer of the same size.
    type Bits: IntElement;
}

/// A signed or unsigned integer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    label = "convert it with `as i32`"
)]
pub trait IntElement: Number {
    /// The unsigned integer of the same size.
    type Unsigned: IntElement;
}

macro_rules! numbers {
    ($trait:ident::$associated:ident: $($ty:ty => $unsigned:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Number for $ty {}

        #[diagnostic::do_not_recommend]
        impl $trait for $ty {
            type $associated = $unsigned;
        }

        impl Staged for &$ty {
            type Stage = OnHost;
        }

        #[diagnostic::do_not_recommend]
        impl Operand<$ty> for &$ty {
            type Value = Val<$ty>;

            fn value(self) -> Val<$ty> {
                Val::from(*self)
            }
        }
    )*};
}

numbers!(FloatElement::Bits: f16 => u16, f32 => u32, f64 => u64);
numbers!(IntElement::Unsigned: i8 => u8, i16 => u16, i32 => u32, i64 => u64, isize => usize);
numbers!(IntElement::Unsigned: u8 => u8, u16 => u16, u32 => u32, u64 => u64, usize => usize);

/// A host number, [`Val`] or [`Tuple`] with elements of type `E`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "expected `{E}`, found `{Self}`",
    label = "this must be made of `{E}`",
    note = "numbers never convert by themselves: use `as`, or `as_vec3()` and its like for vectors"
)]
pub trait Operand<E: Element>: Copy {
    /// The pixel value that it stands for.
    type Value: Vector<E>;

    /// Converts it.
    fn value(self) -> Self::Value;
}

#[diagnostic::do_not_recommend]
impl<E: Element> Operand<E> for E {
    type Value = Val<E>;

    fn value(self) -> Val<E> {
        Val::from(self)
    }
}

macro_rules! operands {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operand<E> for $ty {
            type Value = Self;

            fn value(self) -> Self {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operand<E> for &$ty {
            type Value = $ty;

            fn value(self) -> $ty {
                *self
            }
        }
    )*};
}

operands! {
    [E: Element] Val<E>;
    [E: Element, const N: usize] Tuple<E, N>;
}

/// A `V`, or a scalar that serves all of its components.
#[diagnostic::on_unimplemented(
    message = "expected `{V}` or a scalar, found `{Self}`",
    label = "this has another number of components"
)]
pub trait Fits<V> {}

#[diagnostic::do_not_recommend]
impl<E: Element, V: Vector<E>> Fits<V> for Val<E> {}
#[diagnostic::do_not_recommend]
impl<E: Element, const N: usize> Fits<Self> for Tuple<E, N> {}

/// An argument where a `V` of `E`s is wanted: a `V`, a scalar pixel value or a host number.
#[diagnostic::on_unimplemented(
    message = "expected `{V}` or one `{E}`, found `{Self}`",
    label = "this has another element type or number of components",
    note = "convert elements with `as` or `.as_vec3()` and its like, and resize with a swizzle or `.extend(..)`"
)]
pub trait Arg<V: Vector<E>, E: Element>: Operand<E> {
    /// The `V` that it stands for.
    fn spread(self) -> V {
        let (value, mut spread) = (self.value(), V::zeroed());
        let given = value.run().1;
        for (lane, handle) in spread.handles_mut().iter_mut().enumerate() {
            *handle = given[lane % given.len()];
        }
        spread
    }
}

#[diagnostic::do_not_recommend]
impl<V: Vector<E>, E: Element, A: Operand<E, Value: Fits<V>>> Arg<V, E> for A {}

/// Records `op` on each component.
pub(crate) fn map<E: Element, V: Vector<E>>(op: Op, operands: &[Run<'_>]) -> V {
    let mut result = V::zeroed();
    record::assign(E::SCALAR, result.handles_mut(), Action::Map(op), operands);
    result
}

/// The components of a scalar or a tuple.
pub(crate) fn components<E: Element>(vector: impl Vector<E>) -> std::vec::IntoIter<Val<E>> {
    vector.run().1.iter().map(|&handle| Val::from_handle(handle)).collect::<Vec<_>>().into_iter()
}

/// The scalar or tuple with these components.
pub(crate) fn assemble<E: Element, V: Vector<E>>(parts: impl IntoIterator<Item = Val<E>>) -> V {
    super::fill(parts.into_iter().map(|part| part.0))
}

/// Records one left-to-right chain of `op` over the components.
pub(crate) fn fold<E: Element>(op: Op, vector: impl Vector<E>) -> Val<E> {
    match vector.run().1 {
        [] => Val::ZERO,
        [only] => Val::from_handle(*only),
        _ => {
            let mut result = Val::ZERO;
            record::assign(E::SCALAR, result.handles_mut(), Action::Fold(op), &[vector.run()]);
            result
        }
    }
}

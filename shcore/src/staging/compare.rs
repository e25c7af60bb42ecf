//! Comparison operators, which Rust does not let a type overload to give anything but `bool`.

use super::{OnHost, PerPixel};
use crate::lang::{Arg, Operand, Tuple, Val, Vector};
use crate::scalar::Element;

/// Marks a host number on the left of a pixel value.
pub struct Reversed;

macro_rules! comparisons {
    ($trait:ident $host:ident $message:literal $label:literal: $($method:ident $pixel:ident),*) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $trait<B: ?Sized, Marker> {
            type Answer;

            $(fn $method(&self, other: &B) -> Self::Answer;)*
        }

        #[diagnostic::do_not_recommend]
        impl<A: ?Sized + $host<B>, B: ?Sized> $trait<B, OnHost> for A {
            type Answer = bool;

            $(fn $method(&self, other: &B) -> bool {
                $host::$method(self, other)
            })*
        }

        comparisons!(@pixel $trait [T: Element, B: Arg<Val<T>, T>] Val<T>, B, PerPixel: $($method $pixel),*);
        comparisons!(@pixel $trait [T: Element, B: Arg<Val<T>, T>] &Val<T>, B, PerPixel: $($method $pixel),*);
        comparisons!(@pixel $trait [T: Element] T, Val<T>, Reversed: $($method $pixel),*);
    };
    (@pixel $trait:ident [$($generics:tt)*] $left:ty, $right:ty, $marker:ty: $($method:ident $pixel:ident),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait<$right, $marker> for $left {
            type Answer = Val<bool>;

            $(fn $method(&self, other: &$right) -> Val<bool> {
                Operand::<T>::value(*self).$pixel(*other)
            })*
        }
    };
}

comparisons!(Equality PartialEq "cannot compare `{Self}` with `{B}`" "both sides must have one type; convert one with `as`": eq cmpeq, ne cmpne);
comparisons!(
    Order PartialOrd "cannot order `{Self}` against this value" "both sides must be scalars of one type; use `as`, or `cmplt` and its like for vectors":
    lt cmplt, le cmple, gt cmpgt, ge cmpge
);

#[diagnostic::do_not_recommend]
impl<T: Element, const N: usize> Equality<Self, PerPixel> for Tuple<T, N> {
    type Answer = Val<bool>;

    fn eq(&self, other: &Self) -> Val<bool> {
        self.cmpeq(other).all()
    }

    fn ne(&self, other: &Self) -> Val<bool> {
        self.cmpne(other).any()
    }
}

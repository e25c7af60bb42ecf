//! What a `match` on numbers can test.

use crate::lang::{Tuple, Val};
use crate::scalar::Element;

#[diagnostic::on_unimplemented(
    message = "cannot match `{Self}` against numbers",
    label = "this must be a number, a `bool`, or a tuple or array of them",
    note = "mark the `match` `#[host]` if it is decided at build time"
)]
pub trait Scrutinee {
    /// The value without references.
    type Plain: Copy;
    /// The host type of the same shape, on which Rust checks that the patterns are exhaustive.
    type Host;

    fn plain(&self) -> Self::Plain;

    fn stand_in(&self) -> Self::Host;
}

macro_rules! scalars {
    ($([$($generics:tt)*] $ty:ty => $plain:ty, $host:ty, |$this:ident| $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Scrutinee for $ty {
            type Plain = $plain;
            type Host = $host;

            fn plain(&self) -> $plain {
                let $this = self;
                $value
            }

            fn stand_in(&self) -> $host {
                std::default::Default::default()
            }
        }
    )*};
}

scalars! {
    [T: Element] T => T, T, |this| *this;
    [T: Element] Val<T> => Val<T>, T, |this| *this;
    [T: Element] &Val<T> => Val<T>, T, |this| **this;
}

macro_rules! host_references {
    ($($ty:ty)*) => { scalars! { $([] &$ty => $ty, $ty, |this| **this;)* } };
}

host_references!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

impl<S: Scrutinee, const N: usize> Scrutinee for [S; N] {
    type Plain = [S::Plain; N];
    type Host = [S::Host; N];

    fn plain(&self) -> Self::Plain {
        self.each_ref().map(S::plain)
    }

    fn stand_in(&self) -> Self::Host {
        self.each_ref().map(S::stand_in)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, const N: usize> Scrutinee for Tuple<T, N> {
    type Plain = Self;
    type Host = [T; N];

    fn plain(&self) -> Self {
        *self
    }

    fn stand_in(&self) -> [T; N] {
        [T::default(); N]
    }
}

macro_rules! tuples {
    ($(($($index:tt $part:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Scrutinee),*> Scrutinee for ($($part,)*) {
            type Plain = ($($part::Plain,)*);
            type Host = ($($part::Host,)*);

            fn plain(&self) -> Self::Plain {
                ($(self.$index.plain(),)*)
            }

            fn stand_in(&self) -> Self::Host {
                ($(self.$index.stand_in(),)*)
            }
        }
    )*};
}

tuples! { (0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D) (0 A 1 B 2 C 3 D 4 E) (0 A 1 B 2 C 3 D 4 E 5 F) }

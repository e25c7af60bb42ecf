//! Picks and replaces the components of tuples.

use super::{Arg, Tuple, Val};
use crate::record;
use crate::scalar::Element;

impl<T: Element, const N: usize> Tuple<T, N> {
    /// The components at `indices`, which may repeat.
    pub fn swizzle<const M: usize>(self, indices: [usize; M]) -> Tuple<T, M> {
        Tuple(indices.map(|index| self.0.get(index).copied().unwrap_or_else(|| missing(index, N))))
    }

    /// A copy in which the components at `indices` are `values`: a write mask.
    pub fn with<const M: usize>(
        mut self,
        indices: [usize; M],
        values: impl Arg<Tuple<T, M>, T>,
    ) -> Self {
        for (index, value) in indices.into_iter().zip(values.spread().0) {
            match self.0.get_mut(index) {
                Some(component) => *component = value,
                None => drop(missing::<T>(index, N)),
            }
        }
        self
    }
}

fn missing<T: Element>(index: usize, len: usize) -> Val<T> {
    record::fail(format!("a tuple of {len} has no component {index}"));
    Val::ZERO
}

macro_rules! resize {
    ($($short:literal $long:literal $last:ident [$($index:literal)*];)*) => {$(
        impl<T: Element> Tuple<T, $short> {
            /// Appends a component.
            pub fn extend(self, $last: impl Arg<Val<T>, T>) -> Tuple<T, $long> {
                Tuple([$(self.0[$index],)* $last.spread()])
            }
        }

        impl<T: Element, A: Arg<Val<T>, T>> From<(Tuple<T, $short>, A)> for Tuple<T, $long> {
            fn from((start, $last): (Tuple<T, $short>, A)) -> Self {
                start.extend($last)
            }
        }

        impl<T: Element> Tuple<T, $long> {
            /// Drops the last component.
            pub fn truncate(self) -> Tuple<T, $short> {
                self.swizzle([$($index),*])
            }
        }
    )*};
}

resize! {
    2 3 z [0 1];
    3 4 w [0 1 2];
}

shmacro::swizzles!();

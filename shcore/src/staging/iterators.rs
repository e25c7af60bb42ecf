//! The methods of iterators whose signatures in `std` leave no room for pixel values.

use std::iter::{Product, Sum};

use super::Branch;
use super::convert::{Stage, Staged};
use crate::lang::Val;
use crate::scalar::Element;

type Total<I, T> = <<<I as Iterator>::Item as Staged>::Stage as Stage>::Number<T>;

/// `sum::<f32>()` and `product::<f32>()`, which keep the stage of the items.
pub trait Totals: Iterator<Item: Staged> + Sized {
    fn shpix_sum<T: Element>(self) -> Total<Self, T>
    where
        Total<Self, T>: Sum<Self::Item>,
    {
        self.sum()
    }

    fn shpix_product<T: Element>(self) -> Total<Self, T>
    where
        Total<Self, T>: Product<Self::Item>,
    {
        self.product()
    }
}

impl<I: Iterator<Item: Staged>> Totals for I {}

/// What the closure of `any` or `all` gives.
#[diagnostic::on_unimplemented(message = "expected `bool`, found `{Self}`")]
pub trait Verdict: Sized {
    /// `decisive` if any of `verdicts` is that, else its opposite. Those after it are not computed.
    fn first<F: FnOnce() -> Self>(decisive: bool, verdicts: impl Iterator<Item = F>) -> Self;
}

impl Verdict for bool {
    fn first<F: FnOnce() -> Self>(decisive: bool, mut verdicts: impl Iterator<Item = F>) -> Self {
        verdicts.any(|verdict| verdict() == decisive) == decisive
    }
}

impl Verdict for Val<bool> {
    fn first<F: FnOnce() -> Self>(decisive: bool, verdicts: impl Iterator<Item = F>) -> Self {
        verdicts.fold(Val::from(!decisive), |so_far, verdict| {
            let branch = Branch::open(so_far ^ decisive);
            let then = branch.enter_then().then(verdict);
            let otherwise = branch.enter_else().then_some(so_far);
            branch.join(then, otherwise).expect("neither arm has an exit")
        })
    }
}

/// `any` and `all`. The bounds rule out a `&mut`, whose changes could not stop with each pixel.
pub trait Quantifiers: Iterator + Clone {
    fn shpix_any<V: Verdict>(self, test: impl Fn(Self::Item) -> V) -> V {
        V::first(true, self.map(|item| || test(item)))
    }

    fn shpix_all<V: Verdict>(self, test: impl Fn(Self::Item) -> V) -> V {
        V::first(false, self.map(|item| || test(item)))
    }
}

impl<I: Iterator + Clone> Quantifiers for I {}

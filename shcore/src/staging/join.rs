//! The value of an `if`, whose arms may be of different stages.

use super::branch::Region;
use super::{OnHost, PerPixel};
use crate::lang::{IntoPixel, Pixel, Val};
use crate::scalar::Element;

/// How the values of two arms become one.
#[diagnostic::on_unimplemented(
    message = "the arms have different types: `{A}` and `{B}`",
    label = "every arm must give the same type"
)]
pub trait Join<A, B> {
    type Value;

    fn join(region: &mut Region, then: Option<A>, otherwise: Option<B>) -> Option<Self::Value>;
}

#[diagnostic::do_not_recommend]
impl<A> Join<A, A> for OnHost {
    type Value = A;

    fn join(_: &mut Region, then: Option<A>, otherwise: Option<A>) -> Option<A> {
        then.or(otherwise)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Join<T, Val<T>> for OnHost {
    type Value = Val<T>;

    fn join(_: &mut Region, then: Option<T>, otherwise: Option<Val<T>>) -> Option<Val<T>> {
        then.map(Val::from).or(otherwise)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Join<Val<T>, T> for OnHost {
    type Value = Val<T>;

    fn join(_: &mut Region, then: Option<Val<T>>, otherwise: Option<T>) -> Option<Val<T>> {
        then.or(otherwise.map(Val::from))
    }
}

#[diagnostic::on_unimplemented(
    message = "the arms have different types: `{P}` and `{Self}`",
    label = "every arm must give the same type",
    note = "convert a number with `as`, and make a vector of one with `Vec3::splat` and its like"
)]
pub trait Same<P>: Into<P> {}

#[diagnostic::do_not_recommend]
impl<P> Same<P> for P {}

impl<P: Pixel, A: IntoPixel<Pixel = P>, B: IntoPixel<Pixel: Same<P>>> Join<A, B> for PerPixel {
    type Value = P;

    fn join(region: &mut Region, then: Option<A>, otherwise: Option<B>) -> Option<P> {
        match (then.map(A::into_pixel), otherwise.map(|arm| arm.into_pixel().into())) {
            (Some(then), Some(otherwise)) => Some(region.choose(then, otherwise)),
            (then, otherwise) => then.or(otherwise),
        }
    }
}

/// Joins two tuples part by part, at the stage `S`.
pub trait JoinParts<S, B>: Sized {
    type Value;

    fn join(region: &mut Region, then: Option<Self>, otherwise: Option<B>) -> Option<Self::Value>;
}

macro_rules! parts {
    ($(($($a:ident $b:ident $part:ident $other:ident)*))*) => {$(
        impl<S: $(Join<$a, $b> +)*, $($a, $b),*> JoinParts<S, ($($b,)*)> for ($($a,)*) {
            type Value = ($(<S as Join<$a, $b>>::Value,)*);

            fn join(region: &mut Region, then: Option<Self>, otherwise: Option<($($b,)*)>) -> Option<Self::Value> {
                let ($($part,)*) = then.map_or_else(Default::default, |($($part,)*)| ($(Some($part),)*));
                let ($($other,)*) = otherwise.map_or_else(Default::default, |($($other,)*)| ($(Some($other),)*));
                Some(($(<S as Join<$a, $b>>::join(region, $part, $other)?,)*))
            }
        }
    )*};
}

parts! { (A W a w B X b x) (A W a w B X b x C Y c y) (A W a w B X b x C Y c y D Z d z) }

/// The value of a build-time choice in which one arm may be a host number and one a pixel value.
pub fn either<A, B>(choice: Result<A, B>) -> <OnHost as Join<A, B>>::Value
where
    OnHost: Join<A, B>,
{
    let (then, otherwise) =
        choice.map_or_else(|otherwise| (None, Some(otherwise)), |then| (Some(then), None));
    OnHost::join(&mut Region::default(), then, otherwise).expect("one arm has a value")
}

//! Sums and folds over a pixel's neighbours. Small windows are unrolled, and large ones are loops.

use super::Layout;
use crate::prelude::*;

/// The greatest radius of a separable filter.
pub(super) const MAX_RADIUS: i32 = 3000;
/// Beyond this radius, a loop's speed outweighs that the stage before it must be stored whole.
const MAX_UNROLLED_LINE: i32 = 16;

/// The offsets of a square, row by row.
pub(super) fn square(radius: i32) -> impl Iterator<Item = (i32, i32)> {
    (-radius..=radius).flat_map(move |dy| (-radius..=radius).map(move |dx| (dx, dy)))
}

pixel_program! {
    /// Folds the offsets of a square, row by row.
    pub(super) fn fold_square<S: Pixel>(
        #[host] radius: i32,
        #[host] unrolled: bool,
        start: S,
        step: impl Fn(S, IVec2) -> S,
    ) -> S {
        let mut state = start;
        if unrolled {
            for (dx, dy) in square(radius) {
                state = step(state, ivec2(dx, dy));
            }
        } else {
            for dy in -radius..=radius {
                for dx in -radius..=radius {
                    state = step(state, ivec2(dx, dy));
                }
            }
        }
        state
    }

    /// `src` in the form in which pixels can be mixed.
    pub(super) fn premultiply<P: Layout>(src: Texture<P>) -> Texture<P> {
        if P::CHANNELS.has_alpha() { stage(|| src.offset(0, 0).premultiplied()) } else { src }
    }

    /// The premultiplied sum of a square, with `weight(|dx|) * weight(|dy|)` for each pixel.
    pub(super) fn separable<P: Layout>(
        src: Texture<P>,
        #[host] radius: i32,
        weight: impl Fn(i32) -> f32,
    ) -> P {
        if radius <= MAX_UNROLLED_LINE {
            let mixable = premultiply(src);
            let rows = stage(|| line(radius, &weight, |i| mixable.offset(i, 0)));
            line(radius, &weight, |i| rows.offset(0, i))
        } else {
            let weights = stage_1d(radius + 1, weight);
            let weight = |i: i32| weights.fetch(i);
            // A stage that a loop reads at other rows is stored whole, so only `src` is read so.
            let columns = stage(|| line(radius, weight, |i| src.offset(0, i).premultiplied()));
            line(radius, weight, |i| columns.offset(i, 0))
        }
    }

    /// The sum of `read(i) * weight(|i|)` from `-radius` to `radius`.
    fn line<V: Real>(
        #[host] radius: i32,
        weight: impl Fn(i32) -> f32,
        read: impl Fn(i32) -> V,
    ) -> V {
        let pair = |i: i32| (read(-i) + read(i)) * weight(i);
        let mut sum = read(Val::ZERO) * weight(Val::ZERO);
        if radius <= MAX_UNROLLED_LINE {
            #[host]
            for i in 1..=radius {
                sum += pair(Val::from(i));
            }
        } else {
            for i in 1..=radius {
                sum += pair(i);
            }
        }
        sum
    }

    /// The mean of a square, weighted by alpha.
    pub(super) fn box_mean<P: Layout>(src: Texture<P>, #[host] radius: i32) -> P {
        let sum = separable(src, radius, |_| Val::ONE);
        (sum * (1.0 / (2 * radius + 1).pow(2) as f32)).unpremultiplied()
    }
}

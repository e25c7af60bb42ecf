//! Sums and folds over a pixel's neighbours. Small windows are unrolled, and large ones are loops.

use super::Layout;
use crate::prelude::*;

/// The greatest radius of a separable filter.
pub(super) const MAX_RADIUS: i32 = 3000;
/// Beyond this radius, a line of taps takes longer to compile than unrolling it saves.
const MAX_UNROLLED_LINE: i32 = 32;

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

    /// The sum of a square, with `weight(|dx|) * weight(|dy|)` for each pixel.
    pub(super) fn separable<V: Real>(
        src: Texture<V>,
        #[host] radius: i32,
        weight: impl Fn(i32) -> f32,
    ) -> V {
        let pair = |src: Texture<V>, step: IVec2| {
            src.offset(-step.x, -step.y) + src.offset(step.x, step.y)
        };
        if radius <= MAX_UNROLLED_LINE {
            let along = |src: Texture<V>, axis: IVec2| {
                let mut sum = src.offset(0, 0) * weight(Val::from(0));
                #[host]
                for i in 1..=radius {
                    sum += pair(src, axis * i) * weight(Val::from(i));
                }
                sum
            };
            along(stage(|| along(src, IVec2::X)), IVec2::Y)
        } else {
            let weights = stage_sized(ivec2(radius + 1, 1), || weight(coord().x));
            let along = |src: Texture<V>, axis: IVec2| {
                let mut sum = src.offset(0, 0) * weights.fetch(IVec2::ZERO);
                for i in 1..=radius {
                    sum += pair(src, axis * i) * weights.fetch(ivec2(i, 0));
                }
                sum
            };
            // With the columns first, only one row of the stage is kept.
            along(stage(|| along(src, IVec2::Y)), IVec2::X)
        }
    }

    /// The mean of a square.
    pub(super) fn box_mean<V: Real>(src: Texture<V>, #[host] radius: i32) -> V {
        separable(src, radius, |_| Val::ONE) * (1.0 / (2 * radius + 1).pow(2) as f32)
    }
}

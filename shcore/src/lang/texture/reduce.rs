//! Reductions, histograms and prefix sums, each made of a few stages.
//!
//! The stages and their loops depend on the size alone, so floats give the same bits everywhere.

use super::{Texture, Texture1D, record_stage, stage_1d, stage_sized};
use crate::graph::Effect;
use crate::lang::*;
use crate::plan::WARP;
use crate::record;
use crate::staging::repeat_while;

/// The stages of a prefix sum. In each, a texel adds up about this root of the length.
const SCAN_STAGES: i32 = 4;

/// All texels, combined into one value that later stages can capture.
///
/// `combine` must be associative and commutative, but for rounding. It is applied in a tree that
/// depends only on the size. Like a [`stage`], this cannot stand under a per-pixel condition.
pub fn reduce<P: Pixel, T: IntoPixel<Pixel = P>>(
    texture: Texture<P>,
    combine: impl Fn(P, P) -> T,
) -> P {
    reduce_over(texture.size(), |at| texture.fetch(at), combine)
}

/// [`reduce`] of `value` at every position within `size`. Those values are never stored.
pub fn reduce_over<V: IntoPixel, T: IntoPixel<Pixel = V::Pixel>>(
    size: IVec2,
    value: impl Fn(IVec2) -> V,
    combine: impl Fn(V::Pixel, V::Pixel) -> T,
) -> V::Pixel {
    let combine = |a, b| combine(a, b).into_pixel();
    // The root keeps both chains short. It is odd, so that the rows fall in different cache sets.
    let parts = |side: Val<i32>| side.cast::<f32>().sqrt().cast::<i32>() | 1;
    // Columns go first, because neighbouring ones fill a vector.
    let (down, across) = (1, 0);
    let fold =
        |size, value: &dyn Fn(IVec2) -> _, axis, parts| fold(size, value, axis, parts, &combine);
    let rows = fold(size, &|at| value(at).into_pixel(), down, parts(size.y));
    let row = fold(rows.size(), &|at| rows.fetch(at), down, Val::ONE);
    // Three chains share the width. The last is one value for each thread of a GPU's warp.
    let short = fold(row.size(), &|at| row.fetch(at), across, (parts(size.x) * 6).min(size.x));
    let warp = fold(short.size(), &|at| short.fetch(at), across, Val::ONE * WARP as i32);
    let filled = IVec2::new(size.x.min(WARP as i32), 1);
    fold(filled, &|at| warp.fetch(at), across, Val::ONE).fetch(IVec2::ZERO)
}

/// Shortens `size` to `parts` along `axis`, by combining the values that are a multiple of that apart.
fn fold<P: Pixel>(
    size: IVec2,
    value: &dyn Fn(IVec2) -> P,
    axis: usize,
    parts: Val<i32>,
    combine: &dyn Fn(P, P) -> P,
) -> Texture<P> {
    let along = |other: IVec2, place: Val<i32>| {
        let mut components = other.to_array();
        components[axis] = place;
        IVec2::from_array(components)
    };
    stage_sized(along(size, parts), || {
        let (here, end) = (coord(), size.to_array()[axis]);
        // The loop carries the distance, which a row shares, so that its reads are plain loads.
        let place = |distance| here.to_array()[axis] + distance;
        let (total, _) = repeat_while(
            (value(here), parts),
            |(_, distance)| place(distance).cmplt(end),
            |(total, distance)| {
                (combine(total, value(along(here, place(distance)))), distance + parts)
            },
        );
        total
    })
}

/// The sum of all texels, for each component. Integers wrap; [`reduce_over`] can widen them first.
pub fn reduce_sum<E: Number, V: Numeric<E>>(texture: Texture<V>) -> V {
    reduce(texture, |a, b| a + b)
}

/// The least texel, for each component. NaN is ignored, unless all are.
pub fn reduce_min<E: Number, V: Numeric<E>>(texture: Texture<V>) -> V {
    reduce(texture, |a, b| a.min(b))
}

/// The greatest texel, for each component. NaN is ignored, unless all are.
pub fn reduce_max<E: Number, V: Numeric<E>>(texture: Texture<V>) -> V {
    reduce(texture, |a, b| a.max(b))
}

/// The position of the least texel; of equal ones, the first in row order. NaN loses to any number.
pub fn argmin<E: Number>(texture: Texture<Val<E>>) -> IVec2 {
    position_of_best(texture, |a, b| a.cmplt(b))
}

/// The position of the greatest texel; of equal ones, the first in row order. NaN loses to any number.
pub fn argmax<E: Number>(texture: Texture<Val<E>>) -> IVec2 {
    position_of_best(texture, |a, b| a.cmpgt(b))
}

fn position_of_best<E: Number>(
    texture: Texture<Val<E>>,
    is_better: impl Fn(Val<E>, Val<E>) -> Val<bool>,
) -> IVec2 {
    let beats = |a: Val<E>, b: Val<E>| is_better(a, b) | (a.cmpeq(a) & b.cmpne(b));
    let best = |(a, at_a): (Val<E>, IVec2), (b, at_b): (Val<E>, IVec2)| {
        let earlier = at_a.y.cmplt(at_b.y) | (at_a.y.cmpeq(at_b.y) & at_a.x.cmplt(at_b.x));
        let keep = beats(a, b) | (earlier & !beats(b, a));
        (keep.select(a, b), keep.select(at_a, at_b))
    };
    reduce_over(texture.size(), |at| (texture.fetch(at), at), best).1
}

/// How many texels hold each number from 0 to below `bins`. Other numbers are dropped.
///
/// `bins` may be any expression of sizes and uniforms.
pub fn histogram<E: IntElement>(
    texture: Texture<Val<E>>,
    bins: impl Arg<Val<i32>, i32>,
) -> Texture1D<Val<u32>> {
    let counts = stage_1d(bins, |_| Val::<u32>::ZERO);
    record_stage(texture.extent(), || {
        let number = texture.fetch(coord());
        let mut bin = number.cast::<i32>();
        if E::SCALAR.bits() > 32 {
            bin = bin.cast::<E>().cmpeq(number).select(bin, -1);
        }
        for target in counts.as_2d().ids() {
            record::with(|recorder| recorder.effect(Effect::Count(target), &[bin.run()]));
        }
    });
    counts
}

/// The running totals: texel `i` of the result is the sum of texels 0 to `i`, that one included.
///
/// Integers wrap, and floats are added in a tree that depends only on the size.
pub fn prefix_sum<E: Number, V: Numeric<E>>(texture: Texture1D<V>) -> Texture1D<V> {
    let bits = 32 - (texture.size() - 1).leading_zeros().cast::<i32>();
    let bits_per_stage = (bits + (SCAN_STAGES - 1)) / SCAN_STAGES;
    // Each texel starts as the sum of the `step` that end in it, and ends as that of `reach`.
    (0..SCAN_STAGES).fold(texture, |sums, stage| {
        let [step, reach] = [stage, stage + 1].map(|n| Val::<i32>::ONE << (bits_per_stage * n));
        stage_1d(texture.size(), |index| {
            let add = |(total, back): (V, Val<i32>)| {
                (index.cmpge(back).select(total + sums.fetch(index - back), total), back + step)
            };
            repeat_while((sums.fetch(index), step), |(_, back)| back.cmplt(reach), add).0
        })
    })
}

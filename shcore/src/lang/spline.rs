//! Curves through and near control points, which may be scalars or vectors.

use super::methods::number;
use super::{Arg, FloatElement, Operand, Pixel, Real, Tuple, Val};

/// The Bezier curve of any degree, which runs from the first point at `t` = 0 to the last at 1.
pub fn bezier<E: FloatElement, V: Real<E>>(
    points: &[impl Operand<E, Value = V>],
    t: impl Arg<V, E>,
) -> V {
    let mut points: Vec<V> = points.iter().map(|point| point.value()).collect();
    while points.len() > 1 {
        points = points.windows(2).map(|pair| pair[0].lerp(pair[1], t)).collect();
    }
    points.pop().unwrap_or(Pixel::zeroed())
}

/// The weights of the `N` points of a [`bezier`] curve at `t`.
pub fn bernstein<E: FloatElement, const N: usize>(t: impl Arg<Val<E>, E>) -> Tuple<E, N> {
    let t: Val<E> = t.spread();
    let mut weights = Tuple::from_fn(|at| if at == 0 { Val::<E>::ONE } else { Val::ZERO });
    for degree in 1..N {
        for at in (0..degree).rev() {
            let weight = weights[at];
            weights[at + 1] += weight * t;
            weights[at] = weight * (Val::ONE - t);
        }
    }
    weights
}

/// The cubic that leaves `start` at `t` = 0 and reaches `end` at 1, with the given slopes there.
pub fn hermite<E: FloatElement, V: Real<E>>(
    start: impl Operand<E, Value = V>,
    start_slope: impl Arg<V, E>,
    end: impl Arg<V, E>,
    end_slope: impl Arg<V, E>,
    t: impl Arg<V, E>,
) -> V {
    let (start, leaving, end, arriving): (V, V, V, V) =
        (start.value(), start_slope.spread(), end.spread(), end_slope.spread());
    let rise = end - start;
    let cubic = (leaving - rise) + (arriving - rise);
    Arg::<V, E>::spread(t).polynomial(&[start, leaving, rise - leaving - cubic, cubic])
}

/// The Catmull-Rom curve from the second point at `t` = 0 to the third at 1.
pub fn catmull_rom<E: FloatElement, V: Real<E>>(
    points: [impl Operand<E, Value = V>; 4],
    t: impl Arg<V, E>,
) -> V {
    let ([before, start, end, after], half) = (points.map(Operand::value), number::<E>(0.5));
    hermite(start, (end - before) * half, end, (after - start) * half, t)
}

//! Hashes, and noise in any number of dimensions. None of it uses a table.

use super::real::quintic_fade;
use super::{Integral, Number, Numeric, Operand, Real, Sortable, Tuple, Val, Vector};
use super::{assemble, components};

/// Each input bit flips each output bit half of the time. The factors are the fractions of the
/// golden ratio and of the square root of 3.
fn scramble(word: Val<u32>) -> Val<u32> {
    let word = (word ^ (word >> 16)) * 0x9e37_79b9;
    let word = (word ^ (word >> 15)) * 0xbb67_ae85;
    word ^ (word >> 16)
}

/// 32 well-mixed bits from a number or a vector. It is not cryptographic.
///
/// Floats are hashed as `f32`s, and -0 as 0. Add a component for a seed.
pub fn hash<E: Number>(key: impl Operand<E>) -> Val<u32> {
    let words = components(key.value()).flat_map(|part| match E::SCALAR.bits() {
        _ if E::SCALAR.is_float() => vec![(part.cast::<f32>() + 0.0).to_bits()],
        64 => vec![part.cast::<u32>(), (part.cast::<u64>() >> 32).cast()],
        _ => vec![part.cast::<u32>()],
    });
    words.fold(0x6a09_e667.into(), |state: Val<u32>, word| scramble(state + word))
}

/// [`hash`] as a number that is at least 0 and below 1.
pub fn hash_unit<E: Number>(key: impl Operand<E>) -> Val<f32> {
    unit(hash(key))
}

fn unit(bits: Val<u32>) -> Val<f32> {
    // Signed integers convert in one instruction everywhere.
    (bits >> 8).cast::<i32>().cast::<f32>() * 2f32.powi(-24)
}

/// The lattice cell that holds a point, and the point's place in it.
struct Cell<V: Real> {
    index: V::With<i32>,
    within: V,
}

impl<V: Real> Cell<V> {
    fn of(point: V) -> Self {
        Self { index: point.floor().cast(), within: point.fract_gl() }
    }

    /// For each cell whose offsets from this one are all among `steps`, with x changing fastest:
    /// its index, and the way from its origin to the point.
    fn neighbours(&self, steps: &[i32]) -> impl Iterator<Item = (V::With<i32>, V)> {
        let dimensions = components(self.within).len() as u32;
        (0..steps.len().pow(dimensions)).map(move |code| {
            let offsets =
                || (0..dimensions).map(|axis| steps[code / steps.len().pow(axis) % steps.len()]);
            let index = components(self.index).zip(offsets()).map(|(at, by)| at + by);
            let way = components(self.within).zip(offsets()).map(|(at, by)| at - by as f32);
            (assemble(index), assemble(way))
        })
    }

    /// Blends what `corner` makes of each of the cell's corners.
    fn blend(&self, corner: impl Fn(V::With<i32>, V) -> Val<f32>) -> Val<f32> {
        let corners: Vec<_> = self.neighbours(&[0, 1]).map(|(at, way)| corner(at, way)).collect();
        components(quintic_fade(self.within)).fold(corners, |values, t| {
            values.chunks(2).map(|pair| pair[0].lerp(pair[1], t)).collect()
        })[0]
    }
}

/// A vector of independent numbers from 0 to 1 that depends on `index` alone.
fn random_vector<V: Real>(index: V::With<i32>) -> V {
    let mut bits = hash(index);
    assemble(components(index).map(|_| {
        // The hash is already mixed, so a cheaper step is enough to draw another number from it.
        bits = bits.rotate_left(13) * 0x9e37_79b9;
        unit(bits)
    }))
}

/// The [`hash_unit`] of the unit cell that holds `point`.
pub fn cell_noise(point: impl Real) -> Val<f32> {
    hash_unit(Cell::of(point).index)
}

/// Smooth noise from 0 to 1, which equals [`cell_noise`] at whole coordinates.
pub fn value_noise(point: impl Real) -> Val<f32> {
    Cell::of(point).blend(|index, _| hash_unit(index))
}

/// Perlin's gradient noise, from -1 to 1. It is 0 at whole coordinates.
pub fn gradient_noise<V: Real>(point: V) -> Val<f32> {
    let noise = Cell::of(point).blend(|index, way| (random_vector::<V>(index) - 0.5).dot(way));
    noise * (4.0 / components(point).len() as f32)
}

/// The feature point of the unit cell that holds `point`, as [`worley_noise`] places it.
pub fn worley_point<V: Real>(point: V) -> V {
    point.floor() + random_vector::<V>(Cell::of(point).index)
}

/// The distance to the nearest feature point in this cell and those that touch it.
pub fn worley_noise<V: Real>(point: V) -> Val<f32> {
    worley_distances::<1, V>(point, V::length_squared)[0].sqrt()
}

/// The `K` least values, in order, that `metric` gives to the offsets of `point` from the feature
/// points in this cell and those that touch it. Where there are fewer than `K`, the rest are infinite.
pub fn worley_distances<const K: usize, V: Real>(
    point: V,
    metric: impl Fn(V) -> Val<f32>,
) -> Tuple<f32, K> {
    let mut nearest = Tuple::<f32, K>::splat(f32::INFINITY);
    for (index, way) in Cell::of(point).neighbours(&[-1, 0, 1]) {
        let mut distance = metric(way - random_vector::<V>(index));
        for kept in &mut nearest.0 {
            [*kept, distance] = [*kept, distance].sorted();
        }
    }
    nearest
}

/// The sum of `noise` at `point`, twice `point`, four times and so on, weighted by `amplitudes`.
pub fn octaves<V: Real>(point: V, amplitudes: &[f32], noise: impl Fn(V) -> Val<f32>) -> Val<f32> {
    let layers = (0..).zip(amplitudes);
    layers.map(|(octave, &amplitude)| noise(point * 2f32.powi(octave)) * amplitude).sum()
}

/// `count` [`octaves`], each half as strong as the last, scaled to keep the range of `noise`.
pub fn fbm<V: Real>(point: V, count: usize, noise: impl Fn(V) -> Val<f32>) -> Val<f32> {
    let halving = || (0..count).map(|octave| 0.5f32.powi(octave as i32));
    let total: f32 = halving().sum();
    octaves(point, &halving().map(|amplitude| amplitude / total).collect::<Vec<_>>(), noise)
}

/// The [`fbm`] of the magnitude of [`gradient_noise`], from 0 to 1.
pub fn turbulence<V: Real>(point: V, count: usize) -> Val<f32> {
    fbm(point, count, |point| gradient_noise(point).abs())
}

//! Polynomials, whole or in pieces, that stand in for a curve.
//!
//! The input is scaled to `y`, whose exponent and leading fraction bits number the piece. So pieces are
//! of one width if `y` spans one octave, and shrink toward the start if it spans many.

use std::f64::consts::PI;
use std::sync::Arc;

use super::arithmetic::{Arithmetic, Polynomial, through};
use super::bound::Error;
use super::curve::{Family, Formula};
use super::enclosure::{ROUNDING, TINIEST};
use crate::plan::Target;
use crate::scalar::{Constant, Scalar};
use crate::term::Term;

const FRACTION_BITS: u32 = 23;
const MOST_OCTAVES: usize = 32;
/// The intervals that one proof may look at.
const FUEL: usize = 20_000;
/// The fits that look good enough, and for which a proof is tried.
const MOST_PROOFS: usize = 4;

#[derive(Clone, Copy)]
struct Shape {
    pieces: usize,
    /// The logarithm of the pieces in an octave.
    bits: u32,
    degree: usize,
    /// Whether each polynomial is in the distance from its piece's start, which keeps its terms small.
    local: bool,
}

pub struct Fit {
    shape: Shape,
    /// `y = x * scale + offset`.
    scale: f64,
    offset: f64,
    fused: bool,
    pieces: Vec<Polynomial>,
    /// What has been proved of it.
    pub error: Error,
}

/// The inputs that reach one piece, and what is taken from `y` before its polynomial is applied.
#[derive(Clone, Copy)]
struct Piece {
    inputs: [f64; 2],
    origin: f64,
}

impl Shape {
    fn all() -> impl Iterator<Item = Self> {
        let whole = (1..=11).map(|degree| Self { pieces: 1, bits: 0, degree, local: false });
        let cuts = [8usize, 16, 32, 64, 128].into_iter().flat_map(|pieces| {
            (0..=pieces.ilog2())
                .rev()
                .filter(move |bits| pieces >> bits <= MOST_OCTAVES)
                .map(move |bits| (pieces, bits))
        });
        let forms =
            [(1, false), (2, false), (3, false), (3, true), (4, true), (5, true), (6, true)];
        whole.chain(cuts.flat_map(move |(pieces, bits)| {
            forms.map(|(degree, local)| Self { pieces, bits, degree, local })
        }))
    }

    fn cost(self, target: Target) -> usize {
        let lookups =
            1 + (self.degree + 1) * target.lookup_cost(self.pieces) + 2 * usize::from(self.local);
        (1 + self.degree) * if target.features.fma { 1 } else { 2 }
            + if self.pieces > 1 { lookups } else { 0 }
    }

    /// The range of `y`.
    fn span(self) -> [f64; 2] {
        let octaves = (self.pieces >> self.bits) as i32;
        if self.pieces == 1 {
            [-1.0, 1.0]
        } else {
            [-octaves / 2, octaves - octaves / 2].map(|power| 2f64.powi(power))
        }
    }

    /// The number of the piece that starts at `y`, which is its place in the tables.
    fn place(self, y: f64) -> usize {
        ((y as f32).to_bits() >> (FRACTION_BITS - self.bits)) as usize % self.pieces
    }

    fn start(self, piece: usize) -> f64 {
        let (octave, step) = (piece >> self.bits, piece % (1 << self.bits));
        self.span()[0] * 2f64.powi(octave as i32) * (1.0 + step as f64 / f64::from(1 << self.bits))
    }
}

impl Fit {
    /// The cheapest stand-in that provably meets one of `allowed`, if that is cheaper than the curve.
    pub fn cheapest(family: &Family, allowed: &[Error], target: Target) -> Option<Self> {
        let mut shapes: Vec<Shape> =
            Shape::all().filter(|shape| shape.cost(target) + 1 < family.cost).collect();
        shapes.sort_by_key(|shape| shape.cost(target));
        let likely = shapes.into_iter().filter_map(|shape| {
            let (mut fit, pieces) = Self::scaled(shape, family.domain, target.features.fma)?;
            let (allowed, used) = fit.interpolate(&family.formula, &pieces, allowed)?;
            Some((fit, pieces, allowed, used))
        });
        likely.take(MOST_PROOFS).find_map(|(fit, pieces, allowed, used)| {
            // Claiming little more than the samples show leaves the rest of the budget for other curves.
            let mut claims =
                [(used * 1.2 + 0.1).min(1.0), 1.0].map(|share| allowed.times(share)).into_iter();
            let error = claims.find(|&error| fit.meets(&family.formula, &pieces, error))?;
            Some(Self { error, ..fit })
        })
    }

    /// A fit with no polynomials yet, and the pieces that some input reaches, each with its place.
    fn scaled(
        shape: Shape,
        [low, high]: [f64; 2],
        fused: bool,
    ) -> Option<(Self, Vec<(usize, Piece)>)> {
        let [first, last] = shape.span();
        let scale = ((last * (1.0 - 1e-5) - first) / (high - low)) as f32;
        let y = |x: f64, offset: f32| {
            f64::from(if fused {
                (x as f32).mul_add(scale, offset)
            } else {
                x as f32 * scale + offset
            })
        };
        let nearest = (first - low * f64::from(scale)) as f32;
        let offset = [nearest, nearest.next_up()]
            .into_iter()
            .find(|&offset| y(low, offset) >= first && y(high, offset) < last)?;
        let pieces = vec![Polynomial::from_elem(0.0, shape.degree + 1); shape.pieces];
        let fit = Self {
            shape,
            scale: scale.into(),
            offset: offset.into(),
            fused,
            pieces,
            error: Error::NONE,
        };
        if shape.pieces == 1 {
            return Some((fit, vec![(0, Piece { inputs: [low, high], origin: 0.0 })]));
        }
        let piece = |number: usize| {
            let input = |y: f64, side: f64| {
                let x = (y - fit.offset) / fit.scale;
                x + side * 2.0 * fit.rounding(x) / fit.scale
            };
            let start = shape.start(number);
            let inputs =
                [input(start, -1.0).max(low), input(shape.start(number + 1), 1.0).min(high)];
            let origin = if shape.local { start } else { 0.0 };
            (inputs[0] <= inputs[1]).then_some((shape.place(start), Piece { inputs, origin }))
        };
        // The ends are the likeliest to fail, so they go first.
        let pieces = (0..shape.pieces)
            .map(|number| (number + shape.pieces - 1) % shape.pieces)
            .filter_map(piece)
            .collect();
        Some((fit, pieces))
    }

    /// The most by which `y` is rounded.
    fn rounding(&self, x: f64) -> f64 {
        ROUNDING
            * ((x * self.scale + self.offset).abs()
                + if self.fused { 0.0 } else { (x * self.scale).abs() })
    }

    /// Fills in the polynomials. Gives the one of `allowed` that samples use least of, and that share.
    fn interpolate(
        &mut self,
        formula: &Formula,
        pieces: &[(usize, Piece)],
        allowed: &[Error],
    ) -> Option<(Error, f64)> {
        let count = self.shape.degree + 1;
        let mut shares: Vec<(Error, f64)> = allowed.iter().map(|&error| (error, 0.0)).collect();
        for &(place, piece @ Piece { inputs: [low, high], .. }) in pieces {
            let at =
                |turn: f64| low + (high - low) * (1.0 - (PI * turn / count as f64).cos()) / 2.0;
            let point = |node: usize| {
                let x = at(node as f64 + 0.5);
                Some((x * self.scale + self.offset - piece.origin, formula.enclose(x, x)?.centre))
            };
            self.pieces[place] = through(&(0..count).map(point).collect::<Option<Vec<_>>>()?);
            for x in (0..=count).map(|turn| at(turn as f64)) {
                let (error, size) = self.error_in(formula, place, piece, [x, x])?;
                shares
                    .iter_mut()
                    .for_each(|(allowed, share)| *share = share.max(error / allowed.at(size)));
                shares.retain(|&(_, share)| share < 0.9 && error.is_finite());
                shares.first()?;
            }
        }
        shares.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Whether no input gives a result further than `allowed` from the curve's.
    fn meets(&self, formula: &Formula, pieces: &[(usize, Piece)], allowed: Error) -> bool {
        let mut work: Vec<_> =
            pieces.iter().map(|&(place, piece)| (place, piece, piece.inputs, 0)).collect();
        for _ in 0..FUEL {
            let Some((place, piece, [low, high], depth)) = work.pop() else { return true };
            let found = self.error_in(formula, place, piece, [low, high]);
            if !found.is_some_and(|(error, size)| error <= allowed.at(size)) {
                if depth == 48 {
                    return false;
                }
                let middle = (low + high) / 2.0;
                work.extend(
                    [[low, middle], [middle, high]].map(|half| (place, piece, half, depth + 1)),
                );
            }
        }
        false
    }

    /// A bound on the error for some inputs of a piece, and the least size of the curve there.
    fn error_in(
        &self,
        formula: &Formula,
        place: usize,
        piece: Piece,
        [low, high]: [f64; 2],
    ) -> Option<(f64, f64)> {
        let curve = formula.enclose(low, high)?;
        let middle = (low + high) / 2.0 * self.scale + self.offset - piece.origin;
        let (half, slip) =
            ((high - low) / 2.0 * self.scale, self.rounding(low).max(self.rounding(high)));
        let (polynomial, reach) = (&self.pieces[place], half + slip);
        let mut centred = polynomial.clone();
        for lowest in 0..centred.len() {
            (lowest..centred.len() - 1)
                .rev()
                .for_each(|power| centred[power] += middle * centred[power + 1]);
        }
        let size = |terms: &[f64], at: f64| {
            terms.iter().rev().fold(0.0, |sum, term| sum * at + term.abs())
        };
        let line = (curve.centre - centred[0]).abs()
            + (curve.slope - centred[1] * half).abs()
            + centred[1].abs() * slip;
        let roundings = (self.shape.degree * if self.fused { 1 } else { 2 }) as f64;
        let furthest = middle.abs() + reach;
        let rounding = roundings
            * (1.01 * ROUNDING * size(polynomial, furthest)
                + TINIEST * furthest.max(1.0).powi(self.shape.degree as i32));
        Some((
            line + curve.rest + size(&centred[2..], reach) * reach * reach + rounding,
            curve.least(),
        ))
    }

    /// The stand-in for `x`, which is in the domain or NaN.
    pub fn build<'a>(&self, arithmetic: Arithmetic<'a>, x: Term<'a>) -> Term<'a> {
        let Shape { pieces, bits, degree, local } = self.shape;
        let y = arithmetic.mul_add(x, x.lit(self.scale), x.lit(self.offset));
        let (raw, dropped) = (y.bitcast(Scalar::I32), i128::from(FRACTION_BITS - bits));
        let place = (y.bits() >> dropped).cast(Scalar::I32) & (pieces as i128 - 1);
        let variable = if local { y - (raw & (-1 << dropped)).bitcast(Scalar::F32) } else { y };
        let coefficient = |power: usize| {
            let entries: Arc<[Constant]> = self
                .pieces
                .iter()
                .map(|polynomial| Constant::float(Scalar::F32, polynomial[power]))
                .collect();
            if pieces == 1 { x.constant(entries[0]) } else { arithmetic.look_up(&entries, place) }
        };
        (0..degree).rev().fold(coefficient(degree), |sum, power| {
            arithmetic.mul_add(sum, variable, coefficient(power))
        })
    }
}

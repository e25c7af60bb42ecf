//! The simplifier's proofs by testing.

mod examples;
mod programs;
mod rules;

use crate::scalar::{Constant, Scalar};

/// Seeded random numbers (xorshift).
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Self(seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0.wrapping_mul(0x2545_f491_4f6c_dd1d)
    }

    fn below(&mut self, count: usize) -> usize {
        (self.bits() >> 33) as usize % count
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// Mostly small numbers and those at the edges of `ty`.
    fn constant(&mut self, ty: Scalar) -> Constant {
        let sign = self.pick(&[1, 1, -1]);
        let float = |value: f64| Constant::float(ty, value * f64::from(sign));
        match (ty.is_float(), self.below(8)) {
            (_, 0) => Constant::from_bits(ty, self.bits() >> 7),
            (true, 1) => float(self.pick(&[
                f64::NAN,
                f64::INFINITY,
                0.0,
                0.0,
                5e-324,
                1e-45,
                6e-8,
                65504.0,
                3.4e38,
                1.7e308,
                0.1,
            ])),
            (true, 2) => float(2f64.powi(self.below(66) as i32 - 1) + self.pick(&[-1.0, 0.0, 0.5])),
            (true, 3) => float(self.below(1024) as f64 / 4.0),
            (true, _) => float(self.pick(&[0.0, 1.0, 1.0, 2.0, 3.0, 0.5, 0.25, 4.0, 9.0, 255.0])),
            (false, 1 | 2) => Constant::int(
                ty,
                i128::from(sign) * (1 << self.below(ty.bits() as usize)) - self.below(2) as i128,
            ),
            (false, 3) => Constant::int(ty, i128::from(sign) * self.below(300) as i128),
            (false, _) => Constant::int(ty, i128::from(sign) * self.below(5) as i128),
        }
    }
}

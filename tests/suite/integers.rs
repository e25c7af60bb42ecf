//! The integer methods, against std's.

use shpix::prelude::*;

use crate::harness::*;
use crate::operations::awkward;

/// Expressions in `a`, `b` and a `u32` `n`: the pixel form, and std's where that differs.
macro_rules! check {
    ($ty:ty, |$a:ident, $b:ident, $n:ident| $($pixel:expr $(=> $host:expr)?),* $(,)?) => {{
        const COUNT: usize = [$(stringify!($pixel)),*].len();
        fn results(words: [Val<u32>; 5]) -> [Val<u32>; 2 * COUNT] {
            let join = |at: usize| (words[at].cast::<u64>() << 32 | words[at + 1].cast::<u64>()).cast::<$ty>();
            let ($a, $b, $n) = (join(0), join(2), words[4]);
            let results = [$($pixel.cast::<u64>()),*];
            std::array::from_fn(|at| (results[at / 2] >> (at % 2 * 32)).cast())
        }
        pixel_program! {
            fn methods(words: [u32; 5]) -> [u32; 2 * COUNT] {
                results(words)
            }
        }
        let mut random = Random(3);
        let mut value = || <$ty>::from_constant(awkward(<$ty>::SCALAR, &mut random));
        let cases: Vec<($ty, $ty, u32)> = (0..1500).map(|n| (value(), value(), n % 70)).collect();
        let words = cases.iter().flat_map(|&(a, b, n)| {
            [(a as u64 >> 32) as u32, a as u32, (b as u64 >> 32) as u32, b as u32, n]
        });
        let actual: Vec<u32> = map_row(&methods::program(), &words.collect::<Vec<_>>());
        for (&($a, $b, $n), actual) in cases.iter().zip(actual.chunks(2 * COUNT)) {
            let mut actual = actual.chunks(2).map(|half| u64::from(half[0]) | u64::from(half[1]) << 32);
            $(assert_eq!(
                actual.next(),
                Some(check!(@host $pixel $(, $host)?) as u64),
                "{} of {:?}", stringify!($pixel), ($a, $b, $n)
            );)*
        }
    }};
    (@host $pixel:expr $(,)?) => { $pixel };
    (@host $pixel:expr, $host:expr) => { $host };
}

macro_rules! types {
    ($($name:ident $ty:ty),*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $name() {
            check!($ty, |a, b, n|
                a.count_zeros(), a.leading_ones(), a.trailing_zeros(), a.trailing_ones(),
                a.swap_bytes(), a.reverse_bits(), a.rotate_left(n), a.rotate_right(n),
                a.wrapping_shl(n), a.wrapping_shr(n), a.wrapping_pow(n), a.wrapping_pow(5),
                a.saturating_mul(b), a.midpoint(b), a.abs_diff(b),
                a.ilog2() => a.checked_ilog2().unwrap_or(0),
                a.unsigned_abs() => i128::from(a).unsigned_abs(),
                a.is_negative() => i128::from(a) < 0,
                a.is_power_of_two() => a > 0 && a.count_ones() == 1,
                a.next_power_of_two() => (a.max(0) as u128).next_power_of_two() as $ty,
                a.div_ceil(b) => ceiling(a.into(), b.into()) as $ty,
            );
        }
    )*};
}

fn ceiling(a: i128, b: i128) -> i128 {
    if b == 0 { 0 } else { -(-a * b.signum()).div_euclid(b.abs()) }
}

types!(on_i8 i8, on_u8 u8, on_i16 i16, on_u16 u16, on_i32 i32, on_u32 u32, on_i64 i64, on_u64 u64);

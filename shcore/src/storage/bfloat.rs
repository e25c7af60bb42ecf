//! `bf16` samples, which are the upper halves of `f32`s and travel as `u16`s.

use crate::library::narrow_to_odd;
use crate::scalar::Scalar::{F32, F64, U16, U32};
use crate::term::Term;

/// Every NaN is stored as this one, since devices disagree on a NaN's bits.
const NAN: i128 = 0x7fc0;

/// The `f32` that a sample stands for.
pub fn widen(sample: Term<'_>) -> Term<'_> {
    (sample.cast(U32) << 16).bitcast(F32)
}

/// The sample nearest to a `value` of any type, with ties to even.
pub fn narrow(value: Term<'_>) -> Term<'_> {
    // Each step before the last is exact or rounds to odd, so only the last one shows.
    let single = match value.ty() {
        ty if ty == F32 || ty.bits() <= 16 => value.cast(F32),
        ty if ty == F64 || ty.bits() == 32 => narrow_to_odd(value.cast(F64)),
        _ => narrow_to_odd(long_to_odd(value)),
    };
    let bits = single.bits();
    single.is_nan().select(NAN, (bits + 0x7fff + ((bits >> 16) & 1)) >> 16).cast(U16)
}

/// A 64-bit integer as an `f64`. If that cannot hold it, its lowest 11 bits only make the next odd.
fn long_to_odd(value: Term<'_>) -> Term<'_> {
    let odd = (value | ((value & 0x7ff) + 0x7ff)) & !0x7ff;
    value.cast(F64).abs().lt(1 << 53).select(value, odd).cast(F64)
}

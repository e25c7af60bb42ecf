//! Numbers as they are written.

use shcore::{Constant, Scalar};

/// An `i32` for a whole number that fits, and otherwise an `f32`. With `wraps`, all of `u32` fits.
pub fn parse(text: &str, wraps: bool) -> Option<Constant> {
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let all_digits = |digits: &str, radix| digits.chars().all(|digit| digit.is_digit(radix));
    let (value, is_whole) = match magnitude.strip_prefix("0x").or(magnitude.strip_prefix("0X")) {
        Some(digits) => (sign * hexadecimal(digits)?, all_digits(digits, 16)),
        None if text.starts_with('0') && all_digits(text, 8) => (positional(text, 8)?, true),
        None if all_digits(magnitude, 10) => (text.parse().ok()?, true),
        None => (text.parse::<f32>().ok()?.into(), false),
    };
    let greatest = if wraps { u32::MAX.into() } else { i32::MAX.into() };
    let is_minus_zero = value == 0.0 && sign < 0.0;
    Some(if is_whole && !is_minus_zero && (i32::MIN.into()..=greatest).contains(&value) {
        Constant::int(Scalar::I32, value as i128)
    } else {
        Constant::float(Scalar::F32, value)
    })
}

/// What follows `0x`, as in `1.8p1`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    // Later digits are far below an `f32`'s precision, and would overflow the sum.
    let (kept, dropped) = fraction.split_at_checked(fraction.len().min(64))?;
    dropped.chars().all(|digit| digit.is_ascii_hexdigit()).then_some(())?;
    let exponent = exponent.parse::<i32>().ok()?.clamp(-700, 700) - 4 * kept.len() as i32;
    Some(positional(&format!("{whole}{kept}"), 16)? * 2f64.powi(exponent))
}

fn positional(digits: &str, radix: u32) -> Option<f64> {
    let append =
        |sum: f64, digit: char| Some(sum * f64::from(radix) + f64::from(digit.to_digit(radix)?));
    digits.chars().try_fold(0.0, append).filter(|_| !digits.is_empty())
}

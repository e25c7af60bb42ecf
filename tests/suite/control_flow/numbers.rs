//! Scalar types, casts, literals and the methods of numbers.

use shpix::prelude::*;

use super::twins;

twins! { p k;
    narrow_integers_wrap { let (a, b) = ((k as u8).wrapping_mul(7), (k as i8).wrapping_sub(100)); a as f32 * 1000.0 + b as f32 }
    sixteen_bits_saturate { ((k as u16 * 250).saturating_add(9000) as i32 + (k as i16 * -120).saturating_sub(9000) as i32) as f32 }
    a_hash_in_64_bits { let mut h = k as u64 ^ 0x9e37_79b9_7f4a_7c15; h = (h ^ h >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9); (h >> 44) as f32 + (h as i64 % 7) as f32 }
    a_hash_in_32_bits { let mut h: u32 = 2166136261; for shift in [0, 4] { h ^= (k >> shift) as u32 & 15; h = h.wrapping_mul(16777619); } (h >> 8) as f32 / (1 << 24) as f32 }
    doubles { let x = p as f64 * 1e-3 + 1.0; ((x * x - 1.0).sqrt() / 3.0) as f32 }
    float_casts_saturate { ((p * 300.0 - 100.0) as u8 as i32 + ((p - 1.0) * 1e12) as i32 / 65536 + (0.0 / (p - 1.0)) as i32) as f32 }
    bools_as_numbers { ((p > 1.0) as i32 + 2 * (k > 9) as i32 + i32::from(k == 3) + true as i32) as f32 }
    widening_with_from { f32::from(k as u8) + f64::from(p) as f32 + u32::from(k as u16) as f32 }
    bits_of_floats { f32::from_bits(0x5f37_59df - ((p + 1.0).to_bits() >> 1)) + f32::from_bits(0x3f80_0000) }
    literals_on_either_side { (1 - k + (k - 1) * 2 + (1 << (k % 5)) + 100 / (k + 1)) as f32 + 1.0 / (2.0 + p) - -0.5 * p }
    literals_in_comparisons { if 0.5 < p && 100 >= k || 7 == k { 1.0 } else { 0.0 } }
    untyped_host_variables { let (gain, bias) = (2.0, 3); gain * p + (bias + k) as f32 + p / gain }
    the_functions_of_cmp { use std::cmp; (cmp::min(k, 100) + std::cmp::max(7, k) * 300 + cmp::max(k, 255 - k) + cmp::min(3, 4) + cmp::max::<i32>(5, 6) + cmp::max("a", "bc").len() as i32) as f32 }
    multiples { let n = k as u32; (n.is_multiple_of(3) as i32 + 2 * (n / 8).is_multiple_of(n % 5) as i32 + 4 * 60u32.is_multiple_of(n) as i32) as f32 }
    host_receivers { 1.0f32.max(p) + 100i32.min(k) as f32 + 0.5f32.mul_add(p, 1.0) + 200u8.saturating_add(k as u8) as f32 }
    associated_functions { f32::max(p, 1.0) + f32::min(0.5, p) + f32::sqrt(p) + i32::abs(k - 99) as f32 + f32::clamp(p, 0.2, 0.4) + f32::sqrt(2.0) }
    constants [const GAIN: f32 = 1.5; const LIMIT: i32 = 77;] { use std::f32::consts::PI; if k < LIMIT { GAIN * p } else { PI - p.min(f32::MAX) } }
    division_and_remainders { let n = k - 128; (n / 7 * 1000 + n % 7 * 100 + n.rem_euclid(7) * 10 + n.div_euclid(50)) as f32 + p % 0.3 }
    bit_operations { let mut n = !k & 0xff | 0x100; n <<= 2; n ^= k; n >>= 1u8; n |= 1; n &= !4; (n as u32 + n.count_ones() + n.leading_zeros()) as f32 }
    logic_on_bools { let (a, b) = (p > 1.0, k % 2 == 0); let mut c = a ^ b; c |= k == 4; c &= !(a && k > 200); if c != b || a == true { 1.0 } else { 2.0 } }
    rounding { let x = p * 4.0 - 4.0; x.floor() + x.ceil() * 10.0 + x.round() * 100.0 + x.fract() + x.abs().signum() }
    ranges_contain { (0.5..1.5).contains(&p) as i32 as f32 + if (10..=k).contains(&50) { 2.0 } else { 0.0 } + (..7).contains(&k) as u8 as f32 }
    annotated_lets { let a: f32 = 2.0; let n: u8 = 3; let mut i: usize = 0; i += k as usize; let on: bool = true; if on { a * p + (i + n as usize) as f32 } else { 0.0 } }
    methods_on_a_variable_from_a_literal { let mut x = 0.0f32; x += p; let mut n = 0i32; n -= k; x.sqrt() + n.abs().max(5) as f32 }
    shadowing { let p = p * 2.0; let k = k as f32; let p = { let p = p + k; p * p }; let mut k = k; if p > 900.0 { let mut k = 0.0; k += p; } else { k += 1.0 } p + k }
    an_operand_changes_the_other { let mut n = k; let sum = n + { n *= 2; n } + n; n += { n = 5; 1 }; (sum * 10 + n) as f32 }
    elementary_functions_take_host_receivers { (2.0f32.powf(k as f32 % 8.0) + f32::exp(p * 0.0) + 0.0f32.hypot(k as f32)).round() }
    a_variable_takes_its_type_from_later_use { let mut sum = 0.0; let mut n = 0; for _ in 0..3 { sum += 0.5; n += 1; } sum / n as f32 + p }
    a_literal_choice_is_used_at_once { let sign = if p > 1.0 { -1.0 } else { 1.0 }; let step = match k % 2 { 0 => 2, _ => 3 }; sign * p + (step * k) as f32 + 2.0 * sign }
    references_to_numbers { let (a, b) = (&p, &2.0f32); if a > b || *b < p { a * b } else { b - a } }
    mixed_host_arithmetic { let (n, scale) = (3, 0.5f32); (n * 2 - k) as f32 * scale + (1.0 - scale) * p + -scale / (p + 1.0) }
}

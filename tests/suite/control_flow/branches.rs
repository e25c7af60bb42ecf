//! `if`, `match` and their relatives.

use shpix::prelude::*;

use super::twins;

twins! { p k;
    match_on_a_tuple { match (k % 3, p > 1.0) { (0, true) => 1.0, (0, false) => 2.0, (1 | 2, true) => p, (n, _) => n as f32 * 10.0 } }
    match_on_an_array { match [k % 2, k % 3, k % 5] { [0, 0, _] => 1.0, [1, b, ..] => b as f32, [_, _, c] => -c as f32 } }
    match_on_a_bool { match p > 1.0 { true => k as f32, false => 0.5 } }
    match_on_floats { match p { 0.0 => -1.0, ..0.5 => 1.0, 0.5..=1.0 => 2.0, x if x > 1.5 => x, _ => 3.0 } }
    match_covers_a_byte { match k as u8 { 0..=99 => 1.0, b'd' => 2.0, 101..u8::MAX => p, u8::MAX => 4.0 } }
    match_on_negatives_and_constants [const SPECIAL: i32 = 9;] { (match k - 100 { i32::MIN..-5 => 1, -5 | -1 => 2, SPECIAL => 3, 50.. => 4, other => other }) as f32 }
    match_as_a_statement { let (mut a, mut b) = (0.0, p); match k % 4 { 0 => a = 1.0, 1 => { a = b; b = 5.0; } 2 => b *= 2.0, _ => {} } a * 10.0 + b }
    match_gives_tuples { let (r, g, b) = match k / 64 { 0 => (1.0, p, 0.0), 1 => (p, 1.0, 0.0), _ => (0.0, 0.0, 1.0) }; r + g * 10.0 + b * 100.0 }
    match_with_exits { let x = match k % 4 { 0 => return -1.0, 1 => p, 2 if p > 1.0 => return -2.0, _ => 7.0 }; x + 1.0 }
    match_guards_run_in_order { let mut n = 0; let x = match k % 3 { 0 if { n += 1; p > 1.0 } => 1, 0 | 1 if { n += 10; p > 0.5 } => 2, _ => 3 }; (x * 100 + n) as f32 }
    match_on_a_host_enum [#[derive(Clone, Copy)] enum Mode { Off, Gain(f32), Clip { top: f32 } }] {
        let mut x = p;
        for mode in [Mode::Gain(3.0), Mode::Clip { top: 4.0 }, Mode::Off] {
            x += match mode { Mode::Off => 0.0, Mode::Gain(gain) => x * gain, Mode::Clip { top } => if x > top { return top } else { 1.0 } };
        }
        x
    }
    match_on_a_host_string { let mut x = p; for name in ["double", "other"] { match name { "double" => if k > 99 { x *= 2.0 }, _ => x += 1.0 } } x }
    an_unreachable_arm { match k % 3 { 0 => 1.0, 1 => p, 2 => -p, _ => unreachable!() } }
    an_unreachable_first_arm { let mut x = p; match k { ..0 => unreachable!("{}", "negative"), 0..99 => x += 1.0, _ => x = 0.0 } x }
    unreachable_after_a_search { for i in 0..9 { if i * 32 > k { return i as f32; } } unreachable!() }
    the_matches_macro { if matches!(k, 1 | 5..=90) || matches!((k % 2, p), (0, x) if x > 1.0) { p } else { -p } }
    if_let_on_a_host_value { let mut x = p; for gain in [Some(2.0f32), None] { if let Some(gain) = gain { if k > 99 { x *= gain } } else { x += 1.0 } } x }
    if_let_gives_either_stage { let bias: Option<f32> = None; let x = if let Some(bias) = bias { p + bias } else { 1.0 }; x * p }
    let_else_on_a_host_value { let mut x = p; for gain in [Some(2.0f32), None, Some(3.0)] { let Some(gain) = gain else { if k > 99 { break } else { continue } }; x *= gain; } x }
    an_option_of_a_pixel_value { let some = Some(p * 2.0); some.map(|x| x + 1.0).unwrap_or(p) + match some { Some(x) => x, None => 0.0 } }
    deferred_initialisation { let x; let n: i32; if p > 1.0 { x = p; n = 1; } else { x = 0.0; n = k; } x + n as f32 }
    deferred_through_match { let (a, b); match k % 3 { 0 => { a = 1.0; b = p } 1 => return 9.0, _ => (a, b) = (p, 2.0) } a * 10.0 + b }
    a_labelled_block { let mut n = 0.0; let x = 'found: { if k < 50 { break 'found 1.0; } n += 1.0; if p < 1.0 { break 'found p; } n += 1.0; 3.0 }; x + n * 10.0 }
    both_arms_return { if p > 1.0 { return p; } else if k > 99 { return 2.0; } else { return 3.0; } }
    a_return_inside_an_operand { 1.0 + if k > 99 { return p } else { p * 2.0 } }
    a_return_inside_a_condition { let mut x = p; if !if k > 200 { return 5.0 } else { k > 99 } { x = 0.0 } x += 1.0; x }
    a_break_inside_a_scrutinee { let mut x = p; for gain in [Some(2.0f32), None] { match if k > 99 { break } else { gain } { Some(gain) => x *= gain, None => x += 1.0 } } x }
    a_host_condition_mixes_stages { let soft = true; let x = if soft { p } else { 0.0 }; let y = if !soft { 1.0 } else if k > 9 { 2.0 } else { p }; x + y }
    assertions_on_host_values { let taps = [1.0f32, 2.0]; if k > 9 { assert!(taps.len() == 2); assert_eq!(taps[0], 1.0, "{taps:?}"); p } else { taps[1] } }
    ref_mut_follows_the_condition { let mut x = p; if k > 99 { let ref mut alias = x; *alias = 0.0; } x }
    a_host_constant_in_one_arm [const DARK: f32 = 0.25;] { let fast = false; let x = if fast { DARK } else { p }; let y = match Some(p) { Some(y) => y, None => DARK }; x + y }
    a_host_choice_of_tuples { let flip = true; let (a, b) = if flip { (p, 1.0) } else { (0.0, p) }; a * 10.0 + b }
    a_host_match_gives_the_result { let gain: Option<f32> = Some(2.0); match gain { Some(gain) if gain > 3.0 => gain, Some(gain) => gain * p, None => 0.0 } }
    a_host_if_gives_the_result { let (taps, floor) = ([1.0f32], 0.5f32); if taps.is_empty() { floor } else { p * taps[0] } }
    a_match_on_a_reference { let mut n = 0; for step in &[1u16, 2, 3] { n += match step { 1 => k, 2 | 4 => 1, _ => 0 }; } n as f32 }
    names_that_the_scaffolding_might_use { let (mut test, mut value, mut branch, mut guard) = (0, 0, 0, 0); if k > 9 && { if k > 200 { return p; } k > 99 } { test = 1; value = 2; } if (0..{ branch = 4; 50 }).contains(&k) { guard = 8; } (test + value + branch + guard) as f32 }
}

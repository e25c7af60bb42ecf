//! Closures, iterators, helpers and traits.

use shpix::prelude::*;

use super::twins;

twins! { p k;
    closures_capture { let scale = |x| x * p; let shift = |x: f32, by: f32| x + by; shift(scale(p), 1.0) + shift(2.0, p) }
    a_closure_returns_early { let fold = |x: f32| -> f32 { if x > 1.0 { return 2.0 - x; } x }; let sign = |n: i32| { if n < 99 { return -1.0; } p }; fold(p) + fold(0.5) * sign(k) }
    a_closure_under_a_condition { let twice = |x: f32| x * 2.0; let mut x = p; for _ in 0..k % 3 { x = twice(x); } if k > 99 { twice(x) } else { x } }
    a_closure_changes_its_capture { let mut total = 0.0; let mut add = |x: f32| if x > 1.0 { total += x }; add(p); add(p * 2.0); add(1.5); total }
    a_move_closure_keeps_the_old_value { let mut x = p; let old = move || x; if k > 99 { x = 5.0; } old() + x }
    a_closure_as_an_argument [fn twice(f: impl Fn(f32) -> f32, x: f32) -> f32 { if x > 1.0 { f(f(x)) } else { x } } fn once<F>(f: F, x: f32) -> f32 where F: Fn(f32) -> f32 { if x < 0.5 { return x; } f(x) }] { twice(|x| x * p, p) + once(|x| x + 1.0, p) }
    a_function_as_an_argument [fn square(x: f32) -> f32 { x * x }] { [p, 2.0].map(square).into_iter().map(f32::sqrt).fold(0.5, f32::max) }
    sums_and_products { let taps = [0.25f32, 0.5, 2.0]; let a: f32 = taps.iter().map(|tap| tap * p).sum(); a + taps.iter().map(|&tap| tap + p).product::<f32>() / taps.iter().sum::<f32>() }
    horner_by_fold { [3.0, -2.0, 0.5].iter().rev().fold(0.0, |sum, c| sum * p + c) }
    a_fold_with_a_branch { let (low, count) = [p, 1.0, 0.4].into_iter().fold((9.0, 0), |(low, count), x| if x < low { (x, count + 1) } else { (low, count) }); low + count as f32 }
    iterator_chains { (1..6).filter(|i| i % 2 == 1).zip([p, p * p, 1.0]).skip(1).map(|(i, x)| i as f32 * x).sum::<f32>() }
    windows_of_pixel_values { let all = [p, 1.0, k as f32]; all.windows(2).map(|pair| (pair[1] - pair[0]).abs()).reduce(|a, b| a.max(b)).unwrap() }
    any_and_all { let limits = [0.5, 1.0]; (limits.iter().any(|&limit| p < limit) as i32 + 2 * (2..5).all(|d| k % d != 0) as i32 + 4 * limits.iter().any(|&limit| limit > 0.7) as i32) as f32 }
    for_each_changes_elements { let mut all = [p, 1.0, 1.5]; if k > 50 { all.iter_mut().for_each(|x| if *x > p { *x = 0.0 }); } all[1] + all[2] }
    arrays_from_a_function { let all: [f32; 4] = std::array::from_fn(|i| p * i as f32); all[k as usize % 4] }
    a_helper_gives_a_tuple [fn order(a: f32, b: f32) -> (f32, f32, bool) { if a < b { return (a, b, false); } (b, a, true) }] { let (low, high, swapped) = order(p, 1.0); if swapped { low } else { high - low } }
    a_generator_with_state [fn next(state: &mut u32) -> f32 { *state = state.wrapping_mul(1664525).wrapping_add(1013904223); (*state >> 24) as f32 }] { let (mut state, mut sum) = (k as u32, 0.0); while next(&mut state) > 60.0 { sum += next(&mut state); } sum }
    a_mutable_parameter [fn gcd(mut a: i32, mut b: i32) -> i32 { while b != 0 { (a, b) = (b, a % b); } a }] { gcd(k, 60) as f32 }
    a_slice_parameter [fn largest(all: &[f32]) -> f32 { let mut best = all[0]; for &each in &all[1..] { if each > best { best = each; } } best }] { largest(&[p, 1.0, k as f32 / 200.0]) }
    const_generics [fn mean<const N: usize>(all: [f32; N]) -> f32 { let mut sum = 0.0; for i in 0..N { sum += all[i]; } sum / N as f32 }] { mean([p, 1.0, 3.0]) + mean([2.0, 4.0]) }
    a_trait [
        trait Shape { fn distance(&self, x: f32) -> f32; fn inside(&self, x: f32) -> bool { self.distance(x) < 0.0 } }
        struct Below(f32);
        impl Shape for Below { fn distance(&self, x: f32) -> f32 { x - self.0 } }
    ] { let shapes: [Box<dyn Shape>; 2] = [Box::new(Below(0.5)), Box::new(Below(1.5))]; for shape in &shapes { if shape.inside(p) { return shape.distance(p); } } 9.0 }
    a_local_macro { macro_rules! square { ($x:expr) => { $x * $x }; } square!(p + 1.0) + square!(if k > 9 { p } else { 2.0 }) }
    a_closure_is_made_by_a_function [fn scaler(gain: f32) -> impl Fn(f32) -> f32 { move |x| if x > 1.0 { x * gain } else { x } }] { let scale = scaler(3.0); if k > 9 { scale(p) } else { p } }
    a_closure_chooses_between_literals { let step = |edge: f32| if p < edge { 0.0 } else { 1.0 }; step(0.5) + step(1.5) * 2.0 }
    a_closure_parameter_takes_a_literal [fn slope(f: impl Fn(f32) -> f32, x: f32) -> f32 { f(x) - f(0.0) }] { slope(|x| x * x + 1.0, p) }
    a_vec_takes_literals { let mut all = vec![p, 1.0]; all.push(p * 2.0); all[k as usize % 3] }
    returning_an_array [fn both(x: f32) -> [f32; 2] { if x > 1.0 { return [0.0; 2]; } [x, 1.0] }] { let [a, b] = both(p); a + b }
    a_local_macro_changes_a_variable { let mut x = p; macro_rules! reset { () => { x = Default::default() }; } if k > 99 { reset!(); } x }
    a_closure_reads_a_mutable_variable { let mut x = p; x -= 1.0; let scaled = |t: f32| x.abs() * t; if k > 99 { scaled(2.0) } else { [p].map(scaled)[0] } }
    a_helper_hands_out_a_reference [fn second(all: &mut [f32; 2]) -> &mut f32 { &mut all[1] }] { let mut all = [p, 1.0]; if k > 50 { *second(&mut all) = 0.0; } let slot = second(&mut all); if k > 150 { *slot = 5.0; } all[1] }
    halves_of_a_slice { let mut all = [p, 1.0, 2.0]; let (head, tail) = all.split_at_mut(1); if k > 99 { head[0] = 0.0; tail.swap(0, 1); } all[0] + all[1] * 10.0 }
    chunks_follow_a_break { let mut all = [p, 1.0, 2.0, 0.5]; for pair in all.chunks_mut(2) { if pair[0] > 1.0 { break; } pair.reverse(); } all[0] + all[2] * 10.0 }
}

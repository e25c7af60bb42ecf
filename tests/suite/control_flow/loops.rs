//! Run-time and unrolled loops, and the code after their exits.

use shpix::prelude::*;

use super::twins;

twins! { p k;
    reversed_ranges { let mut n = 0; for i in (0..k % 6).rev() { n = n * 7 + i; } for i in (1..=3).rev() { n = n * 2 + i; } n as f32 }
    step_then_reverse { let mut n = 0; for i in (1..k % 17).step_by(3).rev() { n = n * 5 + i; } n as f32 }
    reverse_then_step { let mut n = 0; for i in (-4..=k % 13).rev().step_by(4) { n = n * 5 + i; } n as f32 }
    steps_of_steps { let mut n = 0; for i in (0..k).step_by(7).rev().step_by(k as usize % 3 + 2).rev() { n = (n * 3 + i) % 9973; } n as f32 }
    up_to_the_largest_value { let mut n = 0u32; for i in k as u8..=255 { n += i as u32; } for i in (i32::MAX - k % 4..=i32::MAX).step_by(2) { n += i as u32 & 7; } n as f32 }
    down_to_the_least_value { let mut n = 0; for i in (0..k as u8 % 5).rev() { n = n * 5 + i as i32; } for i in (i8::MIN..=k as i8).rev().step_by(100) { n = n * 3 + i as i32; } n as f32 }
    empty_ranges { let mut n = 1; for _ in k..100 { n += 1; } for _ in (5..5).rev() { n = 0; } for _ in 0..0usize { n = 0; } n as f32 }
    an_endless_range { let mut last = 0; for i in 1.. { if i * i > k { break; } last = i; } last as f32 }
    the_bound_is_read_once { let (mut end, mut n) = (k % 5, 0); for mut i in 0..end { end += 1; i *= 2; n += i; } (n * 100 + end) as f32 }
    continue_in_a_while { let (mut i, mut n) = (0, 0); while i < k % 16 { i += 1; if i % 3 == 0 { continue; } n += i; } n as f32 }
    a_condition_with_an_effect { let (mut n, mut x) = (0, p); while { n += 1; n < k % 7 } { x *= 1.5; } x + n as f32 }
    collatz { let (mut n, mut steps) = (k as u32 + 1, 0u8); while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1; } steps as f32 }
    a_labelled_loop_gives_a_tuple { let mut y = 0; let (a, b) = 'search: loop { for x in 0..4 { if x + y * 4 > k / 9 { break 'search (x, p); } } y += 1; if y == 5 { break (-1, 0.0); } }; (a * 10 + y) as f32 + b }
    a_loop_that_only_returns { let mut x = p + 0.1; loop { x *= 2.0; if x > k as f32 { return x; } } }
    exits_from_a_match_in_a_loop { let mut n = 0; for i in 0..12 { match (i + k) % 7 { 0 => continue, 1 if p > 1.0 => break, 2 => n += 100, _ => {} } n += i; } n as f32 }
    an_unconditional_break { let mut n = k; for i in 0..k { n += i + 5; break; } n as f32 }
    while_let_on_a_host_stack { let (mut stack, mut x) = (vec![1.0f32, 2.0, 3.0], p); while let Some(top) = stack.pop() { if x > top { continue; } x = x * 2.0 + top; } x }
    an_unrolled_loop_inside_a_run_time_loop { let mut n = 0; 'outer: for i in 0..k % 9 { for step in [1, 2, 5] { if i == step { continue 'outer; } if n > 30 { break 'outer; } n += step; } n += 1; } n as f32 }
    a_run_time_loop_inside_an_unrolled_loop { let mut n = 0; 'outer: for limit in [3, 9, 20] { while n < limit { n += 2; if n == k % 24 { break 'outer; } } n += 1; } n as f32 }
    zipped_elements_follow_a_continue { let mut out = [0.0f32; 3]; for (slot, limit) in out.iter_mut().zip([0.5, 1.0, 1.5]) { if p < limit { continue; } *slot = limit; } out[0] + out[1] * 10.0 + out[2] * 100.0 }
    borrowed_elements_follow_a_return [fn fill(all: &mut [f32; 3], k: i32) { for (i, each) in all.iter_mut().enumerate() { if k % 4 == i as i32 { return; } *each = 1.0; } }] { let mut all = [p; 3]; fill(&mut all, k); all[0] + all[1] * 10.0 + all[2] * 100.0 }
    borrowing_an_array_in_a_loop { let mut all = [p, 1.0]; for _ in 0..k % 4 { for each in &mut all { *each *= 2.0; } } let mut sum = 0.0; for each in &all { sum += each; } sum }
    binary_search { let edges = [3, 20, 50, 90, 140, 200, 250]; let (mut low, mut high) = (0, edges.len()); while low < high { let middle = (low + high) / 2; if edges[middle] < k { low = middle + 1 } else { high = middle } } low as f32 }
    the_nearest_of_several { let (mut best, mut index) = (f32::INFINITY, 0); for (i, &centre) in [0.2, 0.9, 1.7].iter().enumerate() { let distance = (p - centre).abs(); if distance < best { best = distance; index = i; } } best + index as f32 }
}

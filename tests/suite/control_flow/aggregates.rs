//! Arrays, tuples and structs.

use shpix::prelude::*;

use super::twins;

twins! { p k;
    a_host_table [const TABLE: [f32; 4] = [0.5, 1.5, -2.0, 8.0];] { TABLE[k as usize % 4] + TABLE[(p * 1.9) as usize] * TABLE[1] }
    a_host_table_of_rows [static ROWS: [[u8; 2]; 3] = [[1, 2], [3, 4], [5, 6]];] { (ROWS[k as usize % 3][k as usize / 128] + ROWS[1][k as usize % 2]) as f32 }
    a_table_that_is_computed_at_build_time { let squares: Vec<f32> = (0..16).map(|i| (i * i) as f32).collect(); squares[k as usize / 16] }
    a_histogram { let mut bins = [0; 4]; for i in 0..6 { bins[(k >> i) as usize & 3] += 1; } (bins[0] + bins[1] * 10 + bins[2] * 100 + bins[k as usize % 4] * 1000) as f32 }
    nested_arrays { let mut grid = [[0.0; 3]; 2]; for y in 0..2 { for x in 0..3 { grid[y][x] = p * (x + y * 3) as f32; } } grid[k as usize % 2][1] = -1.0; grid[1][k as usize % 3] }
    an_unstable_sort { let mut rows = [[k, 90, 255 - k], [3, k, 1]]; rows[k as usize % 2].sort_unstable(); (rows[0][0] + rows[0][1] * 300 + rows[1][2] * 7) as f32 }
    bubble_sort { let mut all = [p, 1.0, k as f32 / 99.0, 0.3]; for i in 0..all.len() { for j in 0..all.len() - 1 - i { if all[j] > all[j + 1] { all.swap(j, j + 1); } } } all[1] * 10.0 + all[2] }
    an_index_from_the_same_array { let mut next = [1, 2, 0]; next[next[k as usize % 3]] = 0; next[0] = next[next[1]]; (next[0] * 100 + next[1] * 10 + next[2]) as f32 }
    a_stack { let (mut stack, mut top) = ([0; 8], 0); for bit in 0..8 { if k >> bit & 1 == 1 { stack[top] = bit; top += 1; } } if top == 0 { -1.0 } else { stack[top - 1] as f32 } }
    constants_beside_pixel_values { let all = [std::f32::consts::PI, p, 2.0f32, -1.0]; all[k as usize % 4] }
    arrays_are_copied { let mut a = [p, 2.0]; let b = a; if k > 99 { a[0] = 9.0; } a[0] + b[0] * 10.0 }
    slices_of_an_array { let mut all = [p, 1.0, 2.0, 3.0]; if k > 99 { all[1..3].fill(p); all.rotate_left(1); } all[..2].iter().sum::<f32>() }
    destructuring_assignment { let (mut a, mut b, mut c) = (p, 1.0, k); if k > 99 { [a, b] = [b, a]; (c, _) = (7, a); } else { (a, (b, c)) = (0.5, (a, 2)); } a + b * 10.0 + c as f32 }
    fields_of_a_tuple { let mut pair = (p, (0, false)); if k > 99 { pair.0 = 0.0; pair.1.1 = true; } pair.1.0 += k; if pair.1.1 { pair.0 } else { pair.1.0 as f32 } }
    references_inside_a_tuple { let (mut a, mut b) = (p, p); let pair = (&mut a, &mut b); if k > 99 { *pair.0 = 0.0 } else { *pair.1 = 1.0 } a * 10.0 + b }
    a_struct_through_branches [#[derive(Clone, Copy, Pixel)] struct Hit { distance: f32, id: i32 }] {
        let near = if p < 1.0 { Hit { distance: p, id: 1 } } else { Hit { distance: 1.0, id: k } };
        let Hit { distance, id } = match k % 3 { 0 => Hit { id: 9, ..near }, _ => near };
        distance + id as f32
    }
    operators_on_a_struct [
        #[derive(Clone, Copy, Pixel)] struct Complex { re: f32, im: f32 }
        impl Complex { fn new(re: f32, im: f32) -> Self { Self { re, im } } fn norm(&self) -> f32 { self.re * self.re + self.im * self.im } }
        impl std::ops::Mul for Complex { type Output = Self; fn mul(self, o: Self) -> Self { Self::new(self.re * o.re - self.im * o.im, self.re * o.im + self.im * o.re) } }
        impl std::ops::AddAssign<f32> for Complex { fn add_assign(&mut self, re: f32) { self.re += re; } }
    ] { let mut z = Complex::new(0.0, 0.6); for _ in 0..k % 9 { if z.norm() > 4.0 { break; } z = z * z; z += p; } z.norm() }
    methods_that_change_a_struct [
        #[derive(Clone, Copy, Default, Pixel)] struct Tally { total: f32, seen: u32 }
        impl Tally { fn count(&mut self) { self.seen = 5; } fn max(&mut self, x: f32) { if x > self.total { self.total = x; } } }
    ] { let mut tally = Tally::default(); if k > 99 { tally.count(); } tally.max(p - 1.0); tally.total + tally.seen as f32 }
    methods_that_change_an_element [
        #[derive(Clone, Copy, Pixel)] struct Counter(i32);
        impl Counter { fn reset(&mut self) { self.0 = 0; } fn get(&self) -> i32 { self.0 } }
    ] { let mut all = [Counter(1), Counter(k), Counter(3)]; all[k as usize % 3].reset(); if p > 1.0 { all[0].reset(); } (all[0].get() + all[k as usize / 99].get() * 10 + all[2].0 * 100) as f32 }
    nested_structs [
        #[derive(Clone, Copy, Pixel)] struct Point { x: f32, y: f32 }
        #[derive(Clone, Copy, Pixel)] struct Path { points: [Point; 2], closed: bool }
    ] {
        let mut path = Path { points: [Point { x: 0.0, y: p }; 2], closed: false };
        for i in 0..k as usize % 3 { path.points[i].x += 1.0; path.points[1].y *= 2.0; path.closed = !path.closed; }
        if path.closed { path.points[0].x } else { path.points[1].x + path.points[1].y }
    }
}

//! Vectors, generic functions and `discard` under control flow, against values worked out by hand.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn fields(color: &mut Vec3) {
        if color.x > 1.0 {
            color.y = 0.0;
            color.z += color.x;
        }
    }

    fn columns(color: Vec3) -> Vec3 {
        let mut matrix = Mat3::IDENTITY;
        if color.x > 1.0 {
            matrix.x_axis.y = 2.0;
            matrix.z_axis *= 0.5;
        }
        matrix * color
    }

    fn masks(color: Vec3) -> Vec3 {
        let mut result = color.zyx();
        for i in 0..3 {
            if result[i] > 2.0 {
                result = result.with_xz(result.zx());
                result.x = -result.x;
                result.y *= 2.0;
                break;
            }
        }
        result
    }

    fn by_pattern(color: Vec3) -> Vec3 {
        match color.as_ivec3().to_array() {
            [1, ..] => Vec3::X,
            [_, 5..=9, z] if color != Vec3::ZERO => Vec3::splat(z as f32),
            _ => color,
        }
    }

    fn halve_until<V: Real>(mut value: V, limit: f32) -> V {
        while value.max_element() > limit {
            value *= 0.5;
        }
        value
    }

    fn larger<V: Numeric<i32>>(a: V, b: V) -> V {
        if a.element_sum() > b.element_sum() { a } else { b }
    }

    fn choose<P: Pixel>(first: bool, a: P, b: P) -> P {
        let mut chosen = b;
        if first {
            chosen = a;
        }
        chosen
    }

    fn generic(color: Vec3) -> Vec3 {
        let (scale, whole) = choose(color.x > 1.0, (2.0, 7), (color.y, 1));
        halve_until(color, 2.0) * halve_until(scale, 1.0) + larger(whole, 3) as f32
    }

    fn keep_small(x: f32) -> f32 {
        for limit in [10.0, 20.0] {
            if x == limit {
                return -1.0;
            }
        }
        if x > 2.0 {
            discard();
        }
        (x as f16 * 2.0 as f16) as f32
    }
}

const COLORS: [f32; 6] = [1.0, 2.0, 0.5, 4.0, 6.0, 8.0];

#[test]
fn two_fields_change_under_one_condition() {
    assert_eq!(map_row::<f32, f32>(&fields::program(), &COLORS), [1.0, 2.0, 0.5, 4.0, 0.0, 12.0]);
}

#[test]
fn two_columns_change_under_one_condition() {
    assert_eq!(map_row::<f32, f32>(&columns::program(), &COLORS), [1.0, 2.0, 0.5, 4.0, 14.0, 4.0]);
}

#[test]
fn swizzles_and_write_masks_follow_a_break() {
    assert_eq!(map_row::<f32, f32>(&masks::program(), &COLORS), [0.5, 2.0, 1.0, -4.0, 12.0, 8.0]);
}

#[test]
fn components_match_patterns() {
    assert_eq!(
        map_row::<f32, f32>(&by_pattern::program(), &COLORS),
        [1.0, 0.0, 0.0, 8.0, 8.0, 8.0]
    );
}

#[test]
fn generic_functions_take_scalars_vectors_and_tuples() {
    assert_eq!(map_row::<f32, f32>(&generic::program(), &COLORS), [4.0, 5.0, 3.5, 8.0, 8.5, 9.0]);
}

#[test]
fn discard_spares_the_pixels_that_returned() {
    let (input, before) = (Picture::row(&[1.0f32, 3.0, 20.0], 1), Picture::row(&[7.0f32; 3], 1));
    let after = Everywhere::new(&keep_small::program()).run(&[("x", (&input).into())], &before);
    assert_eq!(after.packed(), [2.0, 7.0, -1.0]);
}

//! Shaping, geometry, splines, sorting, colour and noise, against plain Rust.

use shpix::prelude::*;

use crate::harness::*;

/// What the closure, as a pixel program, makes of each input on every device.
macro_rules! apply {
    ($inputs:expr, |$name:ident: $ty:ty| -> $result:ty $body:block) => {{
        pixel_program! {
            fn tested($name: $ty) -> $result $body
        }
        crate::harness::map_row::<f32, f32>(&tested::program(), $inputs.as_flattened())
    }};
}

pub(crate) use apply;

/// Lists of numbers from `-reach` to `reach`.
pub fn points<const N: usize>(count: usize, reach: f32) -> Vec<[f32; N]> {
    let mut random = Random(N as u64);
    (0..count).map(|_| std::array::from_fn(|_| (random.unit() * 2.0 - 1.0) * reach)).collect()
}

/// Asserts that each input's results are within `tolerance` of the reference's, or that share of them.
#[track_caller]
pub fn assert_close<const N: usize, E: IntoIterator<Item = f64>>(
    inputs: &[[f32; N]],
    actual: &[f32],
    tolerance: f64,
    reference: impl Fn([f64; N]) -> E,
) {
    for (input, actual) in inputs.iter().zip(actual.chunks(actual.len() / inputs.len())) {
        let expected: Vec<f64> = reference(input.map(f64::from)).into_iter().collect();
        let close =
            |(&a, &e): (&f32, &f64)| (f64::from(a) - e).abs() <= tolerance * e.abs().max(1.0);
        assert!(
            actual.len() == expected.len() && actual.iter().zip(&expected).all(close),
            "{input:?} gives {actual:?}, expected {expected:?}"
        );
    }
}

#[test]
fn scalar_functions_match_their_formulas() {
    let inputs = points::<3>(200, 2.0);
    let actual = apply!(inputs, |p: Vec3| -> [f32; 12] {
        let (x, y) = (p.x, p.y);
        [
            x.saturate(),
            y.step(x),
            x.linstep(1.0, -1.0),
            x.smoothstep(-1.0, 1.0),
            x.smootherstep(-1.0, 1.0),
            x.remap(1.0, 3.0, 10.0, 11.0),
            x.polynomial(&[1.0, 2.0, 3.0]),
            x.midpoint(y),
            x.to_radians(),
            x.to_degrees(),
            x.abs().log(y + 4.0),
            x.is_sign_negative().cast::<f32>(),
        ]
    });
    assert_close(&inputs, &actual, 2e-6, |[x, y, _]| {
        let t = ((x + 1.0) / 2.0).clamp(0.0, 1.0);
        [
            x.clamp(0.0, 1.0),
            f64::from(x >= y),
            1.0 - t,
            3.0 * t * t - 2.0 * t.powi(3),
            6.0 * t.powi(5) - 15.0 * t.powi(4) + 10.0 * t.powi(3),
            10.0 + (x - 1.0) / 2.0,
            1.0 + 2.0 * x + 3.0 * x * x,
            x.midpoint(y),
            x.to_radians(),
            x.to_degrees(),
            x.abs().log(y + 4.0),
            f64::from(x < 0.0),
        ]
    });
}

#[test]
fn whole_powers_are_rounded_once() {
    let mut inputs = points::<2>(200, 20.0);
    inputs.extend([[0.0, -1.0], [-0.0, -3.0], [f32::NAN, 0.0], [-1.0, -3e9], [2.0, -149.0]]);
    let actual = apply!(inputs, |p: Vec2| -> Vec4 {
        vec4(p.x.powi(p.y as i32), p.x.powi(2), p.x.powi(-1), p.x.powi(5))
    });
    let power = |x: f32, n: i32| f64::from(x).powf(n.into()) as f32;
    let expected = inputs.iter().flat_map(|&[x, n]| [n as i32, 2, -1, 5].map(|n| power(x, n)));
    assert_same(&actual, &expected.collect::<Vec<_>>(), "powi");
}

#[test]
fn plane_geometry_matches_trigonometry() {
    let inputs = points::<3>(200, 1.5);
    let actual = apply!(inputs, |p: Vec3| -> [Vec2; 11] {
        // `incident` falls onto the floor at the angle `p.x` from straight down.
        let (incident, other) = (vec2(p.x.sin(), -p.x.cos()), Vec2::from_angle(p.y));
        [
            incident.reflect(Vec2::Y),
            incident.refract(Vec2::Y, 1.3),
            Vec2::Y.faceforward(other, Vec2::Y),
            p.xy().project_onto(vec2(3.0, 3.0)),
            p.xy().reject_from(vec2(3.0, 3.0)),
            other.rotate(Vec2::from_angle(p.z)),
            vec2(other.angle_to(Vec2::from_angle(p.z)), other.angle_between(Vec2::X * 2.0)),
            (other * p.z).clamp_length(0.5, 1.0),
            (other * p.z.max(0.0)).normalize_or_zero(),
            Vec2::ZERO.move_towards(other, p.z.abs()),
            vec2(p.manhattan_distance(1.0), p.chebyshev_length()),
        ]
    });
    assert_close(&inputs, &actual, 2e-5, |[a, b, c]| {
        let (bent, along) = ((1.3 * a.sin()).asin(), |by: f64| [b.cos() * by, b.sin() * by]);
        [
            [a.sin(), a.cos()],
            if bent.is_nan() { [0.0; 2] } else { [bent.sin(), -bent.cos()] },
            [0.0, -b.signum()],
            [(a + b) / 2.0; 2],
            [(a - b) / 2.0, (b - a) / 2.0],
            [(b + c).cos(), (b + c).sin()],
            [c - b, b.abs()],
            along(c.abs().clamp(0.5, 1.0).copysign(c)),
            along(f64::from(c > 0.0)),
            along(c.abs().min(1.0)),
            [[a, b, c].map(|x| (x - 1.0).abs()).iter().sum(), a.abs().max(b.abs()).max(c.abs())],
        ]
        .concat()
    });
}

#[test]
fn splines_match_their_bases() {
    let inputs = points::<5>(100, 1.0);
    let actual = apply!(inputs, |p: [f32; 5]| -> Vec4 {
        let [a, b, c, d, t] = p;
        let weighted = bernstein::<f32, 4>(t).dot(vec4(a, b, c, d));
        vec4(
            bezier(&[a, b, c, d], t),
            weighted,
            hermite(a, b, c, d, t),
            catmull_rom([a, b, c, d], t),
        )
    });
    assert_close(&inputs, &actual, 1e-5, |[a, b, c, d, t]| {
        let s = 1.0 - t;
        let curve = a * s.powi(3) + 3.0 * s * t * (b * s + c * t) + d * t.powi(3);
        let cubic = s * s * (a * (1.0 + 2.0 * t) + b * t) + t * t * (c * (3.0 - 2.0 * t) - d * s);
        let higher = (2.0 * a - 5.0 * b + 4.0 * c - d) + (3.0 * (b - c) + d - a) * t;
        [curve, curve, cubic, b + 0.5 * t * (c - a + t * higher)]
    });
}

#[test]
fn sorts_are_stable_and_put_nan_last() {
    let mut random = Random(5);
    let pool = [f32::NAN, f32::NEG_INFINITY, -2.0, 0.0, 1.0, 1.5, 3.0, 4.0, f32::INFINITY];
    let mut inputs: Vec<[f32; 9]> =
        (0..500).map(|_| std::array::from_fn(|_| pool[random.below(9)])).collect();
    inputs.push([f32::NAN; 9]);
    let actual = apply!(inputs, |values: [f32; 9]| -> [[f32; 9]; 3] {
        let mut sorted = values;
        if values[0] != 77.0 {
            sorted.sort();
        }
        let mut picks = [Val::ZERO; 9];
        picks[0] = values.median();
        picks[1] = median(&values[..4]);
        picks[2] = values.argmin() as f32;
        picks[3] = Tuple::from_array(values).argmax() as f32;
        [sorted, values.argsort().map(|at| at as f32), picks]
    });
    for (values, actual) in inputs.iter().zip(actual.chunks(27)) {
        let mut order: [usize; 9] = std::array::from_fn(|at| at);
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut four = values[..4].to_vec();
        four.sort_by(f32::total_cmp);
        let greatest = values.iter().copied().fold(f32::NAN, f32::max);
        let argmax = values.iter().position(|&value| value == greatest).unwrap_or(0);
        let picks = [values[order[4]], four[2], order[0] as f32, argmax as f32];
        let expected = [&order.map(|at| values[at])[..], &order.map(|at| at as f32), &picks];
        assert_same(&actual[..22], &expected.concat(), format!("{values:?}"));
    }
}

#[test]
fn sorts_keep_both_zeros_and_take_vectors_by_component() {
    let inputs = [[0.0, 5.0, -0.0, 4.0], [-0.0, 1.0, 0.0, 2.0]];
    let actual = apply!(inputs, |pair: [Vec2; 2]| -> [Vec2; 2] { pair.sorted() });
    assert_same(&actual, &[-0.0, 4.0, 0.0, 5.0, 0.0, 1.0, -0.0, 2.0], "sorted");
}

#[test]
fn colours_have_their_published_values() {
    let inputs = [[1.0, 0.0, 0.0]];
    let actual = apply!(inputs, |red: Vec3| -> [Vec3; 9] {
        [
            linear_to_xyz(red),
            xyz_to_lab(linear_to_xyz(red)) / 100.0,
            linear_to_oklab(red),
            YCbCr::Bt601.encode(red),
            YCbCr::Bt709.encode(red),
            YCbCr::Bt2020.encode(red),
            rgb_to_hsv(red * 0.25 + vec3(0.0, 0.5, 0.125)),
            rgb_to_hsl(red * 0.5 + vec3(0.25, 0.5, 1.0)),
            Vec3::splat(YCbCr::Bt709.luma(red.zxy())),
        ]
    });
    let expected = [
        [0.4124, 0.2126, 0.0193],
        [0.5324, 0.8009, 0.6720],
        [0.6280, 0.2249, 0.1258],
        [0.299, -0.1687, 0.5],
        [0.2126, -0.1146, 0.5],
        [0.2627, -0.1396, 0.5],
        [100.0 / 360.0, 0.75, 0.5],
        [0.75, 1.0, 0.75],
        [0.7152; 3],
    ];
    assert_close(&inputs, &actual, 1e-4, |_| expected.concat());
}

#[test]
fn colour_conversions_have_inverses() {
    let mut inputs: Vec<_> = points::<3>(300, 1.0).iter().map(|rgb| rgb.map(f32::abs)).collect();
    inputs.extend([[0.0; 3], [1.0; 3], [0.5; 3], [0.002, 0.001, 0.0], [1.0, 1.0, 0.0]]);
    let actual = apply!(inputs, |rgb: Vec3| -> [Vec3; 7] {
        [
            srgb_to_linear(rgb),
            linear_to_srgb(srgb_to_linear(rgb)),
            hsv_to_rgb(rgb_to_hsv(rgb)),
            hsl_to_rgb(rgb_to_hsl(rgb)),
            YCbCr::Bt2020.decode(YCbCr::Bt2020.encode(rgb)),
            xyz_to_linear(lab_to_xyz(xyz_to_lab(linear_to_xyz(rgb)))),
            oklab_to_linear(linear_to_oklab(rgb)),
        ]
    });
    let decode = |v: f64| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
    assert_close(&inputs, &actual, 5e-6, |rgb| [rgb.map(decode).to_vec(), rgb.repeat(6)].concat());
    let white = [srgb_to_linear(Val::ONE), linear_to_srgb(Val::ONE)];
    assert_eq!(white.map(Val::to_host), [Some(1.0); 2]);
}

#[test]
fn each_bit_of_a_key_flips_each_bit_of_its_hash_half_of_the_time() {
    let hashed = |key: u32| hash(key).to_host().unwrap();
    for input in 0..32 {
        let changes: Vec<u32> = (0..2000)
            .map(|key| key * 7919)
            .map(|key| hashed(key) ^ hashed(key ^ 1 << input))
            .collect();
        for output in 0..32 {
            let flips = changes.iter().filter(|&change| change >> output & 1 == 1).count();
            assert!((880..1120).contains(&flips), "bit {input} flips bit {output} {flips} times");
        }
    }
    assert_eq!(hash(-0.0f32).to_host(), hash(0.0f32).to_host());
    assert_ne!(hash(1u64 << 40).to_host(), hash(0u64).to_host());
}

#[test]
fn value_and_worley_noise_follow_from_their_cells() {
    let inputs = points::<2>(200, 20.0);
    let actual = apply!(inputs, |p: Vec2| -> [f32; 5] {
        let second = worley_distances::<2, _>(p, Vec2::manhattan_length).y;
        [cell_noise(p), value_noise(p), fbm(p, 2, value_noise), worley_noise(p), second]
    });
    let host = |value: Val<f32>| f64::from(value.to_host().unwrap());
    let cell = |x: f64, y: f64| host(hash_unit(ivec2(x.floor() as i32, y.floor() as i32)));
    let value = |x: f64, y: f64| {
        let fade = |t: f64| 6.0 * t.powi(5) - 15.0 * t.powi(4) + 10.0 * t.powi(3);
        let (u, v) = (fade(x - x.floor()), fade(y - y.floor()));
        let row = |y| cell(x, y) * (1.0 - u) + cell(x + 1.0, y) * u;
        row(y) * (1.0 - v) + row(y + 1.0) * v
    };
    assert_close(&inputs, &actual, 1e-5, |[x, y]| {
        let nearest = |metric: fn(f64, f64) -> f64, rank: usize| {
            let mut distances: [f64; 9] = std::array::from_fn(|at| {
                let step = vec2((at % 3) as f32, (at / 3) as f32) - 1.0;
                let point = worley_point(vec2(x as f32, y as f32) + step);
                metric(host(point.x) - x, host(point.y) - y)
            });
            distances.sort_by(f64::total_cmp);
            distances[rank]
        };
        let layered = (2.0 * value(x, y) + value(2.0 * x, 2.0 * y)) / 3.0;
        [
            cell(x, y),
            value(x, y),
            layered,
            nearest(f64::hypot, 0),
            nearest(|x, y| x.abs() + y.abs(), 1),
        ]
    });
}

#[test]
fn gradient_noise_is_centred_bounded_and_continuous() {
    let inputs = points::<3>(2000, 30.0);
    let actual = apply!(inputs, |p: Vec3| -> Vec4 {
        let wall = p.with([0], p.x.floor());
        let jump = gradient_noise(wall + Vec3::X * 1e-3) - gradient_noise(wall - Vec3::X * 1e-3);
        vec4(gradient_noise(p), gradient_noise(p.floor()), jump, turbulence(p.x, 3))
    });
    for pixel in actual.chunks(4) {
        assert!(pixel[0].abs() <= 1.0 && pixel[1] == 0.0 && pixel[2].abs() < 2e-3, "{pixel:?}");
        assert!((0.0..=1.0).contains(&pixel[3]), "{pixel:?}");
    }
    let moment = |power| actual.iter().step_by(4).map(|x| x.powi(power)).sum::<f32>() / 2000.0;
    assert!(moment(1).abs() < 0.015 && moment(2).sqrt() > 0.1, "{} {}", moment(1), moment(2));
}

#[test]
fn constants_are_made_with_the_usual_constructors() {
    pixel_program! {
        const HALF: f32 = 0.5;
        const WEIGHTS: Vec3 = Vec3::new(HALF, -2.0, 4.0);
        static PALETTE: [Vec3; 3] = [vec3(1.0, 2.0, 3.0), Vec3::splat(HALF), Vec3::NEG_Y];
        const SHEAR: Mat2 = mat2(Vec2::X, Vec2::from_array([3.0, 1.0]));
        struct Steps;
        impl Steps {
            const BACK: I16Vec2 = i16vec2(-3, 7);
        }

        fn tested(at: f32) -> [f32; 4] {
            const MASK: BVec2 = bvec2(false, true);
            let back = Vec2::select(MASK, 0.0, Steps::BACK.as_vec2());
            [PALETTE[at as usize].dot(WEIGHTS), (SHEAR * vec2(1.0, at)).x, back.x, back.y]
        }
    }
    let expected = [[8.5, 1.0, -3.0, 0.0], [1.25, 4.0, -3.0, 0.0], [2.0, 7.0, -3.0, 0.0]];
    assert_eq!(map_row::<f32, f32>(&tested::program(), &[0.0, 1.0, 2.0]), expected.as_flattened());
}

#[test]
fn vectors_have_the_limits_of_their_elements() {
    assert_eq!(IVec2::MIN.to_array().map(Val::to_host), [Some(i32::MIN); 2]);
    assert_eq!(U8Vec3::MAX.to_array().map(Val::to_host), [Some(255); 3]);
    assert_eq!(DVec2::NEG_INFINITY.to_array().map(Val::to_host), [Some(f64::NEG_INFINITY); 2]);
    assert_eq!(
        (IVec4::NEG_W + IVec4::NEG_ONE).to_array().map(Val::to_host),
        [-1, -1, -1, -2].map(Some)
    );
}

#[test]
fn vectors_are_made_from_tuples_and_shortened_at_an_index() {
    let shortened = apply!([[2.0f32], [0.0]], |x: f32| -> Vec3 {
        let pair = [Vec4::from((Vec3::from((x, 1.0, -x)), 9.0)), Vec4::from((5.0, x, 6.0, 7.0))];
        pair[x as usize / 2].truncate()
    });
    assert_eq!(shortened, [5.0, 2.0, 6.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_host_number_is_the_start_of_a_blend_or_the_edge_of_a_step() {
    let shaped = apply!([[0.25f32], [0.75]], |x: f32| -> Vec3 {
        let low = 4.0;
        vec3(1.0.lerp(3.0, x), low.lerp(x, 0.5), 0.5.step(x))
    });
    assert_eq!(shaped, [1.5, 2.125, 0.0, 2.5, 2.375, 1.0]);
}

//! Matrices and quaternions, against plain Rust.

use shpix::prelude::*;

use crate::harness::*;
use crate::library::{apply, assert_close, points};

#[test]
fn products_take_columns_in_order() {
    let inputs = points::<6>(50, 2.0);
    let actual = apply!(inputs, |m: Matrix<f32, 2, 3>| -> [Vec2; 5] {
        let mut square = m * m.transpose();
        if m[(1, 0)] > 0.0 {
            square *= 2.0;
            square.y_axis.x = 7.0;
        }
        let rest = 3.0 * Mat2::IDENTITY - m.resize::<2, 2>();
        [m * vec3(1.0, 10.0, 100.0), square.x_axis, square.col(1), m.row(1).yz(), rest.diagonal()]
    });
    assert_close(&inputs, &actual, 1e-5, |[a, d, b, e, c, f]| {
        let (scale, mixed) = (if d > 0.0 { 2.0 } else { 1.0 }, a * d + b * e + c * f);
        [
            [a + 10.0 * b + 100.0 * c, d + 10.0 * e + 100.0 * f],
            [(a * a + b * b + c * c) * scale, mixed * scale],
            [if d > 0.0 { 7.0 } else { mixed }, (d * d + e * e + f * f) * scale],
            [e, f],
            [3.0 - a, 3.0 - e],
        ]
        .concat()
    });
}

#[test]
fn determinants_and_inverses_match_elimination() {
    let inputs = points::<25>(30, 1.0);
    let actual = apply!(inputs, |m: Matrix<f32, 5, 5>| -> [[f32; 5]; 6] {
        let m = m + Matrix::<f32, 5, 5>::IDENTITY * 4.0;
        let [a, b, c, d, e] = (m.inverse() * m).to_cols_array_2d();
        [a, b, c, d, e, [m.determinant(); 5]]
    });
    assert_close(&inputs, &actual, 2e-6, |mut m| {
        (0..5).for_each(|at| m[at * 6] += 4.0);
        for pivot in 0..5 {
            for row in pivot + 1..5 {
                let factor = m[row * 5 + pivot] / m[pivot * 6];
                (0..5).for_each(|at| m[row * 5 + at] -= factor * m[pivot * 5 + at]);
            }
        }
        (0..25).map(|at| f64::from(at % 6 == 0)).chain([m.iter().step_by(6).product(); 5])
    });
}

/// Rodrigues' rotation formula.
fn rotated(v: [f64; 3], axis: [f64; 3], angle: f64) -> [f64; 3] {
    let k = axis.map(|part| part / axis[0].hypot(axis[1]).hypot(axis[2]));
    let along: f64 = (0..3).map(|at| k[at] * v[at]).sum();
    std::array::from_fn(|at| {
        let across = k[(at + 1) % 3] * v[(at + 2) % 3] - k[(at + 2) % 3] * v[(at + 1) % 3];
        v[at] * angle.cos() + across * angle.sin() + k[at] * along * (1.0 - angle.cos())
    })
}

#[test]
fn rotations_match_rodrigues() {
    let inputs = points::<4>(200, 3.1);
    let actual = apply!(inputs, |p: Vec4| -> [Vec3; 12] {
        let (axis, v) = (p.xyz().normalize(), vec3(0.25, -0.5, 1.0));
        let q = Quat::from_axis_angle(axis, p.w);
        let (found_axis, found_angle) = q.to_axis_angle();
        let placed = Mat4::from_scale_rotation_translation(vec3(4.0, 2.0, 1.0), q, Vec3::X);
        let turns =
            Mat3::from_rotation_x(p.x) * Mat3::from_rotation_y(p.y) * Mat3::from_rotation_z(p.z);
        [
            q * v,
            Mat3::from_quat(q) * v,
            Quat::from_mat3(&Mat3::from_axis_angle(axis, p.w)) * v,
            Quat::from_scaled_axis(found_axis * found_angle) * v,
            q.inverse() * v,
            Quat::IDENTITY.slerp(if p.x > 0.0 { -q } else { q }, 0.25) * v,
            placed.transform_point3(v) - Vec3::X,
            turns * v,
            Quat::from_rotation_x(p.x)
                * Quat::from_rotation_y(p.y)
                * Quat::from_rotation_z(p.z)
                * v,
            Quat::from_rotation_arc(v, axis) * v.normalize(),
            Quat::from_rotation_arc(axis, -axis) * -axis,
            axis.any_orthonormal_pair().0.cross(axis.any_orthonormal_pair().1),
        ]
    });
    assert_close(&inputs, &actual, 3e-6, |[x, y, z, angle]| {
        let (v, axis) = ([0.25, -0.5, 1.0], [x, y, z]);
        let turned = rotated(rotated(v, [0.0, 0.0, 1.0], z), [0.0, 1.0, 0.0], y);
        [
            [angle, angle, angle, angle, -angle, angle / 4.0]
                .map(|by| rotated(v, axis, by))
                .concat(),
            rotated([1.0, -1.0, 1.0], axis, angle).to_vec(),
            rotated(turned, [1.0, 0.0, 0.0], x).repeat(2),
            axis.map(|part| part / x.hypot(y).hypot(z)).repeat(3),
        ]
        .concat()
    });
}

#[test]
fn transforms_move_points_as_documented() {
    let inputs = points::<3>(50, 1.0);
    let actual = apply!(inputs, |p: Vec3| -> [Vec3; 3] {
        let view = Mat4::look_at_rh(vec3(5.0, 0.0, 0.0), Vec3::ZERO, Vec3::Y);
        let lens = Mat4::perspective_rh(std::f32::consts::FRAC_PI_2, 2.0, 1.0, 9.0);
        let flat = Mat3::from_scale_angle_translation(vec2(2.0, 3.0), p.z, vec2(1.0, 0.0));
        let moved = Mat4::from_translation(Vec3::Y) * Mat4::from_scale(Vec3::splat(2.0));
        [
            (lens * view).project_point3(p),
            flat.project_point2(p.xy()).extend(0.0),
            moved.transform_point3(p),
        ]
    });
    assert_close(&inputs, &actual, 2e-6, |[x, y, z]| {
        let (depth, (sin, cos)) = (5.0 - x, z.sin_cos());
        [
            [-z / depth / 2.0, y / depth, 9.0 / 8.0 * (1.0 - 1.0 / depth)],
            [2.0 * x * cos - 3.0 * y * sin + 1.0, 2.0 * x * sin + 3.0 * y * cos, 0.0],
            [2.0 * x, 2.0 * y + 1.0, 2.0 * z],
        ]
        .concat()
    });
}

#[test]
fn matrices_and_quaternions_are_uniforms() {
    pixel_program! {
        fn placed(p: Vec2, #[uniform] m: Mat2, #[uniform] q: Quat) -> Vec3 {
            q * (m * p).extend(0.0)
        }
    }
    let bindings = [
        ("p", Given::Image(Image::new(&[1f32, 10.0], 1, 1, 2))),
        ("m", Given::Floats(&[1.0, 2.0, 3.0, 4.0])),
        ("q", Given::Floats(&[1.0, 0.0, 0.0, 0.0])),
    ];
    let result =
        Everywhere::new(&placed::program()).run(&bindings, &Picture::<f32>::noise(1, 1, 3, 1));
    assert_eq!(result.packed(), [31.0, -42.0, 0.0]);

    let (kernel, mut out) = (Device::cpu().load(&placed::program()).unwrap(), [0f32; 3]);
    let call = kernel.bind("p", Image::new(&[1f32, 10.0], 1, 1, 2)).bind("q", Quat::IDENTITY);
    let call = call.bind("m", mat2(vec2(1.0, 2.0), vec2(3.0, 4.0)));
    call.run(ImageMut::new(&mut out, 1, 1, 3)).unwrap();
    assert_eq!(out, [31.0, 42.0, 0.0]);
}

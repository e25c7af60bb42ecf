//! A second set of workloads, which shows how the compiler does on other kinds of program.

use shpix::prelude::*;

use crate::programs::{box_sum, gradient};

pub const LUT_SIDE: usize = 33;
const MIXER: u32 = 0x2c1b_3c6d;

pixel_program! {
    pub fn demosaic(mosaic: Texture<f32>) -> Vec3 {
        let pair = |dx: i32, dy: i32| mosaic.offset(-dx, -dy) + mosaic.offset(dx, dy);
        let (own, corners) = (mosaic.offset(0, 0), pair(1, 1) + pair(1, -1));
        let (near, far) = (vec2(pair(1, 0), pair(0, 1)), vec2(pair(2, 0), pair(0, 2)));
        let green = (4.0 * own + 2.0 * near.element_sum() - far.element_sum()) / 8.0;
        let in_line = (10.0 * own + 8.0 * near - 2.0 * (corners + far) + far.yx()) / 16.0;
        let opposite = (12.0 * own + 4.0 * corners - 3.0 * far.element_sum()) / 16.0;
        match (coord().x % 2, coord().y % 2) {
            (0, 0) => vec3(own, green, opposite),
            (1, 0) => vec3(in_line.x, own, in_line.y),
            (0, 1) => vec3(in_line.y, own, in_line.x),
            _ => vec3(opposite, green, own),
        }
    }

    pub fn canny(image: Texture<f32>) -> f32 {
        let strength = stage(|| gradient(image).abs().element_sum());
        let (g, m) = (gradient(image), strength.offset(0, 0));
        let peak = |dx: i32, dy: i32| m > strength.offset(-dx, -dy) && m >= strength.offset(dx, dy);
        let kept = if 12.0 * g.y.abs() < 5.0 * g.x.abs() {
            peak(1, 0)
        } else if 12.0 * g.x.abs() < 5.0 * g.y.abs() {
            peak(0, 1)
        } else if (g.x < 0.0) == (g.y < 0.0) {
            peak(1, 1)
        } else {
            peak(-1, 1)
        };
        if kept { m } else { 0.0 }
    }

    pub fn chroma_key(front: Vec3, back: Vec3) -> Vec3 {
        let luma = front.dot(vec3(0.299, 0.587, 0.114));
        let chroma = (front.zx() - luma) * vec2(0.564, 0.713);
        let alpha = chroma.distance(vec2(-10.0, -15.0)).smoothstep(12.0, 32.0);
        back.lerp(front.with_y(front.y.min((front.x + front.z) / 2.0)), alpha)
    }

    pub fn deband(image: Texture<i32>) -> i32 {
        let mixed = (coord().x as u32 + coord().y as u32 * 65537) * MIXER;
        let mixed = (mixed ^ (mixed >> 15)) * MIXER;
        let (dx, dy) = ((mixed >> 28) as i32, ((mixed >> 24) & 15) as i32);
        let pair = |dx: i32, dy: i32| image.offset(dx, dy) + image.offset(-dx, -dy);
        let (own, mean) = (image.offset(0, 0), (pair(dx, dy) + pair(-dy, dx) + 2) >> 2);
        if (mean - own).abs() < 1024 { mean } else { own }
    }

    pub fn lens(image: Texture<Vec3>) -> Vec3 {
        let size = size().as_vec2();
        let corner = (size - 1.0) / 2.0;
        let d = coord().as_vec2() - corner;
        let r2 = d.length_squared() / corner.length_squared();
        image.sample(d * (1.0 + r2 * (-0.18 + 0.05 * r2)) / size + 0.5)
    }

    pub fn lut3d(rgb: Vec3, table: Texture3D<Vec3>) -> Vec3 {
        table.lookup(rgb)
    }

    pub fn kuwahara(image: Texture<f32>) -> f32 {
        let moments = stage(|| vec2(image.offset(0, 0), image.offset(0, 0) * image.offset(0, 0)));
        let squares = stage(|| {
            let [sum, of_squares] = box_sum(moments, 1).to_array();
            vec2(9.0 * of_squares - sum * sum, sum / 9.0)
        });
        let corners = [(-1, -1), (1, -1), (-1, 1), (1, 1)].map(|(dx, dy)| squares.offset(dx, dy));
        corners[corners.map(|square| square.x).argmin()].y
    }

    fn fold_square(image: Texture<u8>, pick: impl Fn(u8, u8) -> u8) -> Texture<u8> {
        let columns = stage(|| (-5..=5).map(|i| image.offset(0, i)).reduce(&pick).unwrap());
        stage(|| (-5..=5).map(|i| columns.offset(i, 0)).reduce(&pick).unwrap())
    }

    pub fn top_hat(image: Texture<u8>) -> u8 {
        let eroded = fold_square(image, |a, b| a.min(b));
        image.offset(0, 0) - fold_square(eroded, |a, b| a.max(b)).offset(0, 0)
    }

    /// The cubic at twice the scale, for output `at` along one axis.
    fn enlarge(at: i32, read: impl Fn(i32) -> f32) -> f32 {
        let taps = vec4(-9.0, 67.0, 225.0, -27.0) / 256.0;
        let samples = Vec4::from_array([0, 1, 2, 3].map(|i| read((at + 1) / 2 - 2 + i)));
        samples.dot(if at % 2 == 0 { taps } else { taps.wzyx() })
    }

    pub fn upscale(image: Texture<f32>) -> f32 {
        let wide = stage_sized(ivec2(size().x, image.size().y), || enlarge(coord().x, |x| image.fetch(coord().with_x(x))));
        enlarge(coord().y, |y| wide.fetch(coord().with_y(y)))
    }

    pub fn stereo(left: Texture<f32>, right: Texture<f32>) -> u8 {
        let cost = |d: i32| box_sum(stage(|| (left.offset(0, 0) - right.offset(-d, 0)).abs()), 2);
        std::array::from_fn::<_, 16, _>(|d| cost(d as i32)).argmin() as u8
    }
}

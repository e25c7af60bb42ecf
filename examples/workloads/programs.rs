//! The workloads, each a plain statement of its definition.

use shpix::prelude::*;

use crate::arrays::Samples::{U8, U16};
use crate::arrays::Storage::{Raw, Scaled};
use crate::arrays::{Array, Storage};

pub struct Workload {
    pub program: Program,
    pub storage: Storage,
    pub output: Array,
    /// The error that the benchmark allows, in the program's units.
    pub tolerance: f64,
}

pub fn find(name: &str, width: usize, height: usize) -> Result<Workload, String> {
    let bytes = |channels| {
        Array::zeros(U8, &[height, width, channels][..if channels == 1 { 2 } else { 3 }])
    };
    let (program, storage, output, tolerance) = match name {
        "over" => (over::program(), Scaled, bytes(4), 1.0 / 255.0),
        "yuv_to_rgb" => (yuv_to_rgb::program(), Raw, bytes(3), 1.0),
        "box3" => (box3::program(), Raw, Array::zeros(U16, &[height, width]), 1.0),
        "sobel" => (sobel::program(), Raw, bytes(1), 1.0),
        "rotate" => (rotate::program(17.0), Raw, bytes(4), 1.0),
        "mandelbrot" => (mandelbrot::program(), Raw, bytes(1), 0.0),
        _ => return Err(format!("there is no workload `{name}`")),
    };
    Ok(Workload { program, storage, output, tolerance })
}

pixel_program! {
    fn over(top: Vec4, bottom: Vec4) -> Vec4 {
        let lower = bottom.w * (1.0 - top.w);
        let alpha = top.w + lower;
        let color = (top.xyz() * top.w + bottom.xyz() * lower) / alpha;
        if alpha > 0.0 { color.extend(alpha) } else { Vec4::ZERO }
    }

    fn yuv_to_rgb(luma: f32, cb: Texture<f32>, cr: Texture<f32>) -> Vec3 {
        let l = 1.164 * (luma - 16.0).max(0.0);
        let u = cb.fetch(coord() / 2) - 128.0;
        let v = cr.fetch(coord() / 2) - 128.0;
        vec3(l + 1.596 * v, l - 0.391 * u - 0.813 * v, l + 2.018 * u)
    }

    fn box3(image: Texture<f32>) -> f32 {
        let row = |dy| image.offset(-1, dy) + image.offset(0, dy) + image.offset(1, dy);
        (row(-1) + row(0) + row(1)) / 9.0
    }

    fn gradient(image: Texture<f32>) -> Vec2 {
        let across = |dy| image.offset(1, dy) - image.offset(-1, dy);
        let down = |dx| image.offset(dx, 1) - image.offset(dx, -1);
        vec2(across(-1) + 2.0 * across(0) + across(1), down(-1) + 2.0 * down(0) + down(1))
    }

    fn sobel(image: Texture<f32>) -> f32 {
        gradient(image).length()
    }

    fn rotate(image: Texture<Vec4>, #[host] degrees: f32) -> Vec4 {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let size = size().as_vec2();
        let d = coord().as_vec2() + 0.5 - size * 0.5;
        image.sample(vec2(d.x * cos + d.y * sin, d.y * cos - d.x * sin) * size.recip() + 0.5)
    }

    fn mandelbrot() -> u8 {
        let size = size().as_vec2();
        let c = vec2(-0.7, 0.1) + (coord().as_vec2() + 0.5 - size / 2.0) * (3.2 / size.x);
        let mut z = Vec2::ZERO;
        let mut n = 0u8;
        while n < 255 && z.length_squared() <= 4.0 {
            z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
            n += 1;
        }
        n
    }
}

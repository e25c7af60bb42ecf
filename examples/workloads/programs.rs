//! The workloads, each a plain statement of its definition.

use std::f32::consts::PI;

use shpix::prelude::*;

use crate::arrays::Samples::{F32, U8, U16};
use crate::arrays::Storage::{Planar, Raw, Scaled};
use crate::arrays::{Array, Storage};
use crate::further;

pub struct Workload {
    pub program: Program,
    pub storage: Storage,
    pub output: Array,
    /// The error that the benchmark allows, in the program's units.
    pub tolerance: f64,
}

impl Workload {
    /// Random inputs, for a picture of this size.
    pub fn noise(&self, width: usize, height: usize) -> shpix::Result<Vec<Array>> {
        let graph = self.program.graph()?;
        let input = |port: &shpix::graph::Port| {
            let [width, height] = match port.name.as_str() {
                "cb" | "cr" => [width.div_ceil(2), height.div_ceil(2)],
                "table" => [further::LUT_SIDE, further::LUT_SIDE.pow(2)],
                _ => [width, height],
            };
            self.output.noise_like([width, height, graph.port_type(port).len], self.storage)
        };
        Ok(graph.inputs.iter().map(input).collect())
    }
}

/// Starts a run with `images` as the inputs, in order.
pub fn bind_all<'a>(
    kernel: &'a Kernel,
    images: impl Iterator<Item = Image<'a>>,
) -> shpix::Result<shpix::Call<'a>> {
    let ports = kernel.program().graph()?.inputs.iter();
    Ok(ports.zip(images).fold(kernel.call(), |call, (port, image)| call.bind(&port.name, image)))
}

pub fn find(name: &str, width: usize, height: usize) -> Result<Workload, String> {
    let bytes = |channels| {
        Array::zeros(U8, &[height, width, channels][..if channels == 1 { 2 } else { 3 }])
    };
    let words = |shape: &[usize]| Array::zeros(U16, shape);
    let floats = |shape: &[usize]| Array::zeros(F32, shape);
    let (program, storage, output, tolerance) = match name {
        "grade" => (grade::program(), Scaled, bytes(3), 1.0 / 255.0),
        "pq_tonemap" => (pq_tonemap::program(), Planar, floats(&[3, height, width]), 1e-3),
        "median5" => (median5::program(), Raw, bytes(1), 0.0),
        "gauss" => (separable::program(&gaussian_taps(2.0, 6)), Raw, bytes(1), 1.0),
        "bilateral" => (bilateral::program(2.0, 25.0), Raw, bytes(1), 1.0),
        "unsharp" => (unsharp::program(), Raw, floats(&[height, width, 3]), 1e-4),
        "harris" => (harris::program(), Raw, floats(&[height, width]), 1e-7),
        "guided" => (guided::program(), Raw, floats(&[height, width]), 1e-4),
        "downscale" => {
            (downscale::program(), Raw, Array::zeros(U8, &[height * 3 / 8, width * 3 / 8, 3]), 1.0)
        }
        "raymarch" => (raymarch::program(), Scaled, bytes(3), 1.0 / 255.0),
        "over" => (over::program(), Raw, bytes(4), 1.0),
        "yuv_to_rgb" => (yuv_to_rgb::program(), Raw, bytes(3), 1.0),
        "box3" => (box3::program(), Raw, words(&[height, width]), 1.0),
        "sobel" => (sobel::program(), Raw, bytes(1), 1.0),
        "rotate" => (rotate::program(17.0), Raw, bytes(4), 1.0),
        "mandelbrot" => (mandelbrot::program(), Raw, bytes(1), 0.0),
        "equalize" => (equalize::program(), Raw, bytes(1), 1.0),
        "demosaic" => (further::demosaic::program(), Raw, words(&[height, width, 3]), 1.0),
        "canny" => (further::canny::program(), Raw, bytes(1), 0.0),
        "chroma_key" => (further::chroma_key::program(), Raw, bytes(3), 1.0),
        "deband" => (further::deband::program(), Raw, words(&[height, width]), 0.0),
        "lens" => (further::lens::program(), Raw, bytes(3), 1.0),
        "lut3d" => (further::lut3d::program(), Scaled, words(&[height, width, 3]), 1.0 / 65535.0),
        "kuwahara" => (further::kuwahara::program(), Raw, bytes(1), 1.0),
        "top_hat" => (further::top_hat::program(), Raw, bytes(1), 0.0),
        "upscale" => {
            (further::upscale::program(), Raw, Array::zeros(U8, &[2 * height, 2 * width]), 1.0)
        }
        "stereo" => (further::stereo::program(), Raw, bytes(1), 0.0),
        _ => return Err(format!("there is no workload `{name}`")),
    };
    Ok(Workload { program, storage, output, tolerance })
}

fn gaussian_taps(sigma: f64, radius: i32) -> Vec<f32> {
    let taps = (-radius..=radius).map(|i| (-f64::from(i * i) / (2.0 * sigma * sigma)).exp());
    taps.clone().map(|tap| (tap / taps.clone().sum::<f64>()) as f32).collect()
}

/// The offsets of a square, row by row.
fn square(radius: i32) -> impl Iterator<Item = (i32, i32)> {
    (-radius..=radius).flat_map(move |dy| (-radius..=radius).map(move |dx| (dx, dy)))
}

pixel_program! {
    fn grade(rgb: Vec3) -> Vec3 {
        let linear = srgb_to_linear(rgb);
        let rows = [vec3(1.20, -0.15, -0.05), vec3(-0.08, 1.14, -0.06), vec3(-0.02, -0.13, 1.15)];
        let v = (Vec3::from_array(rows.map(|row| row.dot(linear))) * 1.25).max(0.0);
        linear_to_srgb((v * (2.51 * v + 0.03) / (v * (2.43 * v + 0.59) + 0.14)).min(1.0))
    }

    fn pq_tonemap(signal: Vec3) -> Vec3 {
        let p = signal.clamp(0.0, 1.0).powf(32.0 / 2523.0);
        let ratio = (p - 3424.0 / 4096.0).max(0.0) / (2413.0 / 128.0 - 2392.0 / 128.0 * p);
        let linear = 10000.0 / 203.0 * ratio.powf(16384.0 / 2610.0);
        (linear / (1.0 + linear.dot(vec3(0.2627, 0.6780, 0.0593)))).min(1.0).powf(1.0 / 2.4)
    }

    fn median5(image: Texture<u8>) -> u8 {
        median(&square(2).map(|(dx, dy)| image.offset(dx, dy)).collect::<Vec<_>>())
    }

    fn separable(image: Texture<f32>, #[host] taps: &[f32]) -> f32 {
        let radius = taps.len() as i32 / 2;
        let taps = || (-radius..=radius).zip(taps);
        let columns = stage(|| taps().map(|(i, tap)| image.offset(0, i) * tap).sum::<f32>());
        taps().map(|(i, tap)| columns.offset(i, 0) * tap).sum()
    }

    fn bilateral(image: Texture<f32>, #[host] sigma_space: f32, #[host] sigma_range: f32) -> f32 {
        let (mut total, mut weights) = (0.0, 0.0);
        for (dx, dy) in square(3).filter(|(dx, dy)| dx * dx + dy * dy <= 9) {
            let space = (dx * dx + dy * dy) as f32 / (2.0 * sigma_space * sigma_space);
            let step = image.offset(dx, dy) - image.offset(0, 0);
            let weight = (-space - step * step * (0.5 / (sigma_range * sigma_range))).exp();
            total += weight * image.offset(dx, dy);
            weights += weight;
        }
        total / weights
    }

    fn unsharp(rgb: Texture<Vec3>) -> Vec3 {
        let luma = stage(|| rgb.offset(0, 0).dot(vec3(0.299, 0.587, 0.114)));
        let y = luma.offset(0, 0);
        rgb.offset(0, 0) * (1.0 + (y - separable(luma, &gaussian_taps(1.5, 3))) / (y + 0.01))
    }

    pub fn box_sum<V: Real>(image: Texture<V>, #[host] radius: i32) -> V {
        let along = |image: Texture<V>, [x, y]: [_; 2]| {
            (-radius..=radius).map(|i| image.offset(i * x, i * y)).reduce(|a, b| a + b).unwrap()
        };
        along(stage(|| along(image, [0, 1])), [1, 0])
    }

    fn harris(image: Texture<f32>) -> f32 {
        let products = stage(|| {
            let g = gradient(image) / 12.0;
            vec3(g.x * g.x, g.x * g.y, g.y * g.y)
        });
        let [xx, xy, yy] = box_sum(products, 1).to_array();
        xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)
    }

    fn guided(image: Texture<f32>) -> f32 {
        let moments = stage(|| vec2(image.offset(0, 0), image.offset(0, 0) * image.offset(0, 0)));
        let line = stage(|| {
            let [mean, mean_square] = (box_sum(moments, 4) / 81.0).to_array();
            let variance = mean_square - mean * mean;
            let a = variance / (variance + 0.01);
            vec2(a, mean * (1.0 - a))
        });
        let [a, b] = box_sum(line, 4).to_array();
        (a * image.offset(0, 0) + b) / 81.0
    }

    /// Lanczos-3 at 3/8 scale, for output `at` along one axis.
    fn shrink(at: i32, read: impl Fn(i32) -> Vec3) -> Vec3 {
        let sinc = |t: f32| if t == 0.0 { 1.0 } else { (t * PI).sin() / (t * PI) };
        let centre = (at as f32 + 0.5) * 8.0 / 3.0 - 0.5;
        let first = centre.floor() as i32 - 7;
        let (mut total, mut weights) = (Vec3::ZERO, 0.0);
        for i in 0..16 {
            let t = ((first + i) as f32 - centre) * 3.0 / 8.0;
            let weight = sinc(t) * sinc(t / 3.0);
            total += read(first + i) * weight;
            weights += weight;
        }
        total / weights
    }

    fn downscale(rgb: Texture<Vec3>) -> Vec3 {
        let rows = stage_sized(ivec2(rgb.size().x, size().y), || shrink(coord().y, |y| rgb.fetch(coord().with_y(y))));
        shrink(coord().x, |x| rows.fetch(coord().with_x(x)))
    }

    fn scene(p: Vec3) -> f32 {
        let sphere = p.distance(vec3(0.0, 1.0, 0.0)) - 1.0;
        let cube = ((p - vec3(-2.3, 0.7, 0.3)).abs() - 0.6).max(0.0).length() - 0.1;
        let torus = vec2(p.xz().distance(vec2(2.2, -0.3)) - 0.8, p.y - 0.3).length() - 0.3;
        p.y.min(sphere).min(cube.min(torus))
    }

    fn raymarch() -> Vec3 {
        let size = size().as_vec2();
        let screen = (coord().as_vec2() + 0.5 - size / 2.0) / size.y;
        let (eye, ray) = (vec3(0.0, 1.5, -5.0), vec3(screen.x, -screen.y - 0.15, 1.0).normalize());
        let mut t = 0.0;
        for _ in 0..64 {
            let distance = scene(eye + ray * t);
            if distance < 1e-3 {
                break;
            }
            t += distance;
            if t > 20.0 {
                return vec3(0.4, 0.6, 0.8);
            }
        }
        let slope = |axis: Vec3| scene(eye + ray * t + axis * 0.01) - scene(eye + ray * t - axis * 0.01);
        let normal = vec3(slope(Vec3::X), slope(Vec3::Y), slope(Vec3::Z)).normalize();
        vec3(0.9, 0.7, 0.5) * (0.15 + 0.85 * normal.dot(vec3(0.48, 0.8, -0.36)).max(0.0))
    }

    fn over(top: Vec4, bottom: Vec4) -> Vec4 {
        let upper = top.w / 255.0;
        let lower = bottom.w / 255.0 * (1.0 - upper);
        let alpha = upper + lower;
        let scale = if alpha > 0.0 { alpha.recip() } else { 0.0 };
        ((top.xyz() * upper + bottom.xyz() * lower) * scale).extend(255.0 * alpha)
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

    pub fn gradient(image: Texture<f32>) -> Vec2 {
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

    fn equalize(image: Texture<u8>) -> u8 {
        let cdf = prefix_sum(histogram(image, 256));
        let base = reduce(cdf.as_2d(), |a, b| if a == 0 || (b != 0 && b < a) { b } else { a }) as f32;
        let range = (cdf.fetch(255) as f32 - base).max(1.0);
        let curve = stage_1d(256, |value| (255.0 * (cdf.fetch(value) as f32 - base) / range).round() as u8);
        curve.fetch(image.offset(0, 0) as i32)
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

//! Draws part of the Mandelbrot set: `fractal OUT`.

use std::time::Instant;

use shpix::prelude::*;

pixel_program! {
    pub fn escape_time(#[uniform] center: Vec2, #[uniform] scale: f32) -> u8 {
        let c = center + (uv() - 0.5) * scale;
        let mut z = Vec2::ZERO;
        let mut n = 0u8;
        while n < 255 && z.length_squared() <= 4.0 {
            z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
            n += 1;
        }
        n
    }

    pub fn palette(n: u8) -> Vec3 {
        if n == 255 {
            return Vec3::ZERO;
        }
        let t = (n as f32 / 255.0).sqrt();
        vec3(2.6 * t * t, 1.5 * t * t + 0.2 * t, 3.2 * t * (1.0 - t) * (1.0 - t))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = std::env::args_os().nth(1).ok_or("usage: fractal OUT")?;
    let mut picture = image::RgbImage::new(1024, 1024);

    let kernel = Device::cpu().load(&(escape_time::program() >> palette::program()))?;
    let mut run = || {
        let start = Instant::now();
        kernel
            .bind("center", [-0.7453, 0.1127])
            .bind("scale", 0.012)
            .run(&mut picture)
            .map(|()| start.elapsed())
    };
    let (first, again) = (run()?, run()?);

    picture.save(&output)?;
    println!("{}: {again:.2?} a run, {first:.2?} with compiling", output.display());
    Ok(())
}

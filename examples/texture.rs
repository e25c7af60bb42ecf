//! Draws four procedural materials side by side: `texture OUT`.

use std::f32::consts::TAU;

use shpix::prelude::*;

pixel_program! {
    fn marble(point: Vec2) -> Vec3 {
        let phase = (point.x + point.y) * 4.0 + 9.0 * turbulence(point * 2.5, 6);
        let vein = phase.sin().abs().powf(0.35);
        vec3(0.12, 0.16, 0.2).lerp(vec3(0.94, 0.93, 0.9), vein)
    }

    fn wood(point: Vec2) -> Vec3 {
        let radius = ((point - 0.5) * vec2(1.0, 0.2)).length() + 0.05 * fbm(point * 3.0, 3, gradient_noise);
        let ring = (0.5 + 0.5 * (radius * 14.0 * TAU).sin()).powf(3.0);
        let grain = value_noise(point * vec2(220.0, 6.0));
        vec3(0.78, 0.55, 0.3).lerp(vec3(0.45, 0.26, 0.11), ring) * (0.88 + 0.16 * grain)
    }

    fn cobbles(point: Vec2) -> Vec3 {
        let nearest = worley_distances::<2, _>(point * 6.0, Vec2::length);
        let height = (nearest.y - nearest.x).smoothstep(0.02, 0.25);
        let stone = vec3(0.58, 0.56, 0.52) + 0.25 * fbm(point * 30.0, 4, gradient_noise);
        vec3(0.1, 0.14, 0.07).lerp(stone, height)
    }

    fn bricks(point: Vec2) -> Vec3 {
        let mut wall = point * vec2(4.0, 10.0);
        if wall.y as i32 % 2 == 1 {
            wall.x += 0.5;
        }
        let (inside, roughness) = (wall.fract(), 0.15 * gradient_noise(point * 90.0));
        if inside.x < 0.05 || inside.y < 0.12 {
            return Vec3::splat(0.75 + roughness);
        }
        vec3(0.62, 0.25, 0.16) * (0.75 + 0.45 * cell_noise(wall) + roughness)
    }

    fn materials() -> Vec3 {
        let tiled = uv() * 2.0;
        let point = tiled.fract();
        match tiled.as_ivec2().to_array() {
            [0, 0] => marble(point),
            [_, 0] => wood(point),
            [0, _] => cobbles(point),
            _ => bricks(point),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = std::env::args_os().nth(1).ok_or("usage: texture OUT")?;
    let mut out = image::RgbImage::new(768, 768);
    Device::cpu().load(&materials::program())?.call().run(&mut out)?;
    Ok(out.save(output)?)
}

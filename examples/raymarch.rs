//! Marches rays through a distance field, with soft shadows and reflections: `raymarch OUT`.

use shpix::prelude::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    struct Ray {
        origin: Vec3,
        direction: Vec3,
    }

    impl Ray {
        fn at(&self, distance: f32) -> Vec3 {
            self.origin + self.direction * distance
        }
    }

    #[derive(Clone, Copy, Pixel)]
    struct Surface {
        distance: f32,
        material: i32,
    }

    const FLOOR: i32 = 0;
    const BALL: i32 = 1;
    const RING: i32 = 2;
    const FAR: f32 = 40.0;

    /// The surface that is nearest to `point`.
    fn scene(point: Vec3) -> Surface {
        let ball = point.distance(vec3(-1.1, 1.0, 0.3)) - 1.0;
        let local = point - vec3(1.2, 0.3, -0.5);
        let ring = vec2(local.xz().length() - 0.8, local.y).length() - 0.3;

        let mut nearest = Surface { distance: point.y, material: FLOOR };
        for (distance, material) in [(ball, BALL), (ring, RING)] {
            if distance < nearest.distance {
                nearest = Surface { distance, material };
            }
        }
        nearest
    }

    /// How far `ray` goes before it meets a surface, or more than `FAR`.
    fn march(ray: Ray) -> f32 {
        let mut travelled = 0.02;
        for _ in 0..200 {
            let gap = scene(ray.at(travelled)).distance;
            if gap < 0.0005 * travelled || travelled > FAR {
                break;
            }
            travelled += gap;
        }
        travelled
    }

    fn normal(point: Vec3) -> Vec3 {
        let slope = |axis: Vec3| scene(point + axis * 0.001).distance - scene(point - axis * 0.001).distance;
        vec3(slope(Vec3::X), slope(Vec3::Y), slope(Vec3::Z)).normalize()
    }

    /// From 0 in full shadow to 1, by how closely `ray` passes anything.
    fn visibility(ray: Ray) -> f32 {
        let (mut light, mut travelled) = (1.0, 0.05);
        while travelled < 8.0 {
            let gap = scene(ray.at(travelled)).distance;
            if gap < 0.001 {
                return 0.0;
            }
            light = light.min(12.0 * gap / travelled);
            travelled += gap.min(0.2);
        }
        light
    }

    fn sky(direction: Vec3) -> Vec3 {
        vec3(0.7, 0.8, 0.9).lerp(vec3(0.15, 0.35, 0.8), direction.y.max(0.0).sqrt())
    }

    fn picture(#[uniform] eye: Vec3, #[host] bounces: i32) -> Vec3 {
        let screen = (uv() - 0.5) * size().as_vec2() / size().y as f32;
        let forward = (vec3(0.0, 0.6, 0.0) - eye).normalize();
        let right = Vec3::Y.cross(forward).normalize();
        let direction = forward * 1.3 + right * screen.x + right.cross(forward) * screen.y;
        let mut ray = Ray { origin: eye, direction: direction.normalize() };

        let sun = vec3(0.6, 0.7, -0.4).normalize();
        let (mut color, mut share) = (Vec3::ZERO, 1.0);
        for _ in 0..=bounces {
            let distance = march(ray);
            if distance > FAR {
                color += sky(ray.direction) * share;
                break;
            }
            let point = ray.at(distance);
            let (albedo, mirror) = match scene(point).material {
                FLOOR if point.xz().floor().element_sum() as i32 % 2 == 0 => (Vec3::splat(0.1), 0.1),
                FLOOR => (Vec3::splat(0.6), 0.1),
                BALL => (vec3(0.8, 0.1, 0.05), 0.35),
                RING => (vec3(0.9, 0.6, 0.1), 0.15),
                _ => unreachable!(),
            };
            let up = normal(point);
            let direct = up.dot(sun).max(0.0) * visibility(Ray { origin: point, direction: sun });
            let haze = 1.0 - (-0.003 * distance * distance).exp();
            let lit = (albedo * (direct + 0.3 * sky(up))).lerp(sky(ray.direction), haze);
            color += lit * share * (1.0 - mirror * (1.0 - haze));
            share *= mirror * (1.0 - haze);
            ray = Ray { origin: point, direction: ray.direction - 2.0 * up.dot(ray.direction) * up };
        }
        color.powf(1.0 / 2.2)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = std::env::args_os().nth(1).ok_or("usage: raymarch OUT")?;
    let mut out = image::RgbImage::new(960, 540);
    let kernel = Device::cpu().load(&picture::program(2))?;
    kernel.bind("eye", [0.5, 2.2, -5.0]).run(&mut out)?;
    Ok(out.save(output)?)
}

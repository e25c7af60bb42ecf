//! Compiles a list of filters from the command line into one kernel: `chain IN OUT blur=2 contrast=1.4 invert`.

use std::error::Error;

use shpix::prelude::*;

pixel_program! {
    fn invert(color: Vec3) -> Vec3 {
        1.0 - color
    }

    fn contrast(color: Vec3, #[host] amount: f32) -> Vec3 {
        (color - 0.5) * amount + 0.5
    }

    fn saturation(color: Vec3, #[host] amount: f32) -> Vec3 {
        Vec3::splat(color.dot(vec3(0.2126, 0.7152, 0.0722))).lerp(color, amount)
    }

    fn posterize(color: Vec3, #[host] levels: f32) -> Vec3 {
        (color * (levels - 1.0)).round() / (levels - 1.0)
    }

    fn mean_along(src: Texture<Vec3>, #[host] [dx, dy]: [i32; 2], #[host] radius: i32) -> Vec3 {
        let sum: Vec3 = (-radius..=radius).map(|i| src.offset(i * dx, i * dy)).sum();
        sum / (2 * radius + 1) as f32
    }

    fn blur(src: Texture<Vec3>, #[host] radius: i32) -> Vec3 {
        mean_along(stage(|| mean_along(src, [1, 0], radius)), [0, 1], radius)
    }

    fn source(photo: Vec3) -> Vec3 {
        photo
    }
}

const USAGE: &str =
    "usage: chain IN OUT [invert | blur=RADIUS | contrast=X | saturation=X | posterize=LEVELS]...";

fn filter(step: &str) -> Result<Program, Box<dyn Error>> {
    Ok(match step.split_once('=').unwrap_or((step, "")) {
        ("invert", "") => invert::program(),
        ("blur", radius) => blur::program(radius.parse::<u8>()?.into()),
        ("contrast", amount) => contrast::program(amount.parse()?),
        ("saturation", amount) => saturation::program(amount.parse()?),
        ("posterize", levels) => posterize::program(levels.parse()?),
        _ => return Err(USAGE.into()),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output, steps @ ..] = &arguments[..] else { return Err(USAGE.into()) };

    let mut program = source::program();
    for step in steps {
        program = program >> filter(step).map_err(|error| format!("{step}: {error}"))?;
    }

    let photo = image::open(input)?.into_rgb8();
    let mut out = image::RgbImage::new(photo.width(), photo.height());
    Device::cpu().load(&program)?.bind("photo", &photo).run(&mut out)?;
    Ok(out.save(output)?)
}

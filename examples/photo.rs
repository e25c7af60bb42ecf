//! Blurs a photo, mutes its shadows and darkens its corners: `photo IN OUT`.

use std::time::Instant;

use image::{DynamicImage, ImageDecoder, ImageReader};
use shpix::prelude::*;

pixel_program! {
    /// Rec. 709 luma.
    pub fn luma(color: Vec3) -> f32 {
        color.dot(vec3(0.2126, 0.7152, 0.0722))
    }

    pub fn vignette(color: Vec3, #[uniform] strength: f32) -> Vec3 {
        let d = uv() - 0.5;
        color * (1.0 - strength * d.dot(d))
    }

    pub fn mute_shadows(color: &mut Vec3) {
        let y = luma(*color);
        if y < 0.25 {
            *color = color.lerp(Vec3::splat(y), 0.5);
        }
    }

    fn along(src: Texture<Vec3>, #[host] step: [i32; 2], #[host] taps: &[f32]) -> Vec3 {
        let radius = taps.len() as i32 / 2;
        let mut sum = Vec3::ZERO;
        for (i, &tap) in (-radius..=radius).zip(taps) {
            sum += src.offset(i * step[0], i * step[1]) * tap;
        }
        sum
    }

    pub fn blur(src: Texture<Vec3>, #[host] taps: &[f32]) -> Vec3 {
        let rows = stage(|| along(src, [1, 0], taps));
        along(rows, [0, 1], taps)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = <[_; 3]>::try_from(std::env::args_os().collect::<Vec<_>>())
        .map_err(|_| "usage: photo IN OUT")?;
    let mut decoder = ImageReader::open(&input)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    let photo = photo.into_rgb8();
    let mut out = image::RgbImage::new(photo.width(), photo.height());

    let program =
        blur::program(&[0.25, 0.5, 0.25]) >> mute_shadows::program() >> vignette::program();
    let kernel = Device::cpu().load(&program)?;
    let mut run = || {
        let start = Instant::now();
        kernel.bind("src", &photo).bind("strength", 0.8).run(&mut out).map(|()| start.elapsed())
    };
    let (first, again) = (run()?, run()?);

    out.save(&output)?;
    println!("{}: {again:.2?} a run, {first:.2?} with compiling", output.display());
    Ok(())
}

//! Swirls a picture on the GPU, or on the CPU if there is none: `gpu IN OUT`.

use std::time::Instant;

use shpix::prelude::*;

pixel_program! {
    fn swirl(src: Texture<Vec4>, #[uniform(default = 1.5)] twist: f32) -> Vec4 {
        let d = uv() - 0.5;
        // The tangent of half the angle gives its sine and cosine.
        let t = twist * (1.0 - 4.0 * d.length_squared()).max(0.0);
        let turned = (d * (1.0 - t * t) + d.perp() * 2.0 * t) / (1.0 + t * t);
        src.wrap(Wrap::Mirror).sample(turned + 0.5)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = <[_; 3]>::try_from(std::env::args_os().collect::<Vec<_>>())
        .map_err(|_| "usage: gpu IN OUT")?;
    let picture = image::open(input)?.into_rgba8();
    let mut out = image::RgbaImage::new(picture.width(), picture.height());

    let device = Device::cuda(0).unwrap_or_else(|why| {
        println!("running on the CPU: {why}");
        Device::cpu()
    });
    let kernel = device.load(&swirl::program())?;
    let mut run = || {
        let start = Instant::now();
        kernel.bind("src", &picture).run(&mut out).map(|()| start.elapsed())
    };
    let (first, again) = (run()?, run()?);

    out.save(&output)?;
    println!("{}: {again:.2?} a run, {first:.2?} with compiling, on {device}", output.display());
    Ok(())
}

//! Prints what a repeated run costs on tiny images, binding included: the best mean of 1,000 runs.

use std::time::Instant;

use shpix::prelude::*;

pixel_program! {
    fn invert(src: Vec3) -> Vec3 {
        1.0 - src
    }

    fn mean(src: Texture<f32>) -> f32 {
        (0..9).map(|at| src.offset(at % 3 - 1, at / 3 - 1)).sum::<f32>() / 9.0
    }

    fn mean_thrice(src: Texture<f32>) -> f32 {
        let once = stage(|| mean(src));
        mean(stage(|| mean(once)))
    }
}

fn main() -> shpix::Result<()> {
    for (name, program, channels) in [
        ("pointwise", invert::program(), 3),
        ("stencil", mean::program(), 1),
        ("three stencils", mean_thrice::program(), 1),
    ] {
        let kernel = Device::cpu().load(&program)?;
        for side in [1, 16] {
            let [src, mut out] = [(); 2].map(|()| vec![7u8; side * side * channels]);
            let mut best = f64::INFINITY;
            for _ in 0..30 {
                let start = Instant::now();
                for _ in 0..1000 {
                    let out = ImageMut::new(&mut out, side, side, channels);
                    kernel.bind("src", Image::new(&src, side, side, channels)).run(out)?;
                }
                best = best.min(start.elapsed().as_secs_f64() * 1e3);
            }
            println!("{name}, {side}x{side}: {best:.2} µs");
        }
    }
    Ok(())
}

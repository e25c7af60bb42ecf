//! Times the compiler on a program of some shape and size: `compile_time SHAPE SIZE cpu|within|ptx|plan`.

use std::error::Error;
use std::time::Instant;

use shpix::Emit;
use shpix::prelude::*;

pixel_program! {
    fn chain(src: Texture<f32>, #[host] length: i32) -> f32 {
        (0i32..length).fold(src.offset(0, 0), |value: f32, _| value * value + value)
    }

    fn sines(src: Texture<f32>, #[host] count: i32) -> f32 {
        (0i32..count).fold(src.offset(0, 0), |value: f32, _| (value + src.offset(1, 0)).sin())
    }

    fn kernel(src: Texture<f32>, #[host] side: i32) -> f32 {
        (0i32..side * side).map(|at| src.offset(at % side, at / side) * (1.0 / (at + 2) as f32)).sum()
    }

    fn gathers(src: Texture<f32>, #[host] count: i32) -> f32 {
        (0i32..count).map(|at| src.sample(uv() * (1.0 / (at + 2) as f32))).sum()
    }

    fn stages(src: Texture<f32>, #[host] count: i32) -> f32 {
        let smooth = |last: Texture<f32>, _| stage(|| (last.offset(-1, 1) + last.offset(1, -1)) * 0.49);
        (0i32..count).fold(src, smooth).offset(0, 0)
    }

    fn branches(src: Texture<f32>, #[host] count: i32) -> f32 {
        (0i32..count).fold(src.offset(0, 0), |value: f32, _| if value.fract() < 0.5 { slow(value) } else { value })
    }

    fn nesting(src: Texture<f32>, #[host] depth: i32) -> f32 {
        nested(src.offset(0, 0), depth)
    }

    fn nested(value: f32, #[host] depth: i32) -> f32 {
        if depth == 0 {
            return value;
        }
        if value.fract() < 0.5 { nested(slow(value), depth - 1) + 1.0 } else { value }
    }

    fn slow(value: f32) -> f32 {
        (0i32..3).fold(value, |last: f32, _| last.sqrt() / (value + 2.0))
    }

    fn loops(src: Texture<f32>, #[host] count: i32) -> f32 {
        let mut value = src.offset(0, 0);
        #[host]
        for _ in 0..count {
            while value < 1.0 {
                value = value * 1.5 + 0.01;
            }
            value -= 0.9;
        }
        value
    }

    fn sorted(src: Texture<f32>, #[host] width: i32) -> f32 {
        let mut values: Vec<_> = (0i32..width).map(|at| src.offset(at % 32, at / 32)).collect();
        sort(&mut values);
        values.into_iter().reduce(|sum, value| sum * 0.5 + value).unwrap()
    }

    fn array(src: Texture<f32>, #[host] length: i32) -> f32 {
        let mut counts = vec![Val::from(0f32); length as usize];
        for dx in 0..size().x {
            counts[(src.offset(dx, 0) * length as f32) as usize] += 1.0;
        }
        counts[coord().x]
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [shape, size, target] = &arguments[..] else {
        return Err("usage: compile_time SHAPE SIZE cpu|within|ptx|plan".into());
    };
    let (start, size) = (Instant::now(), size.parse()?);
    let program = match shape.as_str() {
        "chain" => chain::program(size),
        "sines" => sines::program(size),
        "kernel" => kernel::program(size),
        "gathers" => gathers::program(size),
        "stages" => stages::program(size),
        "branches" => branches::program(size),
        "nesting" => nesting::program(size),
        "loops" => loops::program(size),
        "sort" => sorted::program(size),
        "array" => array::program(size),
        _ => return Err(format!("there is no shape `{shape}`").into()),
    };
    let program = if target == "within" { program.math(Math::Within(0.004)) } else { program };
    let (kernel, mut out) = (Device::cpu().load(&program)?, [0f32]);
    let call = kernel.bind("src", Image::new(&[9u16], 1, 1, 1));
    let out = ImageMut::new(&mut out, 1, 1, 1);
    match target.as_str() {
        "cpu" | "within" => call.run(out)?,
        "ptx" => _ = call.emit(Emit::Ptx(Default::default()), out)?,
        "plan" => _ = call.emit(Emit::Plan, out)?,
        _ => return Err(format!("there is no target `{target}`").into()),
    }
    println!("{shape} {size} for {target}: {:.2} s", start.elapsed().as_secs_f64());
    Ok(())
}

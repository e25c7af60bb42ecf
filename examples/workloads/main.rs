//! Times one benchmark workload: `workloads --math exact WORKLOAD DIR WIDTH HEIGHT THREADS`.
//!
//! It reads `DIR/in0.npy`, `DIR/in1.npy` and so on, writes `DIR/out.npy`, and prints the best time
//! of many runs and the time to compile, as JSON.

mod arrays;
mod programs;

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use shpix::prelude::*;
use shpix::{Emit, Tuning};

use arrays::Array;

const MEASURING_TIME: Duration = Duration::from_millis(240);

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Exact,
    Fast,
    /// Within the workload's tolerance.
    Within,
}

#[derive(Clone, Copy, ValueEnum)]
enum Listing {
    Steps,
    Plan,
    Llvm,
    Asm,
    Ptx,
}

#[derive(Parser)]
struct Arguments {
    #[arg(long, value_enum, default_value = "exact")]
    math: Mode,
    /// Print the kernel instead of running it.
    #[arg(long, value_enum)]
    emit: Option<Listing>,
    /// Run on the first GPU. The times then include the copies to and from it.
    #[arg(long)]
    gpu: bool,
    /// Turn the simplifier off, to measure what it gains.
    #[arg(long)]
    unsimplified: bool,
    workload: String,
    directory: PathBuf,
    width: usize,
    height: usize,
    threads: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { math, emit, gpu, unsimplified, workload, directory, width, height, threads } =
        Arguments::parse();
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let device = if gpu { Device::cuda(0)? } else { Device::cpu() };
    let device = device.tuned(Tuning { unsimplified, ..Tuning::default() });

    let start = Instant::now();
    let workload = programs::find(&workload, width, height)?;
    let kernel = device.load(&workload.program.math(match math {
        Mode::Exact => Math::Exact,
        Mode::Fast => Math::Fast,
        Mode::Within => Math::Within(workload.tolerance),
    }))?;
    let building = start.elapsed();

    let ports = &kernel.program().graph()?.inputs;
    let inputs =
        (0..ports.len()).map(|index| Array::read(&directory.join(format!("in{index}.npy"))));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let mut output = workload.output;
    let call = || {
        let images = inputs.iter().map(|input| input.image(workload.storage));
        ports
            .iter()
            .zip(images)
            .fold(kernel.call(), |call, (port, image)| call.bind(&port.name, image))
    };
    if let Some(listing) = emit {
        let form =
            [Emit::Steps, Emit::Plan, Emit::Llvm, Emit::Assembly, Emit::Ptx(Default::default())]
                [listing as usize];
        let text = call().emit(form, output.image_mut(workload.storage))?;
        return Ok(std::io::stdout().write_all(text.as_bytes())?);
    }

    let mut run = || {
        let start = Instant::now();
        call().run(output.image_mut(workload.storage)).map(|()| start.elapsed())
    };
    let first = run()?;
    let (start, mut best) = (Instant::now(), run()?);
    while start.elapsed() < MEASURING_TIME {
        best = best.min(run()?);
    }
    output.write(&directory.join("out.npy"))?;
    let [best_ms, compile_ms] =
        [best, building + first.saturating_sub(best)].map(|time| time.as_secs_f64() * 1e3);
    println!(r#"{{"best_ms": {best_ms}, "compile_ms": {compile_ms}}}"#);
    Ok(())
}

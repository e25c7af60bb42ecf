//! Times one benchmark workload: `workloads --math exact WORKLOAD DIR WIDTH HEIGHT THREADS`.
//!
//! It reads `DIR/in0.npy`, `DIR/in1.npy` and so on, writes `DIR/out.npy`, and prints the best time
//! of many runs and the time to compile, as JSON. With `--resident` it serves the GPU benchmark.

mod arrays;
mod further;
mod programs;
mod resident;

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use shpix::prelude::*;
use shpix::{Emit, Tuning};

use arrays::Array;
use programs::bind_all;

const MEASURING_TIME: Duration = Duration::from_millis(240);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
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
    /// Run on the first GPU. Without `--resident`, the times include the copies to and from it.
    #[arg(long)]
    gpu: bool,
    /// Run on the simulated GPU.
    #[arg(long, conflicts_with = "gpu")]
    simulated: bool,
    /// Print `ready`, wait for a line, and time runs on this many bytes of resident images in turn.
    #[arg(long, value_name = "BYTES")]
    resident: Option<usize>,
    /// Make up the inputs instead of reading them.
    #[arg(long)]
    noise: bool,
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
    let arguments = Arguments::parse();
    let Arguments { math, emit, unsimplified, width, height, threads, .. } = arguments;
    let Arguments { workload, directory, .. } = arguments;
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let device = match (arguments.gpu, arguments.simulated) {
        (true, _) => Device::cuda(0)?,
        (_, true) => Device::simulated_gpu(),
        _ => Device::cpu(),
    };
    let device = device.tuned(Tuning::default().unsimplified(unsimplified));

    let start = Instant::now();
    let workload = programs::find(&workload, width, height)?;
    let kernel = device.load(&workload.program.clone().math(match math {
        Mode::Exact => Math::Exact,
        Mode::Fast => Math::Fast,
        Mode::Within => Math::Within(workload.tolerance),
    }))?;
    let building = start.elapsed();

    let read = |index| Array::read(&directory.join(format!("in{index}.npy")));
    let inputs = match arguments.noise {
        true => workload.noise(width, height)?,
        false => (0..kernel.program().graph()?.inputs.len()).map(read).collect::<Result<_, _>>()?,
    };
    let (storage, mut output) = (workload.storage, workload.output);
    let saved = directory.join("out.npy");
    if let Some(bytes) = arguments.resident {
        let job = resident::Job { device: &device, kernel: &kernel, inputs: &inputs, storage };
        return job.measure(output, bytes, math == Mode::Exact, &saved);
    }

    let call = || bind_all(&kernel, inputs.iter().map(|input| input.image(storage)));
    if let Some(listing) = emit {
        let form =
            [Emit::Steps, Emit::Plan, Emit::Llvm, Emit::Assembly, Emit::Ptx(Default::default())]
                [listing as usize];
        let text = call()?.emit(form, output.image_mut(storage))?;
        return Ok(std::io::stdout().write_all(text.as_bytes())?);
    }

    let mut run = || {
        let start = Instant::now();
        call()?.run(output.image_mut(storage)).map(|()| start.elapsed())
    };
    let first = run()?;
    let (start, mut best) = (Instant::now(), run()?);
    while start.elapsed() < MEASURING_TIME {
        best = best.min(run()?);
    }
    output.write(&saved)?;
    let [best_ms, compile_ms] =
        [best, building + first.saturating_sub(best)].map(|time| time.as_secs_f64() * 1e3);
    println!(r#"{{"best_ms": {best_ms}, "compile_ms": {compile_ms}}}"#);
    Ok(())
}

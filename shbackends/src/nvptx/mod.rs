//! Code for NVIDIA GPUs.

mod cuda;
mod driver;
mod kernel;
mod launch;
mod run;
mod simulator;
mod version;

use std::sync::Arc;

use inkwell::context::Context;
use shcore::Result;
use shcore::bind::Bindings;
use shcore::plan::{Pipeline, Tuning};

use crate::emit::{Flavor, Ir, Shape};
use crate::machine::{Machine, Optimized};
use crate::{Backend, Executable, Form, Signature};

use driver::Driver;
use launch::Launch;
pub use version::Architecture;

/// Vectors are split into scalars at once; only loads and stores stay wide.
const PASSES: &str =
    "function(scalarizer,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// The GPU backend.
#[derive(Clone)]
pub struct Gpu(Arc<dyn Driver>);

impl Gpu {
    /// The CUDA device with this number.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self(Arc::new(cuda::Cuda::open(ordinal)?)))
    }

    /// Runs the GPU's kernels on the host, one thread after another. It is for tests.
    pub fn simulator() -> Self {
        Self(Arc::new(simulator::Simulator))
    }

    /// The PTX for `bindings`. It needs no GPU.
    pub fn ptx(
        bindings: &Bindings<'_>,
        tuning: Tuning,
        architecture: Architecture,
    ) -> Result<String> {
        let (machine, target) = architecture.target();
        generate(&Signature::of(bindings).lower(target, tuning)?, &machine, false, |module, _| {
            ptx(&module)
        })
    }
}

/// The module's PTX, without `neg.s16`: NVIDIA's assembler does not wrap it when the result is widened.
fn ptx(module: &Optimized<'_, '_>) -> Result<String> {
    let mend = |line: &str| match line
        .trim()
        .strip_prefix("neg.s16")
        .and_then(|operands| operands.split_once(','))
    {
        Some((result, operand)) => {
            format!("\tnot.b16 {result},{operand}\n\tadd.s16 {result},{result}, 1;\n")
        }
        None => format!("{line}\n"),
    };
    Ok(module.text(Form::Assembly)?.lines().map(mend).collect())
}

fn generate<T>(
    pipeline: &Pipeline,
    machine: &Machine,
    simulated: bool,
    finish: impl FnOnce(Optimized<'_, '_>, Vec<Shape<'_>>) -> Result<T>,
) -> Result<T> {
    let context = Context::create();
    let ir = Ir::new(&context, Flavor::Gpu);
    let buffers = &pipeline.buffers;
    let shapes: Vec<Shape<'_>> = pipeline
        .passes
        .iter()
        .map(|pass| Shape::new(pass, buffers, kernel::lanes(pass, buffers), true))
        .collect();
    for (number, shape) in shapes.iter().enumerate() {
        kernel::emit(&ir, shape, number, simulated);
    }
    finish(machine.optimize(&ir.module, PASSES)?, shapes)
}

impl Backend for Gpu {
    fn name(&self) -> String {
        self.0.name()
    }

    fn compile(&self, bindings: &Bindings<'_>, tuning: Tuning) -> Result<Box<dyn Executable>> {
        let (signature, (machine, target)) = (Signature::of(bindings), self.0.target());
        let pipeline = signature.lower(target, tuning)?;
        let (module, launches) =
            generate(&pipeline, &machine, self.0.is_simulated(), |module, shapes| {
                Ok((
                    self.0.load(module, shapes.len())?,
                    shapes
                        .into_iter()
                        .enumerate()
                        .map(|(pass, shape)| Launch {
                            pass,
                            slots: shape.slots,
                            lanes: shape.lanes,
                        })
                        .collect(),
                ))
            })?;
        Ok(Box::new(run::Compiled {
            driver: self.0.clone(),
            signature,
            pipeline,
            module,
            launches,
        }))
    }

    fn describe(&self, bindings: &Bindings<'_>, tuning: Tuning, form: Form) -> Result<String> {
        let (machine, target) = self.0.target();
        Signature::of(bindings).describe(target, tuning, form, |pipeline| {
            generate(pipeline, &machine, self.0.is_simulated(), |module, _| module.text(form))
        })
    }
}

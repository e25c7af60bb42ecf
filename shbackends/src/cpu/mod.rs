//! Vectorised, threaded code for the processor that this process runs on.

mod counting;
mod counts;
mod edges;
mod kernel;
mod memory;
mod run;
mod threads;
mod worker;

use std::collections::HashSet;

use inkwell::context::Context;
use shcore::Result;
use shcore::bind::Bindings;
use shcore::library::Features;
use shcore::op::Op;
use shcore::plan::{Level, Pass, Pipeline, Target, Tuning};
use shcore::ssa::{Node, Value};

use crate::emit::{Flavor, Ir, Shape};
use crate::jit::Library;
use crate::machine::{Machine, Optimized};
use crate::{Backend, Executable, Form, Signature, failure};

/// The vector IR is already in its final shape, so LLVM only tidies it.
const PASSES: &str =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// A level of x86-64 vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// 128 bits, on every x86-64.
    Sse2,
    /// 128 bits, with rounding.
    Sse4,
    /// 256 bits, with FMA and `f16` conversion.
    Avx2,
    /// 512 bits.
    Avx512,
}

/// The CPU backend.
#[derive(Clone, Debug)]
pub struct Cpu {
    machine: Machine,
}

impl Cpu {
    /// Uses all that this processor has.
    pub fn host() -> Self {
        Self { machine: Machine::host() }
    }

    /// Uses no more than `instructions`. Fails if this processor lacks them.
    pub fn limited_to(instructions: Instructions) -> Result<Self> {
        let levels = [
            "sse2",
            "ssse3,sse4.1,sse4.2",
            "avx,avx2,fma,f16c",
            "avx512f,avx512bw,avx512dq,avx512vl",
        ];
        let (host, wanted) = (Machine::host(), levels[..=instructions as usize].join(","));
        if let Some(missing) = wanted.split(',').find(|feature| !host.has(feature)) {
            return Err(failure("this processor lacks an instruction set", missing));
        }
        Ok(Self {
            machine: Machine {
                cpu: "x86-64".into(),
                features: format!("+{}", wanted.replace(',', ",+")),
                ..host
            },
        })
    }

    fn is_x86(&self) -> bool {
        self.machine.triple.starts_with("x86_64")
    }

    fn vector_bytes(&self) -> usize {
        if self.machine.has("avx512bw") {
            64
        } else if self.machine.has("avx2") {
            32
        } else {
            16
        }
    }

    pub(crate) fn target(&self) -> Target {
        let has = |feature| !self.is_x86() || self.machine.has(feature);
        Target {
            max_tuple: 1,
            by_rows: true,
            shuffles: false,
            pairs: false,
            features: Features {
                fma: has("fma"),
                rounding: has("sse4.1"),
                half: has("f16c"),
                ..Features::NONE
            },
        }
    }

    /// The pixels in a vector: enough to fill several registers with the values that do most of the work.
    fn lanes(&self, pass: &Pass) -> usize {
        let function = pass.function();
        let is_position = |node| matches!(node, Node::Coord(_) | Node::Op(Op::Cast(_)));
        let positions: HashSet<Value> = function
            .iter()
            .filter(|(_, each)| matches!(each.node, Node::Fetch(..)))
            .flat_map(|(_, each)| each.args.iter().copied())
            .collect();
        let work = function.iter().filter(|&(value, each)| {
            pass.levels()[value] == Level::Pixel
                && each.node.has_result()
                && !is_position(each.node)
                && !positions.contains(&value)
        });
        let widest = work.map(|(_, each)| each.ty.bytes()).max().unwrap_or(1).min(4);
        // A short loop waits on its own results, and a long body runs out of registers.
        let in_flight = match pass.cost() {
            ..48 if pass.loops() => 4,
            ..1500 if widest > 1 => 2,
            _ => 1,
        };
        (in_flight * self.vector_bytes() / widest).min(memory::MOST_LANES)
    }

    fn generate<T>(
        &self,
        pipeline: &Pipeline,
        wide_offsets: bool,
        finish: impl FnOnce(Optimized<'_, '_>, Vec<Shape<'_>>) -> Result<T>,
    ) -> Result<T> {
        let context = Context::create();
        let mut ir = Ir::new(&context, if self.is_x86() { Flavor::X86 } else { Flavor::Arm });
        ir.permutes = self.machine.has("avx512f");
        ir.permutes_bytes = self.machine.has("avx512vbmi");
        let shapes: Vec<Shape<'_>> = pipeline
            .passes
            .iter()
            .map(|pass| Shape::new(pass, &pipeline.buffers, self.lanes(pass), wide_offsets))
            .collect();
        for (number, shape) in shapes.iter().enumerate() {
            kernel::emit(&ir, shape, number);
        }
        finish(self.machine.optimize(&ir.module, PASSES)?, shapes)
    }
}

impl Backend for Cpu {
    fn name(&self) -> String {
        format!("CPU ({}, {}-bit vectors)", self.machine.cpu, 8 * self.vector_bytes())
    }

    fn compile(&self, bindings: &Bindings<'_>, tuning: Tuning) -> Result<Box<dyn Executable>> {
        let signature = Signature::of(bindings);
        let pipeline = signature.lower(self.target(), tuning)?;
        let wide_offsets = run::needs_wide_offsets(&pipeline, bindings);
        let (library, kernels) = self.generate(&pipeline, wide_offsets, |module, shapes| {
            let library = Library::load(&module.object()?)?;
            let kernels = shapes
                .into_iter()
                .enumerate()
                .map(|(number, shape)| kernel::Kernel::load(&library, shape, number));
            let kernels = kernels.collect::<Result<_>>()?;
            Ok((library, kernels))
        })?;
        Ok(Box::new(run::Compiled::new(signature, pipeline, wide_offsets, kernels, library)))
    }

    fn describe(&self, bindings: &Bindings<'_>, tuning: Tuning, form: Form) -> Result<String> {
        Signature::of(bindings).describe(self.target(), tuning, form, |pipeline| {
            self.generate(pipeline, run::needs_wide_offsets(pipeline, bindings), |module, _| {
                module.text(form)
            })
        })
    }
}

//! Vectorised, threaded code for the processor that this process runs on.

mod counting;
mod counts;
mod direct;
mod edges;
mod kernel;
mod memory;
mod outline;
mod run;
mod schedule;
mod threads;
mod worker;

use std::collections::HashSet;

use inkwell::context::Context;
use shcore::Result;
use shcore::bind::Bindings;
use shcore::library::Features;
use shcore::op::Op;
use shcore::plan::{Area, Band, Buffer, Level, Pass, Pipeline, Target, Tuning};
use shcore::ssa::{Node, Value};

use self::memory::Margins;
use self::outline::Outline;
use crate::emit::{Flavor, Ir, Shape, has_long_runs};
use crate::jit::Library;
use crate::machine::{Machine, Optimized};
use crate::slots::Slots;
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
            looked_up: match self.vector_bytes() {
                64 => 32,
                32 => 8,
                _ => 0,
            },
            features: Features {
                fma: has("fma"),
                rounding: has("sse4.1"),
                half: has("f16c"),
                ..Features::NONE
            },
        }
    }

    /// The pixels in a vector: enough to fill several registers with the values that do most of the work.
    fn lanes(&self, pass: &Pass, buffers: &[Buffer]) -> usize {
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
            // One row takes longer to compile than to run.
            _ if matches!(pass.size(), Area::Row(_) | Area::Column(_)) => 1,
            _ if has_long_runs(&Shape::new(pass, buffers, memory::MOST_LANES, false)) => 1,
            ..48 if pass.loops() => 4,
            ..1500 if widest > 1 => 2,
            _ => 1,
        };
        (in_flight * self.vector_bytes() / widest).min(memory::MOST_LANES)
    }

    /// The shape of a pass, and the height of its bands.
    fn shape<'a>(
        &self,
        pipeline: &'a Pipeline,
        index: usize,
        wide_offsets: bool,
    ) -> (Shape<'a>, usize) {
        let (pass, buffers) = (&pipeline.passes[index], &pipeline.buffers);
        let shape = Shape::new(pass, buffers, self.lanes(pass, buffers), wide_offsets);
        let height = Band::best_height(pipeline, index, &shape.accesses);
        let narrowest = pass.written().iter().map(|&buffer| buffers[buffer].sample.bytes()).min();
        // The rows of a band keep the processor busy, and wide ones would run out of registers.
        let lanes = (self.vector_bytes() / narrowest.unwrap_or(1).min(4)).max(shape.lanes / 2);
        if height > 1 && lanes < shape.lanes && pass.cost() > 48 {
            return (Shape::new(pass, buffers, lanes, wide_offsets), height);
        }
        (shape, height)
    }

    fn generate<T>(
        &self,
        pipeline: &Pipeline,
        wide_offsets: bool,
        finish: impl FnOnce(Optimized<'_, '_>, Vec<Outline>, Vec<Margins>) -> Result<T>,
    ) -> Result<T> {
        let context = Context::create();
        let mut ir = Ir::new(&context, if self.is_x86() { Flavor::X86 } else { Flavor::Arm });
        ir.register_bytes = self.vector_bytes();
        ir.permutes = self.machine.has("avx512f");
        ir.permutes_bytes = self.machine.has("avx512vbmi");
        let shape = |index| self.shape(pipeline, index, wide_offsets);
        let shapes: Vec<_> = (0..pipeline.passes.len()).map(shape).collect();
        let (outlines, margins) = Outline::plan(pipeline, &shapes);
        for (number, ((shape, _), outline)) in shapes.iter().zip(&outlines).enumerate() {
            kernel::emit(&ir, shape, outline, number);
        }
        finish(self.machine.optimize(&ir.module, PASSES)?, outlines, margins)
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
        let (object, outlines, margins) =
            self.generate(&pipeline, wide_offsets, |module, outlines, margins| {
                Ok((module.object()?, outlines, margins))
            })?;
        let library = Library::load(&object)?;
        let load = |(number, outline)| {
            kernel::Kernel::load(&library, Slots::new(&pipeline.passes[number]), outline, number)
        };
        let kernels = outlines.into_iter().enumerate().map(load).collect::<Result<_>>()?;
        let code = schedule::Code { pipeline, kernels, margins };
        Ok(Box::new(run::Compiled::new(signature, code, wide_offsets, library)))
    }

    fn describe(&self, bindings: &Bindings<'_>, tuning: Tuning, form: Form) -> Result<String> {
        Signature::of(bindings).describe(self.target(), tuning, form, |pipeline| {
            self.generate(pipeline, run::needs_wide_offsets(pipeline, bindings), |module, _, _| {
                module.text(form)
            })
        })
    }
}

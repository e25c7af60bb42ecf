//! Vectorised, threaded code for the processor that this process runs on.

mod counting;
mod counts;
mod direct;
mod edges;
mod entries;
mod kernel;
mod memory;
mod outline;
mod run;
mod schedule;
mod stack;
mod threads;
mod worker;

use std::collections::HashSet;
use std::sync::Arc;

use inkwell::context::Context;
use shcore::Result;
use shcore::bind::Bindings;
use shcore::library::Features;
use shcore::op::Op;
use shcore::plan::{Area, Band, Buffer, Level, Pass, Pipeline, Target, Tuning};
use shcore::ssa::{Node, Value};

use self::entries::Entries;
pub use self::entries::{EmulatedCall, Emulator};
use self::memory::Margins;
use self::outline::Outline;
use crate::emit::{Flavor, Ir, Shape, has_long_runs};
use crate::machine::{Machine, Optimized};
use crate::{Backend, Executable, Form, Signature, failure};

/// The vector IR is already in its final shape, so LLVM only tidies it.
const PASSES: &str =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// A set of vector instructions.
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
    /// 128 bits, on every AArch64.
    Neon,
}

impl Instructions {
    /// LLVM's names for the architecture, for its plainest processor, and for these features.
    fn names(self) -> (&'static str, &'static str, Vec<&'static str>) {
        let levels = [
            "sse2",
            "ssse3,sse4.1,sse4.2",
            "avx,avx2,fma,f16c",
            "avx512f,avx512bw,avx512dq,avx512vl",
        ];
        match levels.get(..=self as usize) {
            Some(levels) => {
                ("x86_64", "x86-64", levels.iter().flat_map(|level| level.split(',')).collect())
            }
            None => ("aarch64", "generic", vec!["neon"]),
        }
    }

    /// A processor with no more than these, for Linux.
    fn machine(self) -> Machine {
        let (architecture, cpu, features) = self.names();
        Machine {
            triple: format!("{architecture}-unknown-linux-gnu"),
            cpu: cpu.into(),
            features: format!("+{}", features.join(",+")),
        }
    }
}

/// The CPU backend.
#[derive(Clone, Debug)]
pub struct Cpu {
    machine: Machine,
    emulator: Option<Arc<dyn Emulator>>,
}

impl Cpu {
    /// Uses all that this processor has.
    pub fn host() -> Self {
        Self { machine: Machine::host(), emulator: None }
    }

    /// Uses no more than `instructions`. Fails if this processor lacks them.
    pub fn limited_to(instructions: Instructions) -> Result<Self> {
        let (host, (architecture, _, features)) = (Machine::host(), instructions.names());
        let is_standard =
            instructions == Instructions::Neon && architecture == std::env::consts::ARCH;
        if let Some(missing) = features.iter().find(|feature| !is_standard && !host.has(feature)) {
            return Err(failure("this processor lacks an instruction set", missing));
        }
        Ok(Self {
            machine: Machine { triple: host.triple, ..instructions.machine() },
            emulator: None,
        })
    }

    /// Generates `instructions`, whatever this processor has, and leaves them to `emulator` to run.
    pub fn emulated(instructions: Instructions, emulator: Arc<dyn Emulator>) -> Self {
        Self { machine: instructions.machine(), emulator: Some(emulator) }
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
            // So does a formula, if there are registers for more of it.
            64..400 if widest == 4 && self.vector_bytes() == 64 && !pass.loops() => 4,
            ..600 if pass.waits_in_loop() => 4,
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
        if height > 1 && lanes < shape.lanes && pass.cost() > 64 {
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
                Ok((stack::bounded_object(&module)?, outlines, margins))
            })?;
        let entries = Entries::load(&object, outlines.len(), self.emulator.as_deref())?;
        let code = schedule::Code { pipeline, entries, outlines, margins };
        Ok(Box::new(run::Compiled::new(signature, code, wide_offsets)))
    }

    fn describe(&self, bindings: &Bindings<'_>, tuning: Tuning, form: Form) -> Result<String> {
        Signature::of(bindings).describe(self.target(), tuning, form, |pipeline| {
            self.generate(pipeline, run::needs_wide_offsets(pipeline, bindings), |module, _, _| {
                module.text(form)
            })
        })
    }
}

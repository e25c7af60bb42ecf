//! Writes at positions that the program chooses.
//!
//! Each position is tested here, so no mistake in an earlier pass can write outside an image.

use inkwell::values::BasicValue;
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use shcore::Scalar::{I32, I64, U32};
use shcore::ssa::{Channel, Instruction, Node};
use shcore::term::Term;

use super::{Built, Emitter, Flavor};
use crate::slots::Field;

impl<'a> Emitter<'a, '_> {
    /// Emits a `Scatter` or a `Claim`, one lane after another.
    pub(super) fn scatter(&self, channel: Channel, instruction: &Instruction) {
        let (ir, buffer) = (self.ir, &self.shape.buffers[channel.buffer]);
        let [x, y, sample] = [0, 1, 2].map(|operand| self.values[instruction.args[operand]]);
        let within =
            |index: Term<'a>, side| index.cast(U32).lt(self.field(channel.buffer, side, U32));
        let inside = within(x, Field::Width) & within(y, Field::Height);
        let wanted = self.mask.map_or(inside, |mask| mask & inside);
        let write = |[x, y, sample]: [Term<'a>; 3]| {
            let byte = x.cast(I64) * buffer.pixel_bytes() as i128
                + (channel.index * buffer.sample.bytes()) as i128;
            let place = ir.offset(ir.pointer(self.row(channel.buffer, y)), byte);
            if matches!(instruction.node, Node::Claim(_)) {
                let ticket = ir.value(sample).into_int_value();
                ir.builder
                    .build_atomicrmw(AtomicRMWBinOp::UMax, place, ticket, AtomicOrdering::Monotonic)
                    .built();
            } else {
                ir.store(
                    place,
                    sample,
                    if ir.flavor == Flavor::Gpu { buffer.sample.bytes() } else { 1 },
                );
            }
            Vec::new()
        };
        let lane = |index| {
            let operands = || [x, y, sample].map(|term| ir.lane(term, index));
            ir.choose(ir.lane(wanted, index), || write(operands()), Vec::new);
        };
        if ir.flavor == Flavor::Gpu {
            // A GPU's registers cannot be indexed.
            (0..self.shape.lanes).for_each(|index| lane(ir.int(I32, index)));
        } else {
            ir.count(ir.int(I32, 0), ir.int(I32, self.shape.lanes), 1, lane);
        }
    }

    /// Emits a `Count`.
    pub(super) fn count(&self, buffer: usize, bin: Term<'a>) {
        let ir = self.ir;
        let (bin, bins) = (bin.cast(U32), self.field(buffer, Field::Width, U32));
        // One past the last bin stands for all that is dropped.
        let bin = self.mask.map_or(bin, |mask| mask.select(bin, bins)).min(bins);
        let bin = ir.spread(bin, Some(self.shape.lanes));
        let table = ir.pointer(self.field(buffer, Field::Address, I64));
        let counter = |index: Term<'a>| ir.offset(table, index.cast(I64) * 4);
        if ir.flavor == Flavor::Gpu {
            for bin in ir.scalars(bin) {
                let add = || {
                    let one = ir.value(ir.int(U32, 1)).into_int_value();
                    ir.builder
                        .build_atomicrmw(
                            AtomicRMWBinOp::Add,
                            counter(bin),
                            one,
                            AtomicOrdering::Monotonic,
                        )
                        .built();
                    Vec::new()
                };
                ir.choose(bin.lt(bins), add, Vec::new);
            }
            return;
        }

        // The CPU's runtime gives each thread rows of its own, each with a spare counter at its end.
        let lanes: Vec<_> = (0..self.shape.lanes).map(|lane| ir.int(U32, lane)).collect();
        let row = ir.vector(&lanes) & (self.field(buffer, Field::Height, U32) - 1);
        let spilled = ir.stack(U32, lanes.len());
        ir.store(spilled, bin + row * (self.field(buffer, Field::Stride, U32) >> 2), 4);
        for lane in 0..lanes.len() {
            let index = ir.load(ir.offset(spilled, ir.int(I64, 4 * lane)), U32, None, 4);
            // Otherwise LLVM extracts each lane from its register, which is slower than a load.
            _ = ir.value(index).as_instruction_value().map(|load| load.set_volatile(true));
            ir.store(counter(index), ir.load(counter(index), U32, None, 4) + 1, 4);
        }
    }
}

//! Writes at positions that the program chooses.
//!
//! Each position is tested here, so no mistake in an earlier pass can write outside an image.

use inkwell::AtomicRMWBinOp;
use shcore::Scalar::{I32, I64, U32};
use shcore::ssa::{Channel, Instruction, Node};
use shcore::term::Term;

use super::{Emitter, Flavor};
use crate::slots::Field;

impl<'a, 'c> Emitter<'a, 'c> {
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
                ir.atomic(AtomicRMWBinOp::UMax, place, sample);
            } else {
                ir.store(
                    place,
                    sample,
                    if ir.flavor == Flavor::Gpu { buffer.sample.bytes() } else { 1 },
                );
            }
        };
        let lane = |index| {
            let operands = || [x, y, sample].map(|term| ir.lane(term, index));
            ir.when(ir.lane(wanted, index), || write(operands()));
        };
        if ir.flavor == Flavor::Gpu {
            // A GPU's registers cannot be indexed.
            (0..self.shape.lanes).for_each(|index| lane(ir.int(I32, index)));
        } else {
            ir.count(ir.int(I32, 0), ir.int(I32, self.shape.lanes), 1, lane);
        }
    }

    /// The bin of each lane for a `Count`. One past the last stands for all that is dropped.
    pub(super) fn bins(&self, buffer: usize, bin: Term<'a>) -> Term<'a> {
        let (bin, bins) = (bin.cast(U32), self.field(buffer, Field::Width, U32));
        let bin = self.mask.map_or(bin, |mask| mask.select(bin, bins)).min(bins);
        self.ir.spread(bin, Some(self.shape.lanes))
    }
}

//! Writes at positions that the program chooses.
//!
//! Each position is tested here, so no mistake in an earlier pass can write outside an image.

use inkwell::values::{BasicValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use shcore::Scalar::{I32, I64, U32, U64};
use shcore::ssa::{Channel, Instruction, Node};
use shcore::term::Term;

use super::{Built, Emitter, Flavor};
use crate::slots::{COUNTS_PAIRS, Field};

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
        if ir.flavor == Flavor::Gpu {
            for bin in ir.scalars(bin) {
                let add = || {
                    let one = ir.value(ir.int(U32, 1)).into_int_value();
                    ir.builder
                        .build_atomicrmw(
                            AtomicRMWBinOp::Add,
                            ir.offset(table, bin.cast(I64) * 4),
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
        let (lanes, height) = (self.shape.lanes, self.field(buffer, Field::Height, U32));
        let stride = self.field(buffer, Field::Stride, U32) >> 2;
        let in_copies = || {
            let lanes: Vec<_> = (0..lanes).map(|lane| ir.int(U32, lane)).collect();
            self.increment(bin + (ir.vector(&lanes) & (height - 1)) * stride, table);
            Vec::new()
        };
        // Neighbours tend to be alike, so few of the counters for their pairs are in use.
        let in_pairs = || {
            let [even, odd] = [0, 1].map(|first| ir.shuffle(bin, bin, (first..lanes).step_by(2)));
            let pairs = even + odd * stride;
            let first = ir.lane(pairs, ir.int(I32, 0));
            let one_by_one = || {
                self.increment(pairs, table);
                Vec::new()
            };
            // In a flat area, each increment would wait for the one before.
            let at_once = || {
                self.add_to_counter(ir.offset(table, first.cast(I64) * 4), lanes / 2);
                Vec::new()
            };
            ir.choose(ir.any(pairs.differs(first)), one_by_one, at_once)
        };
        ir.choose(height.differs(COUNTS_PAIRS as i128), in_copies, in_pairs);
    }

    /// Adds 1 to the `u32` of `table` at each of an even number of `indices`, one after another.
    fn increment(&self, indices: Term<'a>, table: PointerValue<'c>) {
        let ir = self.ir;
        let words = ir.lanes(indices).unwrap_or(0) / 2;
        let spilled = ir.stack(U64, words);
        // A load waits long for a store that spans two cache lines.
        _ = spilled.as_instruction_value().map(|stack| stack.set_alignment(64));
        ir.store(spilled, indices << 2, 64);
        for word in 0..words {
            let two = ir.load(ir.offset(spilled, ir.int(I64, 8 * word)), U64, None, 8);
            // Otherwise LLVM extracts each lane from its register, which is slower than a load.
            _ = ir.value(two).as_instruction_value().map(|load| load.set_volatile(true));
            for place in [two, two >> 32].map(|byte| ir.offset(table, byte.cast(U32).cast(I64))) {
                self.add_to_counter(place, 1);
            }
        }
    }

    fn add_to_counter(&self, counter: PointerValue<'c>, count: usize) {
        self.ir.store(counter, self.ir.load(counter, U32, None, 4) + count as i128, 4);
    }
}

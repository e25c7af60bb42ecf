//! The code that counts pixels in the private tables that `counts` gives a thread.

use inkwell::values::{BasicValue, PointerValue};
use shcore::Scalar::{I32, I64, U32, U64};
use shcore::term::Term;

use super::counts::COUNTS_PAIRS;
use crate::emit::Ir;
use crate::slots::Field;

/// Counts each lane of `bin`, in the table whose fields `field` gives.
pub fn count<'a>(ir: &'a Ir<'_>, field: impl Fn(Field) -> Term<'a>, bin: Term<'a>) {
    let (table, lanes) = (ir.pointer(field(Field::Address)), ir.lanes(bin).unwrap_or(1));
    let (height, stride) = (field(Field::Height).cast(U32), field(Field::Stride).cast(U32) >> 2);
    let in_copies = || {
        let lanes: Vec<_> = (0..lanes).map(|lane| ir.int(U32, lane)).collect();
        increment(ir, bin + (ir.vector(&lanes) & (height - 1)) * stride, table);
        Vec::new()
    };
    // Neighbours tend to be alike, so few of the counters for their pairs are in use.
    let in_pairs = || {
        let [even, odd] = [0, 1].map(|first| ir.shuffle(bin, bin, (first..lanes).step_by(2)));
        let pairs = even + odd * stride;
        let first = ir.lane(pairs, ir.int(I32, 0));
        let one_by_one = || {
            increment(ir, pairs, table);
            Vec::new()
        };
        // In a flat area, each increment would wait for the one before.
        let at_once = || {
            add_to_counter(ir, ir.offset(table, first.cast(I64) * 4), lanes / 2);
            Vec::new()
        };
        ir.choose(ir.any(pairs.differs(first)), one_by_one, at_once)
    };
    ir.choose(height.differs(COUNTS_PAIRS as i128), in_copies, in_pairs);
}

/// Adds 1 to the `u32` of `table` at each of an even number of `indices`, one after another.
fn increment<'a, 'c>(ir: &'a Ir<'c>, indices: Term<'a>, table: PointerValue<'c>) {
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
            add_to_counter(ir, place, 1);
        }
    }
}

fn add_to_counter<'c>(ir: &Ir<'c>, counter: PointerValue<'c>, count: usize) {
    ir.store(counter, ir.load(counter, U32, None, 4) + count as i128, 4);
}

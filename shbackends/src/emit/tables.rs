//! Lookups in tables whose length is known when the kernel is compiled.

use inkwell::module::Linkage;
use inkwell::values::{GlobalValue, PointerValue};
use shcore::Constant;
use shcore::Scalar::{self, Bool, I64, U8, U32};
use shcore::op::Op;
use shcore::ssa::{Node, Value};
use shcore::term::Term;

use super::{Emitter, Flavor, Ir, REGISTER};

/// Up to this size, permuting every part of a table is faster than a gather.
const MOST_PERMUTED_BYTES: usize = 1024;
/// Tables are padded to a multiple of two registers.
pub const PADDING: usize = 8 * REGISTER;

/// The address space of a GPU's constant memory.
const CONSTANT: u16 = 4;
/// What that holds of one module.
const CONSTANT_BYTES: usize = 64 << 10;

fn stored(entries: &[Constant]) -> Scalar {
    if entries[0].ty() == Bool { U8 } else { entries[0].ty() }
}

impl<'c> Ir<'c> {
    /// The address of `entries`. A GPU's constant memory is fast only if `all_read_alike`.
    pub fn constant_table(&self, entries: &[Constant], all_read_alike: bool) -> PointerValue<'c> {
        let size = stored(entries).bytes();
        let bytes =
            entries.iter().flat_map(|entry| entry.bits().to_le_bytes().into_iter().take(size));
        let bytes: Vec<u8> =
            bytes.cycle().take((entries.len() * size).next_multiple_of(PADDING)).collect();
        let length =
            |global: GlobalValue<'_>| global.get_value_type().into_array_type().len() as usize;
        let fits =
            || self.module.get_globals().map(length).sum::<usize>() + bytes.len() <= CONSTANT_BYTES;
        let is_constant = self.flavor == Flavor::Gpu && all_read_alike && fits();
        let space = if is_constant { CONSTANT.into() } else { self.space };
        let contents = self.context.const_string(&bytes, false);
        let global = self.module.add_global(contents.get_type(), Some(space), "table");
        global.set_initializer(&contents);
        global.set_constant(true);
        global.set_alignment(64);
        global.set_linkage(Linkage::Internal);
        global.as_pointer_value()
    }
}

impl<'a, 'c> Emitter<'a, 'c> {
    /// The entry of a constant table.
    pub(super) fn table(&mut self, table: usize, index: Value) -> Term<'a> {
        let (ir, entries) = (self.ir, self.shape.pass.function().table(table));
        let (unmasked, index) = (self.unmasked(index, entries.len()), self.values[index]);
        let is_shared_index = ir.lanes(index).is_none();
        let base = *(self.on_chip.tables.entry(table))
            .or_insert_with(|| ir.constant_table(entries, is_shared_index));
        let stored = stored(entries);
        // A permutation looks only at the low bits of an index, and the padding repeats the entries.
        if let Some(index) =
            unmasked.filter(|_| stored.bytes() == 4 && self.is_permuted(4 * entries.len(), index))
        {
            return self.permute(base, 4 * entries.len(), index.cast(U32)).bitcast(stored);
        }
        let entry =
            self.entry(base, entries.len(), stored, index.min(entries.len() as i128 - 1).max(0));
        if entries[0].ty() == Bool { entry.differs(0) } else { entry }
    }

    /// The value of which `index` is the low bits, if they are just enough for `count` entries.
    fn unmasked(&self, index: Value, count: usize) -> Option<Term<'a>> {
        let function = self.shape.pass.function();
        let (Node::Op(Op::And), &[whole, mask]) = (function[index].node, &function[index].args[..])
        else {
            return None;
        };
        (count.is_power_of_two() && function.as_constant(mask)?.as_int() == count as i128 - 1)
            .then(|| self.values[whole])
    }

    fn is_permuted(&self, bytes: usize, index: Term<'a>) -> bool {
        let most = match self.ir.register_bytes {
            64 => MOST_PERMUTED_BYTES,
            32 => MOST_PERMUTED_BYTES / 8,
            _ => 0,
        };
        bytes <= most
            && self
                .ir
                .lanes(index)
                .is_some_and(|lanes| lanes.is_multiple_of(self.ir.register_bytes / 4))
    }

    /// Entry `index`, which is below `count`. The table must fill a multiple of [`PADDING`] bytes.
    pub(super) fn entry(
        &self,
        base: PointerValue<'c>,
        count: usize,
        ty: Scalar,
        index: Term<'a>,
    ) -> Term<'a> {
        let (ir, bytes) = (self.ir, count * ty.bytes());
        let distance = index * ty.bytes() as i128;
        let Some(lanes) = ir.lanes(index).filter(|_| ty.bytes() <= 4 && ir.flavor != Flavor::Gpu)
        else {
            return self.gather(base, distance, ty, ty.bytes(), true);
        };
        if ir.permutes_bytes
            && ty.bytes() == 1
            && count <= 256
            && lanes.is_multiple_of(4 * REGISTER)
        {
            return self.permute(base, bytes, index.cast(U8)).bitcast(ty);
        }
        let word = if self.is_permuted(bytes, index) {
            self.permute(base, bytes, (distance >> 2).cast(U32))
        } else {
            self.gather(base, distance & !3, U32, 4, true)
        };
        (word >> ((distance & 3) * 8).cast(U32)).cast(ty.unsigned()).bitcast(ty)
    }

    /// The bytes or words, as the type of `indices` says, at those places in a table of `bytes`.
    pub(super) fn permute(
        &self,
        base: PointerValue<'c>,
        bytes: usize,
        indices: Term<'a>,
    ) -> Term<'a> {
        let (ir, ty) = (self.ir, indices.ty());
        let lanes = ir.register_bytes / ty.bytes();
        let register = |number: usize| {
            let start = ir.offset(base, ir.int(I64, ir.register_bytes * number));
            ir.value(ir.load(start, ty, Some(lanes), 1))
        };
        // AVX-512 picks from two registers at once.
        let sources = ir.register_bytes / 32;
        let part = |start| {
            let indices = ir.shuffle(indices, indices, start..start + lanes);
            let (picks, kind) = (ir.value(indices), if ty == U8 { "qi" } else { "d" });
            let pick = |number: usize| match sources {
                1 => ir.intrinsic("llvm.x86.avx2.permd", &[], &[register(number), picks]),
                _ => {
                    let arguments = [register(2 * number), picks, register(2 * number + 1)];
                    ir.intrinsic(&format!("llvm.x86.avx512.vpermi2var.{kind}.512"), &[], &arguments)
                }
            };
            let parts = 0..bytes.div_ceil(sources * ir.register_bytes);
            let mut candidates: Vec<_> = parts.map(|number| ir.term(ty, pick(number))).collect();
            let mut bit = sources * lanes;
            while candidates.len() > 1 {
                let upper = (indices & ir.int(ty, bit)).differs(0);
                candidates = candidates
                    .chunks(2)
                    .map(|two| upper.select(two[two.len() - 1], two[0]))
                    .collect();
                bit *= 2;
            }
            candidates[0]
        };
        ir.concatenate((0..ir.lanes(indices).unwrap_or(lanes)).step_by(lanes).map(part).collect())
    }
}

//! What a block keeps in shared memory: tiles of stages, copies of tables, and a histogram's counters.

use std::collections::HashMap;
use std::ops::Range;

use inkwell::AtomicRMWBinOp;
use inkwell::values::PointerValue;
use shcore::Scalar::{self, I32, I64, U32};
use shcore::plan::{Access, Area, Kept, Level, Tile};
use shcore::ssa::Node;
use shcore::term::Term;

use super::kernel::Member;
use super::launch::THREADS;
use crate::emit::{Ir, Shape};
use crate::slots::Field;

/// The bytes in the widest access.
pub const WIDEST: usize = 16;
/// What a block can have without asking.
const CAPACITY: usize = 48 << 10;
/// Every block copies its tables, so they must be small beside its pixels.
const MOST_TABLE_BYTES: usize = 4 << 10;
/// Higher bins are counted in the histogram itself.
const MOST_BINS: usize = 1024;

#[derive(Default)]
pub struct Shared<'a, 'c> {
    used: usize,
    tiles: HashMap<usize, Plane<'a, 'c>>,
    /// Copies of buffers that are tables.
    copies: HashMap<usize, PointerValue<'c>>,
    /// Copies of constant tables, by their pass and number.
    constants: Vec<(&'a Shape<'a>, usize, PointerValue<'c>)>,
    /// For each histogram: its first bins, and a spare counter.
    counters: Vec<(usize, PointerValue<'c>)>,
}

/// One buffer of a tile.
struct Plane<'a, 'c> {
    first: PointerValue<'c>,
    corner: [Term<'a>; 2],
    size: [usize; 2],
    pixel_bytes: usize,
}

/// The columns and rows of a tile, from its block's corner, in whole vectors.
pub fn region(tile: Tile, lanes: usize) -> [Range<i64>; 2] {
    [(0, lanes), (1, 1)].map(|(axis, unit)| {
        let [before, after] = tile.halo[axis].map(|halo| halo.next_multiple_of(unit) as i64);
        -before..tile.block[axis] as i64 + after
    })
}

/// Shares the `count` indices of something among the threads of a block.
fn for_each<'a>(ir: &'a Ir<'_>, count: Term<'a>, body: impl FnOnce(Term<'a>)) {
    let register = |name| ir.special_register(name);
    let first = register("tid.y") * register("ntid.x") + register("tid.x");
    ir.when(first.lt(count), || ir.count(first, count, THREADS, body));
}

impl<'a, 'c> Shared<'a, 'c> {
    /// Makes room, and fills in what all threads need first. `corner` is the block's, if it has tiles.
    pub fn prepare(ir: &'a Ir<'c>, members: &[Member<'a>], corner: Option<[Term<'a>; 2]>) -> Self {
        let mut this = Self::default();
        for (shape, _) in members {
            if let (Kept::Tile(tile), Some(corner)) = (shape.pass.kept(), corner) {
                this.add_tile(ir, shape, tile, corner);
            }
        }
        let tiles = this.used;
        for member in members {
            this.add_counters(ir, member.0);
            this.copy_tables(ir, member, tiles + MOST_TABLE_BYTES);
        }
        if this.used > tiles {
            ir.barrier();
        }
        this
    }

    fn allocate(&mut self, ir: &Ir<'c>, bytes: usize) -> PointerValue<'c> {
        self.used += bytes.next_multiple_of(WIDEST);
        ir.shared_memory(bytes, WIDEST)
    }

    fn add_tile(&mut self, ir: &'a Ir<'c>, shape: &Shape<'_>, tile: Tile, block: [Term<'a>; 2]) {
        let region = region(tile, shape.lanes);
        let corner = [0, 1].map(|axis| block[axis] + i128::from(region[axis].start));
        let size = region.map(Iterator::count);
        for buffer in shape.pass.written() {
            let pixel_bytes = shape.buffers[buffer].pixel_bytes();
            // A reader's outer lanes, whose results are dropped, load from beyond the rows' ends.
            let margin = (shape.lanes * pixel_bytes + WIDEST).next_multiple_of(WIDEST);
            let start = self.allocate(ir, size[0] * size[1] * pixel_bytes + 2 * margin);
            let first = ir.offset(start, ir.int(I32, margin));
            self.tiles.insert(buffer, Plane { first, corner, size, pixel_bytes });
        }
    }

    fn add_counters(&mut self, ir: &'a Ir<'c>, shape: &Shape<'_>) {
        let bytes = 4 * (MOST_BINS + 1);
        // A thread that gives up would not add its share at the end.
        for buffer in shape.pass.counted().into_iter().filter(|_| !shape.pass.can_give_up()) {
            if self.used + bytes <= CAPACITY {
                let counters = self.allocate(ir, bytes);
                for_each(ir, ir.int(I32, MOST_BINS + 1), |bin| {
                    ir.store(ir.offset(counters, bin * 4), ir.int(U32, 0), 4)
                });
                self.counters.push((buffer, counters));
            }
        }
    }

    /// Copies the tables in which each pixel looks at a place of its own, until `limit` bytes are in use.
    fn copy_tables(&mut self, ir: &'a Ir<'c>, &(shape, ref slots): &Member<'a>, limit: usize) {
        let (function, levels) = (shape.pass.function(), shape.pass.levels());
        let copy = |this: &mut Self, bytes: usize, source: &dyn Fn() -> PointerValue<'c>| {
            (this.used + bytes <= limit.min(CAPACITY)).then(|| {
                let (size, source) = (1 << (bytes | 4).trailing_zeros(), source());
                let (copy, ty) = (this.allocate(ir, bytes), Scalar::int(8 * size as u32, false));
                for_each(ir, ir.int(I32, bytes / size), |word| {
                    let at = word * size as i128;
                    let value = ir.load_fixed(ir.offset(source, at), ty, None, size, true);
                    ir.store(ir.offset(copy, at), value, size);
                });
                copy
            })
        };
        let (mut buffers, mut tables) = (Vec::new(), Vec::new());
        for (value, instruction) in function.iter().filter(|each| levels[each.0] == Level::Pixel) {
            match (instruction.node, shape.accesses.fetches.get(value)) {
                (Node::Fetch(channel, _), Some(Access::Scattered(Some(_)))) => {
                    buffers.push(channel.buffer)
                }
                (Node::Table(table), _) => tables.push(table),
                _ => {}
            }
        }
        for list in [&mut buffers, &mut tables] {
            list.sort_unstable();
            list.dedup();
        }
        for buffer in buffers {
            let Area::Table(entries) = shape.buffers[buffer].size else { continue };
            let source = || ir.pointer(slots[shape.slots.buffer(buffer, Field::Address)]);
            if !self.copies.contains_key(&buffer) {
                let copy = copy(self, entries * shape.buffers[buffer].pixel_bytes(), &source);
                self.copies.extend(copy.map(|copy| (buffer, copy)));
            }
        }
        for table in tables {
            let entries = function.table(table);
            let bytes = entries.len() * entries[0].ty().bytes().max(1);
            let copy = copy(self, bytes, &|| ir.constant_table(entries, false));
            self.constants.extend(copy.map(|copy| (shape, table, copy)));
        }
    }

    /// The copies of the constant tables of a pass.
    pub fn constant_tables(&self, shape: &Shape<'_>) -> HashMap<usize, PointerValue<'c>> {
        let own = self.constants.iter().filter(|copy| std::ptr::eq(copy.0.pass, shape.pass));
        own.map(|&(_, table, copy)| (table, copy)).collect()
    }

    /// Column 0 of row `y` of a buffer that is here, and the first and last column if it is a tile.
    pub fn row(
        &self,
        ir: &'a Ir<'c>,
        buffer: usize,
        y: Term<'a>,
    ) -> Option<(PointerValue<'c>, Option<[Term<'a>; 2]>)> {
        let Some(&Plane { first, corner: [left, top], size, pixel_bytes }) =
            self.tiles.get(&buffer)
        else {
            return self.copies.get(&buffer).map(|&copy| (copy, None));
        };
        let pixels = (y - top) * size[0] as i128 - left;
        let start = ir.offset(first, pixels.cast(I64) * pixel_bytes as i128);
        Some((start, Some([left, left + (size[0] as i128 - 1)])))
    }

    /// Adds 1 to each of `bins`, which are at most the histogram's width.
    pub fn count(
        &self,
        ir: &'a Ir<'c>,
        buffer: usize,
        (histogram, width): (PointerValue<'c>, Term<'a>),
        bins: Term<'a>,
    ) {
        let counters = self.counters.iter().find(|entry| entry.0 == buffer);
        for bin in ir.scalars(bins) {
            let add = |counters, bin: Term<'a>| {
                ir.atomic(AtomicRMWBinOp::Add, ir.offset(counters, bin.cast(I64) * 4), bin.lit(1))
            };
            let mut direct = bin.lt(width.cast(U32));
            if let Some(&(_, counters)) = counters {
                add(counters, bin.min(MOST_BINS as i128));
                direct = direct & bin.ge(MOST_BINS as i128);
            }
            ir.when(direct, || add(histogram, bin));
        }
    }

    /// Adds the block's counters to their histograms.
    pub fn add_up_counts(&self, ir: &'a Ir<'c>, (shape, slots): &Member<'a>) {
        for &(buffer, counters) in &self.counters {
            ir.barrier();
            let field = |field| slots[shape.slots.buffer(buffer, field)];
            for_each(ir, field(Field::Width).cast(I32).min(MOST_BINS as i128), |bin| {
                let count = ir.load(ir.offset(counters, bin * 4), U32, None, 4);
                let total = ir.offset(ir.pointer(field(Field::Address)), bin * 4);
                ir.when(count.differs(0), || ir.atomic(AtomicRMWBinOp::Add, total, count));
            });
        }
    }
}

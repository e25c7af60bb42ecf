//! How the CPU's code moves a vector of pixels between its rows and the registers.

use std::cell::RefCell;
use std::collections::HashMap;

use inkwell::basic_block::BasicBlock;
use inkwell::values::PointerValue;
use shcore::Scalar::{I32, I64};
use shcore::plan::Window;
use shcore::term::Term;

use super::counting;
use super::kernel::finish;
use super::memory::CACHE_LINE;
use super::outline::Outline;
use crate::emit::{Ir, Memory, Shape};

/// What the rows of a band have loaded, by stream, first pixel and count.
pub struct Windows<'a, 'c> {
    /// The first block of the loop. Only what is loaded there is at hand everywhere after.
    block: BasicBlock<'c>,
    loaded: RefCell<HashMap<(usize, i64, usize), Term<'a>>>,
}

impl<'c> Windows<'_, 'c> {
    pub fn new(ir: &Ir<'c>) -> Self {
        Self { block: ir.current(), loaded: RefCell::default() }
    }
}

/// Plain vector loads and stores at column `x`, for row `home` of a band.
pub struct Direct<'a, 'c, 'r> {
    pub ir: &'a Ir<'c>,
    pub shape: &'a Shape<'a>,
    pub outline: &'r Outline,
    pub home: usize,
    pub rows: &'r [PointerValue<'c>],
    pub slots: &'r [Term<'a>],
    pub windows: &'r Windows<'a, 'c>,
    pub x: Term<'a>,
}

impl<'a, 'c> Direct<'a, 'c, '_> {
    /// Asks for this vector's part of the rows that are needed next.
    pub fn prefetch(&self) {
        let ir = self.ir;
        for (row, buffer, _) in self.outline.prefetched_rows().filter(|row| row.2 == self.home) {
            let bytes = self.shape.lanes * self.shape.buffers[buffer].pixel_bytes();
            for line in (0..bytes).step_by(CACHE_LINE) {
                let address = ir.offset(self.pixel(row, buffer), ir.int(I64, line));
                // To be read, into the second cache, as data.
                let [read, locality, data] = [0, 2, 1].map(|flag| ir.value(ir.int(I32, flag)));
                let arguments = [address.into(), read, locality, data];
                ir.call("llvm.prefetch", &[address.get_type().into()], &arguments);
            }
        }
    }

    fn pixel(&self, row: usize, buffer: usize) -> PointerValue<'c> {
        self.ir.offset(self.rows[row], self.x * self.shape.buffers[buffer].pixel_bytes() as i128)
    }

    /// The samples of `count` pixels of one of the band's streams.
    fn load(&self, index: usize, first: i64, count: usize) -> Term<'a> {
        if let Some(&loaded) = self.windows.loaded.borrow().get(&(index, first, count)) {
            return loaded;
        }
        let stream = &self.outline.band.streams[index];
        let buffer = &self.shape.buffers[stream.buffer];
        let pixel =
            ((self.x * i128::from(stream.scale)) >> i128::from(stream.shift)) + i128::from(first);
        let start = self.ir.offset(self.rows[index], pixel * buffer.pixel_bytes() as i128);
        let loaded = self.ir.load(start, buffer.sample, Some(count * buffer.channels), 1);
        if self.ir.current() == self.windows.block {
            self.windows.loaded.borrow_mut().insert((index, first, count), loaded);
        }
        loaded
    }

    /// A window of scratch, put together from the cache lines that it lies in.
    ///
    /// A 64-byte load from anywhere else takes two accesses. A scratch row holds the whole of
    /// each line that it or its margins touch.
    fn realigned(&self, index: usize, &Window { first, count, .. }: &Window) -> Option<Term<'a>> {
        let buffer = &self.shape.buffers[self.outline.band.streams[index].buffer];
        let (line, pixel_bytes) = (CACHE_LINE / buffer.pixel_bytes(), buffer.pixel_bytes());
        let pays = self.ir.permutes
            && self.outline.in_margins[index]
            && buffer.channels == 1
            && count.is_power_of_two()
            && count >= line
            // Every other window, so that the loads and the shuffles share the work.
            && first % 2 == 0
            && first * pixel_bytes as i64 % 4 == 0;
        let skipped = pays.then(|| first.rem_euclid(line as i64) as usize)?;
        (skipped != 0).then(|| {
            let load = |at: usize| self.load(index, first - skipped as i64 + at as i64, line);
            let lines: Vec<Term<'a>> = (0..=count).step_by(line).map(load).collect();
            let shift =
                |pair: &[Term<'a>]| self.ir.shuffle(pair[0], pair[1], skipped..skipped + line);
            self.ir.concatenate(lines.windows(2).map(shift).collect())
        })
    }
}

impl<'a, 'c> Memory<'a, 'c> for Direct<'a, 'c, '_> {
    fn window(&self, stream: usize, window: &Window) -> Term<'a> {
        let index = self.outline.band.merged[self.home][stream];
        self.realigned(index, window)
            .unwrap_or_else(|| self.load(index, window.first, window.count))
    }

    fn row(&self, stream: usize) -> PointerValue<'c> {
        self.rows[self.outline.band.merged[self.home][stream]]
    }

    fn store(&self, buffer: usize, samples: Term<'a>) {
        let row = self.outline.written_rows().find(|row| (row.1, row.2) == (buffer, self.home));
        self.ir.store(self.pixel(row.expect("a stored buffer is written").0, buffer), samples, 1);
    }

    fn count(&self, buffer: usize, bins: Term<'a>) {
        counting::count(self.ir, |field| self.slots[self.shape.slots.buffer(buffer, field)], bins);
    }

    fn give_up(&self) {
        finish(self.ir, 1);
    }
}

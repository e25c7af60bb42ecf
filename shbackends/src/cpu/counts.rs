//! The tables in which one thread counts its part of a histogram.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use shcore::Result;

use super::memory::{Block, Pool};
use crate::slots::Rows;

/// The height by which a kernel is told that a histogram has a counter for each pair of bins.
pub const COUNTS_PAIRS: usize = 0;
/// Neighbours often share a bin, and an increment must wait for the last one of its counter, so
/// neighbouring lanes count in different copies. A power of two.
const MOST_COPIES: usize = 8;
/// The counters that stay in the first cache beside the pixels.
const CACHED_COUNTERS: usize = 4096;
/// Up to this many bins, a counter for each pair of them stays in the second cache.
const MOST_PAIRED_BINS: usize = 256;
/// The pixels that it takes to repay clearing and adding up one counter of a pair.
const PIXELS_PER_PAIR: usize = 2;

/// Rows of private counters: one for each bin, and a last one for what is dropped.
///
/// Either each row is a copy of the histogram, or one increment counts two pixels, of which one
/// gives the row and the other the column.
pub struct Counts<'a> {
    shared: Rows,
    /// The rows, or [`COUNTS_PAIRS`].
    height: usize,
    counters: usize,
    memory: Block<'a>,
}

impl<'a> Counts<'a> {
    /// Zeroed counters for about `pixels` of the histogram in `shared`.
    pub fn new(shared: Rows, pixels: usize, pool: &'a Pool) -> Result<Self> {
        let (bins, row) = (shared.size[0], shared.size[0] + 1);
        let (height, counters) =
            if bins <= MOST_PAIRED_BINS && pixels >= PIXELS_PER_PAIR * row * row {
                (COUNTS_PAIRS, row * row)
            } else {
                let copies = 1 << (CACHED_COUNTERS / bins).clamp(1, MOST_COPIES).ilog2();
                (copies, copies * row)
            };
        let memory = pool.take(counters * size_of::<u32>())?;
        let mut this = Self { shared, height, counters, memory };
        this.counters().fill(0);
        Ok(this)
    }

    /// What a kernel is given in place of the shared histogram.
    pub fn rows(&self) -> Rows {
        let bins = self.shared.size[0];
        let stride = (bins + 1) * size_of::<u32>();
        Rows { address: self.memory.address, stride, size: [bins, self.height] }
    }

    fn counters(&mut self) -> &mut [u32] {
        let first = with_exposed_provenance_mut(self.memory.address as usize);
        // SAFETY: the block is aligned, initialised, this large, and borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(first, self.counters) }
    }

    /// Adds the counters up into the first row, and returns its bins.
    fn totals(&mut self) -> &[u32] {
        let (bins, paired) = (self.shared.size[0], self.height == COUNTS_PAIRS);
        let add = |total: &mut u32, count: u32| *total = total.wrapping_add(count);
        let sum = |row: &[u32]| row.iter().copied().fold(0, u32::wrapping_add);
        let (totals, rest) = self.counters().split_at_mut(bins + 1);
        if paired {
            totals[0] = totals[0].wrapping_add(sum(totals));
        }
        for (row, bin) in rest.chunks(bins + 1).zip(1..) {
            totals.iter_mut().zip(row).for_each(|(total, &count)| add(total, count));
            if paired {
                add(&mut totals[bin], sum(row));
            }
        }
        &totals[..bins]
    }

    /// Adds what was counted to the shared histogram.
    ///
    /// # Safety
    /// That must be a live, aligned row of `u32`s, which other threads use only in this way meanwhile.
    pub unsafe fn merge(mut self) {
        let shared = with_exposed_provenance_mut::<u32>(self.shared.address as usize);
        for (bin, &count) in self.totals().iter().enumerate().filter(|(_, count)| **count != 0) {
            // SAFETY: the bin is within the row, for which the caller vouches.
            unsafe { AtomicU32::from_ptr(shared.add(bin)) }.fetch_add(count, Relaxed);
        }
    }
}

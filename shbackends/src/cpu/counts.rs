//! The tables in which one thread counts its part of a histogram.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use shcore::Result;

use super::memory::{Block, Pool};
use crate::slots::Rows;

/// Neighbours often share a bin, and an increment must wait for the last one of its counter, so
/// neighbouring lanes count in different copies. A power of two.
const MOST_COPIES: usize = 8;
/// The counters that stay in the first cache beside the pixels.
const CACHED_COUNTERS: usize = 4096;

/// Private copies of a histogram, one in each row. After each comes a counter for what is dropped.
pub struct Counts<'a> {
    shared: Rows,
    copies: usize,
    memory: Block<'a>,
}

impl<'a> Counts<'a> {
    /// Zeroed copies of the histogram in `shared`.
    pub fn new(shared: Rows, pool: &'a Pool) -> Result<Self> {
        let bins = shared.size[0];
        let copies = 1 << (CACHED_COUNTERS / bins).clamp(1, MOST_COPIES).ilog2();
        let memory = pool.take(copies * (bins + 1) * size_of::<u32>())?;
        let mut this = Self { shared, copies, memory };
        this.counters().fill(0);
        Ok(this)
    }

    /// What a kernel is given in place of the shared histogram.
    pub fn rows(&self) -> Rows {
        let bins = self.shared.size[0];
        let stride = (bins + 1) * size_of::<u32>();
        Rows { address: self.memory.address, stride, size: [bins, self.copies] }
    }

    fn counters(&mut self) -> &mut [u32] {
        let first = with_exposed_provenance_mut(self.memory.address as usize);
        // SAFETY: the block is aligned, initialised, this large, and borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(first, self.copies * (self.shared.size[0] + 1)) }
    }

    /// Adds what was counted to the shared histogram.
    ///
    /// # Safety
    /// That must be a live, aligned row of `u32`s, which other threads use only in this way meanwhile.
    pub unsafe fn merge(mut self) {
        let Rows { address, size: [bins, _], .. } = self.shared;
        let (shared, counters) =
            (with_exposed_provenance_mut::<u32>(address as usize), self.counters());
        for bin in 0..bins {
            let count =
                counters[bin..].iter().step_by(bins + 1).copied().fold(0, u32::wrapping_add);
            if count != 0 {
                // SAFETY: the bin is within the row, for which the caller vouches.
                unsafe { AtomicU32::from_ptr(shared.add(bin)) }.fetch_add(count, Relaxed);
            }
        }
    }
}

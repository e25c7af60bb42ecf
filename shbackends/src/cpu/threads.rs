//! Shares rows among the threads of the current rayon pool.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use shcore::{Error, Result};

/// About as many vector instructions as it takes to wake a thread.
const WORK_PER_THREAD: usize = 60_000;

/// Hands out strips of rows, which shrink toward the end so that threads finish together.
pub struct Strips {
    next: AtomicUsize,
    height: usize,
    threads: usize,
    least: usize,
    error: OnceLock<Error>,
}

impl Strips {
    /// The rows that a thread gets on average.
    pub fn rows_each(&self) -> usize {
        self.height / self.threads
    }

    pub fn take(&self) -> Option<Range<usize>> {
        let end = |start: usize| {
            self.height
                .min(start + ((self.height - start) / (3 * self.threads - 2)).max(self.least))
        };
        let advance =
            |start| (start < self.height && self.error.get().is_none()).then(|| end(start));
        self.next.fetch_update(Relaxed, Relaxed, advance).ok().map(|start| start..end(start))
    }
}

/// Runs `worker` on as many threads as pay, the caller's included. The first error stops them all.
///
/// Each strip costs `halo` extra rows.
pub fn share(
    height: usize,
    work_per_row: usize,
    halo: usize,
    worker: impl Fn(&Strips) -> Result<()> + Sync,
) -> Result<()> {
    let worthwhile = (height.saturating_mul(work_per_row) / WORK_PER_THREAD).min(height);
    let threads = if worthwhile > 1 { worthwhile.min(rayon::current_num_threads()) } else { 1 };
    let least = (WORK_PER_THREAD / 4).div_ceil(work_per_row.max(1)).max(3 * halo);
    let strips =
        Strips { next: AtomicUsize::new(0), height, threads, least, error: OnceLock::new() };
    let work = || _ = worker(&strips).map_err(|error| strips.error.set(error));
    if threads == 1 {
        work();
    } else {
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
    strips.error.into_inner().map_or(Ok(()), Err)
}

//! Shares rows among the threads of the current rayon pool.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use shcore::{Error, Result};
use smallvec::SmallVec;

use crate::lock;

/// About as many vector instructions as it takes to wake a thread.
const WORK_PER_THREAD: usize = 60_000;
/// The caller waits this long for the other threads before it sleeps, since waking takes as long.
const PATIENCE: Duration = Duration::from_micros(50);

/// The rows that are to be shared.
#[derive(Clone, Copy)]
pub struct Load {
    pub height: usize,
    pub work_per_row: usize,
    /// The extra rows that it costs to start somewhere new.
    pub halo: usize,
    /// Strips start on multiples of this.
    pub grain: usize,
}

/// The rows that one thread has still to do, on a cache line of their own.
#[repr(align(64))]
struct Share(Mutex<Range<usize>>);

struct Shared {
    load: Load,
    /// The height of a strip.
    step: usize,
    shares: SmallVec<[Share; 1]>,
    error: OnceLock<Error>,
}

/// One thread's strips of rows. It works down its own share, and then takes over the lower half of
/// the largest that is left, so it seldom starts somewhere new.
#[derive(Clone, Copy)]
pub struct Strips<'a> {
    shared: &'a Shared,
    thread: usize,
}

impl Strips<'_> {
    /// The rows that a thread gets on average.
    pub fn rows_each(&self) -> usize {
        self.shared.load.height / self.shared.shares.len()
    }

    fn take_over(&self) -> Option<Range<usize>> {
        let Shared { load, shares, .. } = self.shared;
        let mut rows = lock(&shares.iter().max_by_key(|share| lock(&share.0).len())?.0);
        let middle = (rows.start + (rows.len() + load.halo) / 2).next_multiple_of(load.grain);
        (middle < rows.end).then(|| middle..std::mem::replace(&mut rows.end, middle))
    }
}

impl Iterator for Strips<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let own = &self.shared.shares[self.thread].0;
        while self.shared.error.get().is_none() {
            let mut rows = lock(own);
            if !rows.is_empty() {
                let end = rows.end.min(rows.start + self.shared.step);
                return Some(std::mem::replace(&mut rows.start, end)..end);
            }
            drop(rows);
            let taken = self.take_over()?;
            *lock(own) = taken;
        }
        None
    }
}

/// Runs `worker` on as many threads as pay, the caller's included. The first error stops them all.
pub fn share(load: Load, worker: impl Fn(Strips<'_>) -> Result<()> + Sync) -> Result<()> {
    let Load { height, work_per_row, grain, .. } = load;
    let grains = height.div_ceil(grain);
    let worthwhile = (height.saturating_mul(work_per_row) / WORK_PER_THREAD).min(grains);
    let threads = if worthwhile > 1 { worthwhile.min(rayon::current_num_threads()) } else { 1 };
    let start = |thread: usize| height.min(grains * thread / threads * grain);
    let shared = Shared {
        load,
        step: (WORK_PER_THREAD / 4).div_ceil(work_per_row.max(1)).next_multiple_of(grain),
        shares: (0..threads).map(|at| Share(Mutex::new(start(at)..start(at + 1)))).collect(),
        error: OnceLock::new(),
    };
    let work = |thread| {
        _ = worker(Strips { shared: &shared, thread }).map_err(|error| shared.error.set(error));
    };
    if threads == 1 {
        work(0);
    } else {
        let (work, started, finished) = (&work, &AtomicUsize::new(0), &AtomicUsize::new(0));
        rayon::in_place_scope(|scope| {
            for thread in 1..threads {
                scope.spawn(move |_| {
                    started.fetch_add(1, Relaxed);
                    work(thread);
                    finished.fetch_add(1, Relaxed);
                });
            }
            work(0);
            let since = Instant::now();
            while finished.load(Relaxed) < started.load(Relaxed) && since.elapsed() < PATIENCE {
                std::hint::spin_loop();
            }
        });
    }
    shared.error.into_inner().map_or(Ok(()), Err)
}

//! One thread's work on a stored pass, and on the rings of rows that it reads.

use std::ptr::{copy_nonoverlapping, with_exposed_provenance, with_exposed_provenance_mut};

use shcore::Result;
use smallvec::{SmallVec, smallvec};

use super::edges::{Cuts, Segment};
use super::kernel::Kernel;
use super::memory::{Block, Pool};

/// A pass, prepared for one run.
pub struct Job<'a> {
    pub kernel: &'a Kernel,
    pub slots: Vec<u64>,
    pub cuts: Cuts,
    pub sources: Vec<RingSource>,
    pub fills: Vec<Fill>,
    /// The number of places in its ring, and where each written buffer starts in one; last, their size.
    pub ring: Option<(usize, Vec<usize>)>,
}

/// A stream whose rows are in the ring of an earlier job.
pub struct RingSource {
    pub stream: usize,
    pub job: usize,
    pub offset: usize,
}

/// Bytes of a written row that are copied into its margin.
pub struct Fill {
    pub row: usize,
    pub from: i64,
    pub to: i64,
    pub bytes: usize,
}

/// # Safety
/// Both ranges must be live, and must not overlap.
#[inline]
pub unsafe fn copy(from: u64, to: u64, bytes: usize) {
    let (from, to) = (
        with_exposed_provenance::<u8>(from as usize),
        with_exposed_provenance_mut::<u8>(to as usize),
    );
    // SAFETY: the caller vouches for them. Single pixels are common, and cheaper without a call.
    unsafe {
        match bytes {
            1 => copy_nonoverlapping(from, to, 1),
            2 => copy_nonoverlapping(from, to, 2),
            4 => copy_nonoverlapping(from, to, 4),
            _ => copy_nonoverlapping(from, to, bytes),
        }
    }
}

/// Room for one row of each buffer of a ring.
struct Place {
    address: u64,
    row: Option<u32>,
    /// How many rows that are being computed need it to stay.
    pins: u32,
}

type Addresses = SmallVec<[u64; 16]>;

#[derive(Default)]
struct State {
    places: Vec<Place>,
    addresses: Addresses,
    /// The place that each source has pinned.
    pinned: SmallVec<[Option<usize>; 16]>,
}

pub struct Worker<'a> {
    jobs: &'a [Job<'a>],
    states: SmallVec<[State; 1]>,
    redirected: Addresses,
    staging: Block<'a>,
    /// Places beyond those that the rings were planned with.
    extra: Vec<Vec<u8>>,
}

impl<'a> Worker<'a> {
    pub fn new(jobs: &'a [Job<'a>], pool: &'a Pool) -> Result<Self> {
        let shape = |job: &Job<'_>| {
            job.ring.as_ref().map_or((0, 0), |(rows, offsets)| (*rows, offsets[offsets.len() - 1]))
        };
        let staging_bytes = jobs.iter().map(|job| job.cuts.staging_bytes).max().unwrap_or(0);
        let staging = pool.take(
            staging_bytes + jobs.iter().map(shape).map(|(rows, bytes)| rows * bytes).sum::<usize>(),
        )?;
        let mut next = staging.address + staging_bytes as u64;
        let state = |job: &Job<'_>| {
            let (rows, bytes) = shape(job);
            let places = (0..rows)
                .map(|_| Place {
                    address: {
                        next += bytes as u64;
                        next - bytes as u64
                    },
                    row: None,
                    pins: 0,
                })
                .collect();
            State {
                places,
                addresses: smallvec![0; job.kernel.streams.len() + job.kernel.written.len()],
                pinned: smallvec![None; job.sources.len()],
            }
        };
        Ok(Self {
            jobs,
            states: jobs.iter().map(state).collect(),
            redirected: Addresses::new(),
            staging,
            extra: Vec::new(),
        })
    }

    /// Computes row `y` of the last job, and returns whether every loop ended.
    ///
    /// # Safety
    /// The jobs must be those of live buffers, and no other thread may use row `y` of the written ones.
    pub unsafe fn row(&mut self, y: usize) -> bool {
        // SAFETY: the caller vouches for it.
        unsafe { self.compute(self.jobs.len() - 1, y as u32, 0) }
    }

    /// Computes a row of a job, into the place at `place` if it has a ring.
    unsafe fn compute(&mut self, index: usize, y: u32, place: u64) -> bool {
        let job = &self.jobs[index];
        // SAFETY: there is an address for each stream and each written buffer, and those that are
        // row numbers are replaced below. Fills lie within a row and its margins.
        unsafe {
            (job.kernel.rows)(
                job.slots.as_ptr(),
                self.states[index].addresses.as_mut_ptr(),
                y as i32,
            );
            if !job.sources.is_empty() && !self.gather_sources(index) {
                return false;
            }
            if let Some((_, offsets)) = &job.ring {
                let written = &mut self.states[index].addresses[job.kernel.streams.len()..];
                written
                    .iter_mut()
                    .zip(offsets)
                    .for_each(|(address, &offset)| *address = place + offset as u64);
            }
            let ended = job.cuts.segments.iter().all(|segment| self.segment(index, segment, y));
            for fill in &job.fills {
                let row = self.states[index].addresses[fill.row];
                copy(
                    row.wrapping_add_signed(fill.from),
                    row.wrapping_add_signed(fill.to),
                    fill.bytes,
                );
            }
            for (position, source) in job.sources.iter().enumerate() {
                if let Some(place) = self.states[index].pinned[position].take() {
                    self.states[source.job].places[place].pins -= 1;
                }
            }
            ended
        }
    }

    /// Replaces the row numbers of a job's sources by addresses, computing the rows that are missing.
    unsafe fn gather_sources(&mut self, index: usize) -> bool {
        let sources = &self.jobs[index].sources;
        loop {
            // Rows are computed from the top down, so that their own sources move one way too.
            let mut missing: Option<(u32, usize)> = None;
            for (position, source) in sources.iter().enumerate() {
                if self.states[index].pinned[position].is_some() {
                    continue;
                }
                let row = self.states[index].addresses[source.stream] as u32;
                let Some(found) = self.find(source.job, |place| place.row == Some(row), row) else {
                    missing = missing.min(Some((row, source.job))).or(Some((row, source.job)));
                    continue;
                };
                let place = &mut self.states[source.job].places[found];
                place.pins += 1;
                (
                    self.states[index].addresses[source.stream],
                    self.states[index].pinned[position],
                ) = (place.address + source.offset as u64, Some(found));
            }
            let Some((row, job)) = missing else { return true };
            let free =
                self.find(job, |place| place.pins == 0, row).unwrap_or_else(|| self.add_place(job));
            self.states[job].places[free].row = Some(row);
            // SAFETY: a ring belongs to this thread alone.
            if !unsafe { self.compute(job, row, self.states[job].places[free].address) } {
                return false;
            }
        }
    }

    /// Looks at the place that `row` belongs in, and then at any that were added.
    fn find(&self, job: usize, wanted: impl Fn(&Place) -> bool, row: u32) -> Option<usize> {
        let (planned, places) = (self.jobs[job].ring.as_ref()?.0, &self.states[job].places);
        std::iter::once((row % planned as u32) as usize)
            .chain(planned..places.len())
            .find(|&place| wanted(&places[place]))
    }

    fn add_place(&mut self, job: usize) -> usize {
        let bytes =
            self.jobs[job].ring.as_ref().and_then(|ring| ring.1.last()).copied().unwrap_or(0);
        let address = self.extra.push_mut(vec![0; bytes]).as_mut_ptr().expose_provenance() as u64;
        self.states[job].places.push(Place { address, row: None, pins: 0 });
        self.states[job].places.len() - 1
    }

    unsafe fn segment(&mut self, index: usize, segment: &Segment, y: u32) -> bool {
        let (job, rows, staging) =
            (&self.jobs[index], &self.states[index].addresses, self.staging.address);
        let mut addresses = rows;
        if !segment.redirects.is_empty() {
            self.redirected.clear();
            self.redirected.extend_from_slice(rows);
            segment.redirects.iter().for_each(|&(row, origin)| {
                self.redirected[row] = staging.wrapping_add_signed(origin as i64)
            });
            addresses = &self.redirected;
        }
        // SAFETY: each copy lies within its row and the staging area. The kernel's windows lie within
        // their rows and margins, or within what was reserved for them if they are redirected.
        unsafe {
            segment.copies_in.iter().for_each(|each| {
                copy(
                    rows[each.row] + each.in_row as u64,
                    staging + each.in_staging as u64,
                    each.bytes,
                )
            });
            let (from, to) = (segment.columns.start as i32, segment.columns.end as i32);
            if (job.kernel.span)(job.slots.as_ptr(), addresses.as_ptr(), y as i32, from, to) != 0 {
                return false;
            }
            segment.copies_out.iter().for_each(|each| {
                copy(
                    staging + each.in_staging as u64,
                    rows[each.row] + each.in_row as u64,
                    each.bytes,
                )
            });
        }
        true
    }
}

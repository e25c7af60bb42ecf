//! Runs compiled passes over the caller's images.

use shcore::bind::Bindings;
use shcore::plan::{Home, Pass, Pipeline};
use shcore::{Error, Result};
use smallvec::SmallVec;

use super::counts::Counts;
use super::edges::{Cuts, wrapped_runs};
use super::kernel::Kernel;
use super::memory::{Block, Margins, Pool};
use super::threads::{self, Strips};
use super::worker::{Fill, Job, RingSource, Worker, copy};
use crate::jit::Library;
use crate::slots::Rows;
use crate::{Executable, Signature, misfit};

/// A gather reads this many bytes of a row at once.
const WORD: usize = 4;

pub struct Compiled {
    signature: Signature,
    pipeline: Pipeline,
    wide_offsets: bool,
    kernels: Vec<Kernel>,
    margins: Vec<Margins>,
    /// For each buffer, the pass that stores it.
    producers: Vec<Option<usize>>,
    /// For each pass, the buffers in which it counts.
    counted: Vec<Vec<usize>>,
    pool: Pool,
    /// Holds the kernels' code.
    _library: Library,
}

/// Whether two samples of some buffer may be 2 GiB or more apart.
pub fn needs_wide_offsets(pipeline: &Pipeline, bindings: &Bindings<'_>) -> bool {
    pipeline.buffers.iter().any(|buffer| {
        let [width, height] = buffer.size.of(bindings.sizes());
        let stride = match buffer.home {
            Home::Input { port, .. } => bindings.inputs()[port].layout().row_stride.max(WORD),
            Home::Output { port, .. } => bindings.outputs()[port].layout().row_stride,
            Home::Scratch => Margins::WIDEST.row_bytes(width, buffer.pixel_bytes()).1,
        };
        stride.saturating_mul(height) > i32::MAX as usize
    })
}

impl Executable for Compiled {
    fn fits(&self, bindings: &Bindings<'_>) -> bool {
        self.signature.fits(bindings)
            && (self.wide_offsets || !needs_wide_offsets(&self.pipeline, bindings))
    }

    fn run(&self, bindings: &mut Bindings<'_>) -> Result<()> {
        if !self.fits(bindings) {
            return Err(misfit());
        }
        bindings.check_on_host("the CPU")?;
        if bindings.is_empty() {
            return Ok(());
        }
        let (passes, mut blocks) = (&self.pipeline.passes, Vec::new());
        let rows = (0..self.pipeline.buffers.len())
            .map(|buffer| self.place(buffer, bindings, &mut blocks));
        let rows = rows.collect::<Result<SmallVec<[Rows; 8]>>>()?;
        for root in (0..passes.len()).filter(|&pass| passes[pass].ring().is_none()) {
            let serves = |&pass: &usize| passes[pass].ring().map_or(pass, |ring| ring.root) == root;
            let group: SmallVec<[usize; 4]> = (0..=root).filter(serves).collect();
            let jobs = |rows: &[Rows]| -> Vec<Job<'_>> {
                group.iter().map(|&pass| self.job(pass, &group, rows, bindings)).collect()
            };
            let [width, height] = passes[root].size().of(bindings.sizes());
            let work = |&pass: &usize| {
                let ([width, rows], kernel) =
                    (passes[pass].size().of(bindings.sizes()), &self.kernels[pass]);
                (kernel.cost * width.div_ceil(kernel.lanes)).saturating_mul(rows) / height
            };
            let halo = group
                .iter()
                .filter_map(|&pass| passes[pass].ring())
                .map(|ring| ring.halo)
                .max()
                .unwrap_or(0);
            let (work, limit) = (group.iter().map(work).sum(), bindings.iteration_limit());
            if self.counted[root].is_empty() {
                let jobs = jobs(&rows);
                threads::share(height, work, halo, |strips| self.work(&jobs, strips, limit))?;
                continue;
            }
            threads::share(height, work, halo, |strips| {
                let (mut rows, mut tables) = (rows.clone(), Vec::new());
                for &buffer in &self.counted[root] {
                    let table = Counts::new(rows[buffer], width * strips.rows_each(), &self.pool)?;
                    rows[buffer] = tables.push_mut(table).rows();
                }
                self.work(&jobs(&rows), strips, limit)?;
                // SAFETY: a histogram is scratch that is stored whole, and this pass does not read it.
                tables.into_iter().for_each(|table| unsafe { table.merge() });
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Compiled {
    pub fn new(
        signature: Signature,
        pipeline: Pipeline,
        wide_offsets: bool,
        mut kernels: Vec<Kernel>,
        library: Library,
    ) -> Self {
        let mut producers = vec![None; pipeline.buffers.len()];
        for (pass, kernel) in kernels.iter().enumerate() {
            kernel.written.iter().for_each(|&buffer| producers[buffer] = Some(pass));
        }
        let margins = Margins::plan(&pipeline, &mut kernels);
        Self {
            signature,
            counted: pipeline.passes.iter().map(Pass::counted).collect(),
            pipeline,
            wide_offsets,
            kernels,
            margins,
            producers,
            pool: Pool::default(),
            _library: library,
        }
    }

    /// Computes rows of the last of `jobs` on this thread, until none is left.
    fn work(&self, jobs: &[Job<'_>], strips: &Strips, iteration_limit: u32) -> Result<()> {
        let mut worker = Worker::new(jobs, &self.pool)?;
        // SAFETY: the jobs describe live buffers of the formats that the kernels were compiled
        // for, and each row is handed to one thread.
        let ended =
            std::iter::from_fn(|| strips.take()).flatten().all(|y| unsafe { worker.row(y) });
        if ended { Ok(()) } else { Err(Error::IterationLimit(iteration_limit)) }
    }

    /// The pass that keeps `buffer` in a ring.
    fn ring_of(&self, buffer: usize) -> Option<usize> {
        self.producers[buffer].filter(|&pass| self.pipeline.passes[pass].ring().is_some())
    }

    /// Finds a buffer's rows. Memory that this takes goes into `blocks`.
    fn place<'a>(
        &'a self,
        index: usize,
        bindings: &mut Bindings<'_>,
        blocks: &mut Vec<Block<'a>>,
    ) -> Result<Rows> {
        let buffer = &self.pipeline.buffers[index];
        let size @ [width, height] = buffer.size.of(bindings.sizes());
        let row_bytes = width * buffer.pixel_bytes();
        match Rows::bound(buffer, bindings) {
            Some(rows) if row_bytes >= WORD || matches!(buffer.home, Home::Output { .. }) => {
                Ok(rows)
            }
            Some(narrow) => {
                let address = blocks.push_mut(self.pool.take(WORD * height)?).address;
                // SAFETY: each row of the image has `row_bytes` bytes, and each of the copy has more.
                (0..height).for_each(|y| unsafe {
                    copy(
                        narrow.address + (y * narrow.stride) as u64,
                        address + (y * WORD) as u64,
                        row_bytes,
                    )
                });
                Ok(Rows { address, stride: WORD, size })
            }
            // In a ring, a row's "address" is its number, which each thread then looks up.
            None if self.producers[index].is_none() || self.ring_of(index).is_some() => {
                Ok(Rows { address: 0, stride: 1, size })
            }
            None => {
                let (start, stride) = self.margins[index].row_bytes(width, buffer.pixel_bytes());
                Ok(Rows {
                    address: blocks
                        .push_mut(self.pool.take(stride.saturating_mul(height))?)
                        .address
                        + start as u64,
                    stride,
                    size,
                })
            }
        }
    }

    /// Where each buffer of a ring starts in one of its places, and last the size of a place.
    fn ring_offsets(&self, pass: usize, rows: &[Rows]) -> impl Iterator<Item = usize> {
        let shapes = self.kernels[pass].written.iter().map(|&buffer| {
            self.margins[buffer]
                .row_bytes(rows[buffer].size[0], self.pipeline.buffers[buffer].pixel_bytes())
        });
        shapes
            .chain([(0, 0)])
            .scan(0, |used, (start, stride)| Some(std::mem::replace(used, *used + stride) + start))
    }

    /// Prepares `pass`, which is among the passes of `group`.
    fn job(&self, pass: usize, group: &[usize], rows: &[Rows], bindings: &Bindings<'_>) -> Job<'_> {
        let (plan, kernel, buffers) =
            (&self.pipeline.passes[pass], &self.kernels[pass], &self.pipeline.buffers);
        let [width, _] = plan.size().of(bindings.sizes());
        let source = |(stream, buffer): (usize, usize)| {
            let producer = self.ring_of(buffer)?;
            let offset = self
                .ring_offsets(producer, rows)
                .nth(self.kernels[producer].written.binary_search(&buffer).ok()?)?;
            Some(RingSource {
                stream,
                job: group.binary_search(&producer).expect("a ring is in its readers' group"),
                offset,
            })
        };
        let mut fills = Vec::new();
        for (index, &buffer) in kernel.written.iter().enumerate() {
            let Margins { left, right, wrap: Some(wrap) } = self.margins[buffer] else { continue };
            let (width, pixel) = (width as i64, buffers[buffer].pixel_bytes() as i64);
            let runs = [-(left as i64)..0, width..width + right as i64]
                .into_iter()
                .flat_map(|side| wrapped_runs(wrap, side, width));
            fills.extend(runs.map(|(to, from, count)| Fill {
                row: kernel.streams.len() + index,
                from: from * pixel,
                to: to * pixel,
                bytes: (count * pixel) as usize,
            }));
        }
        Job {
            kernel,
            slots: kernel.slots.fill(plan, rows, bindings),
            cuts: Cuts::new(kernel, buffers, rows, width),
            sources: kernel
                .streams
                .iter()
                .map(|stream| stream.buffer)
                .enumerate()
                .filter_map(source)
                .collect(),
            fills,
            ring: plan.ring().map(|ring| (ring.rows, self.ring_offsets(pass, rows).collect())),
        }
    }
}

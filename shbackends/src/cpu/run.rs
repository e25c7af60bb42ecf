//! Runs compiled passes over the caller's images.

use std::ptr::{copy_nonoverlapping, with_exposed_provenance_mut};

use shcore::bind::Bindings;
use shcore::plan::{Buffer, Home, Pipeline};
use shcore::{Error, Result};
use smallvec::{SmallVec, smallvec};

use super::edges::{Cuts, Segment};
use super::kernel::Kernel;
use super::threads;
use crate::jit::Library;
use crate::slots::Rows;
use crate::{Executable, Signature, failure, misfit};

/// A gather reads this many bytes of a row at once.
const WORD: usize = 4;

pub struct Compiled {
    pub signature: Signature,
    pub pipeline: Pipeline,
    pub wide_offsets: bool,
    pub kernels: Vec<Kernel>,
    /// Holds the kernels' code.
    pub _library: Library,
}

fn scratch_stride(buffer: &Buffer, width: usize) -> usize {
    (width * buffer.pixel_bytes()).next_multiple_of(64)
}

/// Whether two samples of some buffer may be 2 GiB or more apart.
pub fn needs_wide_offsets(pipeline: &Pipeline, bindings: &Bindings<'_>) -> bool {
    pipeline.buffers.iter().any(|buffer| {
        let [width, height] = bindings.sizes().of(buffer.size);
        let stride = match buffer.home {
            Home::Input { port, .. } => bindings.inputs()[port].layout().row_stride,
            Home::Output { port, .. } => bindings.outputs()[port].layout().row_stride,
            Home::Scratch => 0,
        };
        stride.max(scratch_stride(buffer, width)).saturating_mul(height) > i32::MAX as usize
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
        if bindings.is_empty() {
            return Ok(());
        }
        let mut owned = Vec::new();
        let buffers = &self.pipeline.buffers;
        let rows = buffers
            .iter()
            .map(|buffer| place(buffer, bindings, &mut owned))
            .collect::<Result<SmallVec<[Rows; 8]>>>()?;
        for (pass, kernel) in self.pipeline.passes.iter().zip(&self.kernels) {
            let [width, height] = bindings.sizes().of(pass.size());
            let (slots, cuts) = (
                kernel.slots.fill(pass, &rows, bindings),
                Cuts::new(kernel, buffers, &rows, width),
            );
            let finished =
                threads::share(height, kernel.cost * width.div_ceil(kernel.lanes), |strips| {
                    let mut worker = Worker::new(kernel, &slots, &cuts);
                    // SAFETY: the slots describe live buffers of the formats that the kernel was compiled
                    // for, the cuts were made for them, and each row is handed to one thread.
                    std::iter::from_fn(|| strips.take())
                        .flatten()
                        .all(|y| unsafe { worker.row(y as i32) })
                });
            if !finished {
                return Err(Error::IterationLimit(bindings.iteration_limit()));
            }
        }
        Ok(())
    }
}

/// Finds a buffer's rows. Memory that this takes goes into `owned`.
fn place(buffer: &Buffer, bindings: &mut Bindings<'_>, owned: &mut Vec<Vec<u64>>) -> Result<Rows> {
    let size @ [width, height] = bindings.sizes().of(buffer.size);
    let (bound, row_bytes) = (Rows::bound(buffer, bindings), width * buffer.pixel_bytes());
    let stride = match bound {
        Some(rows) if row_bytes >= WORD || matches!(buffer.home, Home::Output { .. }) => {
            return Ok(rows);
        }
        Some(_) => WORD,
        None => scratch_stride(buffer, width),
    };
    let memory = stride
        .checked_mul(height)
        .and_then(|bytes| bytemuck::allocation::try_zeroed_vec(bytes.div_ceil(8)).ok());
    let memory = owned.push_mut(memory.ok_or_else(|| {
        failure("out of memory", format!("a stage of {width}x{height} does not fit"))
    })?);
    let start = memory.as_mut_ptr().cast::<u8>();
    if let Some(narrow) = bound {
        for y in 0..height {
            // SAFETY: row `y` of the image has `row_bytes` bytes, and that of the copy has more.
            unsafe {
                copy_nonoverlapping(
                    pointer(narrow.address, y * narrow.stride),
                    start.add(y * stride),
                    row_bytes,
                )
            };
        }
    }
    Ok(Rows { address: start.expose_provenance() as u64, stride, size })
}

fn pointer(address: u64, offset: usize) -> *mut u8 {
    with_exposed_provenance_mut(address as usize + offset)
}

/// One thread's state for one pass.
struct Worker<'a> {
    kernel: &'a Kernel,
    slots: &'a [u64],
    cuts: &'a Cuts,
    addresses: SmallVec<[u64; 16]>,
    redirected: SmallVec<[u64; 16]>,
    staging: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(kernel: &'a Kernel, slots: &'a [u64], cuts: &'a Cuts) -> Self {
        let addresses: SmallVec<_> = smallvec![0; kernel.streams.len() + kernel.written.len()];
        Self {
            kernel,
            slots,
            cuts,
            redirected: addresses.clone(),
            addresses,
            staging: vec![0; cuts.staging_bytes],
        }
    }

    /// Computes row `y`, and returns whether every loop ended.
    ///
    /// # Safety
    /// The slots and cuts must be those of live buffers, and no other thread may use row `y` of the written ones.
    unsafe fn row(&mut self, y: i32) -> bool {
        let cuts = self.cuts;
        // SAFETY: there is an address for each stream and each written buffer.
        unsafe {
            (self.kernel.rows)(self.slots.as_ptr(), self.addresses.as_mut_ptr(), y);
            cuts.segments.iter().all(|segment| self.segment(segment, y))
        }
    }

    /// # Safety
    /// As for [`row`](Self::row), which must have found the addresses.
    unsafe fn segment(&mut self, segment: &Segment, y: i32) -> bool {
        let staging = self.staging.as_mut_ptr();
        let mut addresses = &self.addresses;
        if !segment.redirects.is_empty() {
            self.redirected.copy_from_slice(addresses);
            for &(row, origin) in &segment.redirects {
                self.redirected[row] = staging.wrapping_offset(origin).expose_provenance() as u64;
            }
            addresses = &self.redirected;
        }
        // SAFETY: each copy lies within its row and the staging area. The kernel's windows lie within
        // their rows, or within what was reserved for them if they are redirected.
        unsafe {
            for copy in &segment.copies_in {
                copy_nonoverlapping(
                    pointer(self.addresses[copy.row], copy.in_row),
                    staging.add(copy.in_staging),
                    copy.bytes,
                );
            }
            if (self.kernel.span)(
                self.slots.as_ptr(),
                addresses.as_ptr(),
                y,
                segment.columns.start as i32,
                segment.columns.end as i32,
            ) != 0
            {
                return false;
            }
            for copy in &segment.copies_out {
                copy_nonoverlapping(
                    staging.add(copy.in_staging),
                    pointer(self.addresses[copy.row], copy.in_row),
                    copy.bytes,
                );
            }
        }
        true
    }
}

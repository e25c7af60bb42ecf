//! Memory that stays on a GPU between runs.

use std::any::Any;

use shcore::storage::Resident;
use shcore::{Error, Result};

use super::kernel::ALIGNMENT;
use super::pool::Lease;
use super::{CudaSlice, Gpu};

/// The bytes of an image on a GPU.
///
/// All work on them is ordered in the queue of `gpu`. Another queue follows that one before it
/// uses them, and is followed or waited for afterwards.
pub struct GpuMemory {
    pub(super) gpu: Gpu,
    address: u64,
    bytes: usize,
    /// `None` for a caller's memory.
    _lease: Option<Lease>,
}

impl GpuMemory {
    pub(super) fn of(resident: &dyn Resident) -> Result<&Self> {
        let memory = (resident as &dyn Any).downcast_ref();
        memory.ok_or_else(|| Error::Binding("an image is on an unknown device".into()))
    }

    /// Its `CUdeviceptr`.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Resident for GpuMemory {
    fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Gpu {
    /// The distance at which kernels want rows of this many bytes.
    pub fn stride(row_bytes: usize) -> usize {
        // Long rows start on a cache line, so that a warp's access spans as few as it can.
        row_bytes.next_multiple_of(if row_bytes > 1024 { 128 } else { ALIGNMENT })
    }

    /// New memory that holds zeros.
    pub fn zeroed(&self, bytes: usize) -> Result<GpuMemory> {
        let lease = self.runtime.pool.lease(&self.queue, bytes)?;
        if bytes > 0 {
            // SAFETY: the bytes were just leased for this queue.
            unsafe { self.queue.stream.zero(lease.address, bytes)? };
        }
        Ok(GpuMemory { gpu: self.clone(), address: lease.address, bytes, _lease: Some(lease) })
    }

    /// The caller's memory, which is never freed here.
    pub fn borrow<T>(&self, slice: CudaSlice<T>) -> GpuMemory {
        GpuMemory { gpu: self.clone(), address: slice.address, bytes: slice.bytes, _lease: None }
    }
}

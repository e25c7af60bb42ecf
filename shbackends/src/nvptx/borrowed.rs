//! Streams and memory that belong to a caller who already uses CUDA.

use std::ffi::c_void;
use std::marker::PhantomData;

use shcore::storage::Sample;
use shcore::{Error, Result};

use super::driver::StreamHandle;

/// A caller's CUDA stream, for `Device::on_stream`.
#[derive(Debug)]
pub struct CudaStream(StreamHandle);

impl CudaStream {
    /// Borrows a `CUstream` or `cudaStream_t`. Null is the legacy default stream.
    ///
    /// # Safety
    /// The stream must belong to the primary context of the GPU that it is given to, which is the
    /// context that the CUDA runtime uses. It must outlive that device, its clones, and their
    /// kernels and images, and must not be capturing a graph while they use it.
    pub unsafe fn borrow(stream: *mut c_void) -> Self {
        Self(stream.expose_provenance())
    }

    pub(super) fn handle(self) -> Result<StreamHandle> {
        const PER_THREAD: StreamHandle = 2;
        match self.0 {
            PER_THREAD => Err(Error::Device(
                "the per-thread default stream cannot be borrowed, since threads share a device"
                    .into(),
            )),
            handle => Ok(handle),
        }
    }
}

/// Samples in a caller's GPU memory, for `Device::borrow`.
#[derive(Debug)]
pub struct CudaSlice<T> {
    pub(super) address: u64,
    pub(super) bytes: usize,
    samples: PhantomData<T>,
}

impl<T: Sample> CudaSlice<T> {
    /// Borrows `samples` samples at a `CUdeviceptr`, which may have any alignment.
    ///
    /// # Safety
    /// The memory must be addressable in the primary context of the GPU that it is given to, until
    /// the last run or copy that uses it has finished. Other work on it must be ordered with those,
    /// as it is in the same stream. No run or copy may write it through one image and also use it
    /// through another.
    pub unsafe fn borrow(address: u64, samples: usize) -> Self {
        Self { address, bytes: samples.saturating_mul(size_of::<T>()), samples: PhantomData }
    }
}

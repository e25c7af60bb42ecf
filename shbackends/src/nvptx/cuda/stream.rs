//! The driver's streams and events.

use std::any::Any;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::{CudaContext, result, sys};
use shcore::Result;

use super::{bind, cuda};
use crate::nvptx::driver::{Event, Stream, StreamHandle};
use crate::slots::Rows;

/// Any call may report the failure of earlier work.
const FAILED: &str = "the GPU failed";

pub struct CudaStream {
    context: Arc<CudaContext>,
    handle: StreamHandle,
    owned: bool,
}

impl CudaStream {
    pub fn new(context: Arc<CudaContext>, borrowed: Option<StreamHandle>) -> Result<Self> {
        bind(&context)?;
        let handle = match borrowed {
            Some(handle) => handle,
            None => result::stream::create(result::stream::StreamKind::NonBlocking)
                .map_err(cuda("cannot create a stream"))?
                .expose_provenance(),
        };
        Ok(Self { context, handle, owned: borrowed.is_none() })
    }

    fn bound(&self) -> Result<sys::CUstream> {
        bind(&self.context).map(|()| with_exposed_provenance_mut(self.handle))
    }
}

impl Stream for CudaStream {
    fn handle(&self) -> StreamHandle {
        self.handle
    }

    unsafe fn copy(&self, from: Rows, to: Rows, row_bytes: usize) -> Result<()> {
        let (stream, height) = (self.bound()?, from.size[1]);
        if height == 1 {
            // SAFETY: the caller vouches for the row.
            let started =
                unsafe { sys::cuMemcpyAsync(to.address, from.address, row_bytes, stream) };
            return started.result().map_err(cuda(FAILED));
        }
        // The 2D call may refuse a copy within the device, unless the driver chose its strides.
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: null(),
            srcDevice: from.address,
            srcArray: null_mut(),
            reserved0: null_mut(),
            srcPitch: from.stride,
            srcHeight: height,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstHost: null_mut(),
            dstDevice: to.address,
            dstArray: null_mut(),
            reserved1: null_mut(),
            dstPitch: to.stride,
            dstHeight: height,
            WidthInBytes: row_bytes,
            Height: height,
            Depth: 1,
        };
        // SAFETY: the caller vouches for the rows, and the driver reads `copy` before it returns.
        unsafe { sys::cuMemcpy3DAsync_v2(&copy, stream) }.result().map_err(cuda(FAILED))
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the bytes.
        unsafe { result::memset_d8_async(address, 0, bytes, self.bound()?) }.map_err(cuda(FAILED))
    }

    fn mark(&self, timed: bool) -> Result<Box<dyn Event>> {
        use sys::CUevent_flags::{CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING};
        let stream = self.bound()?;
        let flags = if timed { CU_EVENT_DEFAULT } else { CU_EVENT_DISABLE_TIMING };
        let handle = result::event::create(flags).map_err(cuda(FAILED))?;
        let event = CudaEvent { context: self.context.clone(), handle: handle.expose_provenance() };
        // SAFETY: both are live, and of one context.
        unsafe { result::event::record(handle, stream) }.map_err(cuda(FAILED))?;
        Ok(Box::new(event))
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: it is destroyed once, and the driver lets its work finish.
            _ = self.bound().map(|stream| unsafe { result::stream::destroy(stream) });
        }
    }
}

struct CudaEvent {
    context: Arc<CudaContext>,
    handle: usize,
}

impl CudaEvent {
    fn bound(&self) -> Result<sys::CUevent> {
        bind(&self.context).map(|()| with_exposed_provenance_mut(self.handle))
    }
}

impl Event for CudaEvent {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { result::event::synchronize(self.bound()?) }.map_err(cuda(FAILED))
    }

    fn precede(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: the event is live, and the handle is that of a live `CudaStream`.
        unsafe {
            sys::cuStreamWaitEvent(with_exposed_provenance_mut(stream.handle()), self.bound()?, 0)
        }
        .result()
        .map_err(cuda(FAILED))
    }

    fn since(&self, start: &dyn Event) -> Result<Duration> {
        let start: &Self = (start as &dyn Any).downcast_ref().expect("one driver made both");
        // SAFETY: both events are live.
        let milliseconds = unsafe { result::event::elapsed(start.bound()?, self.bound()?) }
            .map_err(cuda("cannot time the GPU"))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and the driver keeps it until its stream has reached it.
        _ = self.bound().map(|event| unsafe { result::event::destroy(event) });
    }
}

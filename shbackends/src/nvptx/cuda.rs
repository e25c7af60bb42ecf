//! The CUDA driver. Its context belongs to a thread, so every entry binds it first.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut, without_provenance_mut};
use std::sync::Arc;

use cudarc::driver::{CudaContext, DriverError, result, sys};
use shcore::{Error, Result};

use super::driver::{Allocation, Direction, Driver, Module};
use super::launch::Grid;
use super::version::cuda_version;
use super::{Architecture, ptx};
use crate::failure;
use crate::machine::Optimized;
use crate::slots::Rows;

pub struct Cuda {
    context: Arc<CudaContext>,
    architecture: Architecture,
    driver_version: i32,
}

fn cuda(what: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| match error.error_string() {
        Ok(text) => failure(what, text.to_string_lossy()),
        Err(_) => failure(what, format!("{:?}", error.0)),
    }
}

fn bind(context: &CudaContext) -> Result<()> {
    context.bind_to_thread().map_err(cuda("cannot use the GPU"))
}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<Self> {
        // SAFETY: this loads NVIDIA's driver library, if there is one, as every later call would.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Device(
                "no NVIDIA driver is installed: the CUDA library (libcuda) was not found".into(),
            ));
        }
        let mut driver_version = 0;
        // SAFETY: it writes one integer, and may be called before the driver is initialised.
        unsafe { sys::cuDriverGetVersion(&mut driver_version) }
            .result()
            .map_err(cuda("cannot use the NVIDIA driver"))?;
        let count = CudaContext::device_count().map_err(cuda("cannot start the NVIDIA driver"))?;
        if ordinal >= count as usize {
            return Err(Error::Device(format!(
                "there is no GPU {ordinal}; the NVIDIA driver has {count}, numbered from 0"
            )));
        }
        let context = CudaContext::new(ordinal).map_err(cuda("cannot open the GPU"))?;
        let capability = context.compute_capability().map_err(cuda("cannot query the GPU"))?;
        Ok(Self {
            context,
            architecture: Architecture::choose(capability, driver_version)?,
            driver_version,
        })
    }
}

impl Driver for Cuda {
    fn name(&self) -> String {
        self.context.name().unwrap_or_else(|_| "NVIDIA GPU".into())
    }

    fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn load(&self, module: Optimized<'_, '_>, count: usize) -> Result<Box<dyn Module>> {
        let ptx = CString::new(ptx(&module)?).map_err(|cause| failure("bad PTX", cause))?;
        bind(&self.context)?;
        let (mut handle, mut log) = (null_mut(), [0u8; 4096]);
        let mut options = [
            sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values: [*mut c_void; 2] =
            [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
        // SAFETY: the PTX ends in a NUL, and the options give the log's address and size.
        let loaded = unsafe {
            sys::cuModuleLoadDataEx(
                &mut handle,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        loaded.result().map_err(|error| {
            let (driver, ptx) =
                (cuda_version(self.driver_version), self.architecture.ptx_version());
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::Device(format!(
                "{} (CUDA {driver}, PTX {ptx}) {log}",
                cuda("the driver refused the kernel")(error)
            ))
        })?;

        let mut loaded = Loaded { context: self.context.clone(), handle, kernels: Vec::new() };
        for number in 0..count {
            let name = CString::new(format!("pass{number}")).unwrap_or_default();
            // SAFETY: the module is loaded.
            loaded.kernels.push(
                unsafe { result::module::get_function(handle, name) }
                    .map_err(cuda("a kernel is missing"))?,
            );
        }
        Ok(Box::new(loaded))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        bind(&self.context)?;
        // SAFETY: the memory is read only after a copy or a kernel has written it.
        let address =
            unsafe { result::malloc_sync(bytes) }.map_err(cuda("cannot allocate GPU memory"))?;
        Ok(Box::new(Memory { context: self.context.clone(), address }))
    }

    unsafe fn copy(
        &self,
        host: Rows,
        device: Rows,
        row_bytes: usize,
        direction: Direction,
    ) -> Result<()> {
        bind(&self.context)?;
        // A pitch is limited to 2^31 - 1 bytes, so rows that are further apart go one at a time.
        let height = host.size[1];
        let together = if host.stride.max(device.stride) > i32::MAX as usize { 1 } else { height };
        for y in (0..height).step_by(together) {
            let side = |kind, rows: Rows| {
                (
                    kind,
                    rows.address + (y * rows.stride) as u64,
                    if together == 1 { row_bytes } else { rows.stride },
                )
            };
            let (host, device) = (
                side(sys::CUmemorytype::CU_MEMORYTYPE_HOST, host),
                side(sys::CUmemorytype::CU_MEMORYTYPE_DEVICE, device),
            );
            let (from, to) =
                if direction == Direction::ToDevice { (host, device) } else { (device, host) };
            let copy = sys::CUDA_MEMCPY2D {
                srcXInBytes: 0,
                srcY: 0,
                srcMemoryType: from.0,
                srcHost: with_exposed_provenance_mut(from.1 as usize),
                srcDevice: from.1,
                srcArray: null_mut(),
                srcPitch: from.2,
                dstXInBytes: 0,
                dstY: 0,
                dstMemoryType: to.0,
                dstHost: with_exposed_provenance_mut(to.1 as usize),
                dstDevice: to.1,
                dstArray: null_mut(),
                dstPitch: to.2,
                WidthInBytes: row_bytes,
                Height: together,
            };
            // SAFETY: the caller vouches for the rows. Of each side's addresses, its type selects one.
            unsafe { sys::cuMemcpy2DUnaligned_v2(&copy) }
                .result()
                .map_err(cuda("the GPU failed"))?;
        }
        Ok(())
    }
}

struct Memory {
    context: Arc<CudaContext>,
    address: sys::CUdeviceptr,
}

impl Allocation for Memory {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it is freed once, after the kernels that may use it have ended.
        _ = self.context.synchronize().map(|()| unsafe { result::free_sync(self.address) });
    }
}

struct Loaded {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
    kernels: Vec<sys::CUfunction>,
}

// SAFETY: the driver's handles may be used from any thread to which their context is bound.
unsafe impl Send for Loaded {}
// SAFETY: as above; the driver locks its own state.
unsafe impl Sync for Loaded {}

impl Module for Loaded {
    unsafe fn launch(&self, kernel: usize, grid: Grid, parameters: &[u64]) -> Result<()> {
        bind(&self.context)?;
        let mut pointers: Vec<*mut c_void> = parameters
            .iter()
            .map(|parameter| std::ptr::from_ref(parameter).cast_mut().cast())
            .collect();
        let (blocks, threads) = (grid.blocks.into(), (grid.threads[0], grid.threads[1], 1));
        // SAFETY: the caller vouches for the parameters, which the driver copies before it returns.
        unsafe {
            result::launch_kernel(
                self.kernels[kernel],
                blocks,
                threads,
                0,
                null_mut(),
                &mut pointers,
            )
        }
        .map_err(cuda("cannot launch the kernel"))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: every run has waited for its kernels, and the module is unloaded once.
        _ = bind(&self.context).map(|()| unsafe { result::module::unload(self.handle) });
    }
}

//! The CUDA driver. Its context belongs to a thread, so every entry binds it first.

mod stream;

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut, without_provenance_mut};
use std::sync::Arc;

use cudarc::driver::{CudaContext, DriverError, result, sys};
use shcore::{Error, Result};

use super::driver::{Allocation, Driver, Module, Stream, StreamHandle};
use super::launch::Grid;
use super::version::cuda_version;
use super::{Architecture, ptx};
use crate::failure;
use crate::machine::Optimized;

pub struct Cuda {
    context: Arc<CudaContext>,
    architecture: Architecture,
    driver_version: i32,
    memory: usize,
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
        // This comes before any call that an old driver may lack.
        let capability = capability(ordinal).map_err(cuda("cannot query the GPU"))?;
        let architecture = Architecture::choose(capability, driver_version)?;
        let context = CudaContext::new(ordinal).map_err(cuda("cannot open the GPU"))?;
        let memory = context.total_mem().map_err(cuda("cannot query the GPU"))?;
        Ok(Self { context, architecture, driver_version, memory })
    }
}

fn capability(ordinal: usize) -> Result<(i32, i32), DriverError> {
    use sys::CUdevice_attribute::*;
    let device = result::device::get(ordinal as i32)?;
    // SAFETY: the driver gave this device.
    let attribute = |name| unsafe { result::device::get_attribute(device, name) };
    let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok((major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?))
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
            let name = CString::new(super::kernel::name(number)).unwrap_or_default();
            // SAFETY: the module is loaded.
            loaded.kernels.push(
                unsafe { result::module::get_function(handle, name) }
                    .map_err(cuda("a kernel is missing"))?,
            );
        }
        Ok(Box::new(loaded))
    }

    fn memory(&self) -> usize {
        self.memory
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Box<dyn Allocation>>> {
        bind(&self.context)?;
        // SAFETY: the memory is read only after a copy or a kernel has written it.
        let address = match unsafe { result::malloc_sync(bytes) } {
            Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => return Ok(None),
            other => other.map_err(cuda("cannot allocate GPU memory"))?,
        };
        Ok(Some(Box::new(Memory { context: self.context.clone(), address, pinned: false })))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        bind(&self.context)?;
        // SAFETY: the memory is read only after it has been written.
        let start = unsafe { result::malloc_host(bytes, 0) }
            .map_err(cuda("cannot pin host memory for the GPU"))?;
        let address = start.expose_provenance() as u64;
        Ok(Box::new(Memory { context: self.context.clone(), address, pinned: true }))
    }

    fn stream(&self, borrowed: Option<StreamHandle>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::CudaStream::new(self.context.clone(), borrowed)?))
    }
}

struct Memory {
    context: Arc<CudaContext>,
    address: u64,
    pinned: bool,
}

impl Allocation for Memory {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it is freed once, as it was allocated, after the work that may use it has ended.
        _ = self.context.synchronize().map(|()| unsafe {
            match self.pinned {
                true => result::free_host(with_exposed_provenance_mut(self.address as usize)),
                false => result::free_sync(self.address),
            }
        });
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
    unsafe fn launch(
        &self,
        stream: StreamHandle,
        kernel: usize,
        grid: Grid,
        parameters: &[u64],
    ) -> Result<()> {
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
                with_exposed_provenance_mut(stream),
                &mut pointers,
            )
        }
        .map_err(cuda("cannot launch the kernel"))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once, after its kernels have ended.
        _ = self.context.synchronize().map(|()| unsafe { result::module::unload(self.handle) });
    }
}

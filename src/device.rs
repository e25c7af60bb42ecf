//! Where programs run.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use shbackends::Backend;
use shbackends::cpu::{Cpu, Emulator, Instructions};
use shbackends::nvptx::{Architecture, Gpu};

use crate::{CudaStream, Error, Kernel, Program, Result, Tuning};

/// Something that runs programs. Every device gives the same bits, and `Display` gives its name.
#[derive(Clone)]
pub struct Device {
    /// `None` for the interpreter.
    pub(crate) backend: Option<Arc<dyn Backend>>,
    pub(crate) tuning: Tuning,
    /// `None` for the pool of whoever runs a kernel.
    pool: Option<Arc<ThreadPool>>,
    /// The backend again, if it is a GPU or a simulation of one.
    pub(crate) gpu: Option<Gpu>,
    is_real_gpu: bool,
}

impl Device {
    fn new(backend: impl Backend + 'static) -> Self {
        Self { backend: Some(Arc::new(backend)), ..Self::interpreter() }
    }

    fn with_gpu(self, gpu: Gpu) -> Self {
        Self { backend: Some(Arc::new(gpu.clone())), gpu: Some(gpu), ..self }
    }

    /// This machine's processor, with its widest vectors and the threads of the current rayon pool.
    pub fn cpu() -> Self {
        Self::new(Cpu::host())
    }

    /// [`cpu`](Self::cpu) with no instructions beyond the given ones. Fails if it lacks those.
    pub fn cpu_with(instructions: Instructions) -> Result<Self> {
        Ok(Self::new(Cpu::limited_to(instructions)?))
    }

    /// A CPU whose code runs in an emulator, for the tests.
    #[doc(hidden)]
    pub fn emulated_cpu(instructions: Instructions, emulator: Arc<dyn Emulator>) -> Self {
        Self::new(Cpu::emulated(instructions, emulator))
    }

    /// The NVIDIA GPU with this number. It needs the driver, but no CUDA toolkit.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self { is_real_gpu: true, ..Self::interpreter() }.with_gpu(Gpu::cuda(ordinal)?))
    }

    /// The first GPU if there is one, else the CPU.
    pub fn auto() -> Self {
        Self::cuda(0).unwrap_or_else(|_| Self::cpu())
    }

    /// The reference: it runs a program as it was written, one pixel at a time, and is slow.
    pub fn interpreter() -> Self {
        Self { backend: None, tuning: Tuning::default(), pool: None, gpu: None, is_real_gpu: false }
    }

    /// Runs a GPU's kernels on the host, one thread after another, to test them without a GPU.
    pub fn simulated_gpu() -> Self {
        Self::simulated(Architecture::NEWEST)
    }

    /// [`simulated_gpu`](Self::simulated_gpu) with the kernels for a given architecture.
    pub fn simulated(architecture: Architecture) -> Self {
        Self::interpreter().with_gpu(Gpu::simulator(architecture, 4 << 30))
    }

    /// [`simulated_gpu`](Self::simulated_gpu) with only so many bytes of memory, in place of 4 GiB.
    pub fn simulated_gpu_with(memory: usize) -> Self {
        Self::interpreter().with_gpu(Gpu::simulator(Architecture::NEWEST, memory))
    }

    /// The same GPU, with its work on [`DeviceImage`](crate::DeviceImage)s in the caller's stream.
    pub fn on_stream(self, stream: CudaStream) -> Result<Self> {
        let gpu = self.as_gpu()?.on_stream(stream)?;
        Ok(self.with_gpu(gpu))
    }

    /// The `CUstream` in which a GPU works on [`DeviceImage`](crate::DeviceImage)s.
    pub fn cuda_stream(&self) -> Option<*mut c_void> {
        self.gpu.as_ref().map(Gpu::stream)
    }

    pub(crate) fn as_gpu(&self) -> Result<&Gpu> {
        self.gpu.as_ref().ok_or_else(|| Error::Device(format!("{self} is not a GPU")))
    }

    /// Waits for the runs and copies that have been started, and reports a failure among them.
    pub fn synchronize(&self) -> Result<()> {
        self.gpu.as_ref().map_or(Ok(()), Gpu::synchronize)
    }

    /// How long the device takes over the runs and copies that `work` starts. It waits for them.
    ///
    /// A GPU measures with a pair of CUDA events, and any other device with the clock.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        if let Some(gpu) = &self.gpu {
            return gpu.time(work);
        }
        let start = Instant::now();
        work().map(|()| start.elapsed())
    }

    /// Frees the memory that a GPU keeps for later runs and images, and gives its size in bytes.
    pub fn release_memory(&self) -> usize {
        self.gpu.as_ref().map_or(0, Gpu::release_memory)
    }

    /// The same device with some of the compiler's choices overridden, for tests and measurements.
    pub fn tuned(self, tuning: Tuning) -> Self {
        Self { tuning, ..self }
    }

    /// The same device with a pool of `count` threads, which its clones and kernels share.
    ///
    /// Without one, a kernel runs in the rayon pool of its caller. Fails if `count` is 0, or if the
    /// threads cannot be started.
    pub fn with_threads(self, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::Device("a device needs at least 1 thread".into()));
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("shpix-{index}"))
            .build()
            .map_err(|cause| Error::Device(format!("cannot start {count} threads: {cause}")))?;
        Ok(Self { pool: Some(Arc::new(pool)), ..self })
    }

    /// The most CPU threads that a run started from this thread uses.
    pub fn threads(&self) -> usize {
        self.in_pool(rayon::current_num_threads)
    }

    pub(crate) fn in_pool<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Whether this is a real GPU.
    pub fn is_gpu(&self) -> bool {
        self.is_real_gpu
    }

    /// Prepares `program` to run here. Fails if the program could not be built.
    pub fn load(&self, program: &Program) -> Result<Kernel> {
        Kernel::new(self.clone(), program)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.backend.as_ref().map_or("interpreter".into(), |backend| backend.name()))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

//! Where programs run.

use std::fmt;
use std::sync::Arc;

use shbackends::Backend;
use shbackends::cpu::{Cpu, Instructions};
use shbackends::nvptx::Gpu;

use crate::{Kernel, Program, Result, Tuning};

/// Something that runs programs. Every device gives the same bits, and `Display` gives its name.
#[derive(Clone)]
pub struct Device {
    /// `None` for the interpreter.
    pub(crate) backend: Option<Arc<dyn Backend>>,
    pub(crate) tuning: Tuning,
    gpu: bool,
}

impl Device {
    fn new(backend: impl Backend + 'static, gpu: bool) -> Self {
        Self { backend: Some(Arc::new(backend)), tuning: Tuning::default(), gpu }
    }

    /// This machine's processor, with its widest vectors and the threads of the current rayon pool.
    pub fn cpu() -> Self {
        Self::new(Cpu::host(), false)
    }

    /// [`cpu`](Self::cpu) with no instructions beyond the given ones. Fails if it lacks those.
    pub fn cpu_with(instructions: Instructions) -> Result<Self> {
        Ok(Self::new(Cpu::limited_to(instructions)?, false))
    }

    /// The NVIDIA GPU with this number. It needs the driver, but no CUDA toolkit.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self::new(Gpu::cuda(ordinal)?, true))
    }

    /// The first GPU if there is one, else the CPU.
    pub fn auto() -> Self {
        Self::cuda(0).unwrap_or_else(|_| Self::cpu())
    }

    /// The reference: it runs a program as it was written, one pixel at a time, and is slow.
    pub fn interpreter() -> Self {
        Self { backend: None, tuning: Tuning::default(), gpu: false }
    }

    /// Runs a GPU's kernels on the host, one thread after another, to test them without a GPU.
    pub fn simulated_gpu() -> Self {
        Self::new(Gpu::simulator(), false)
    }

    /// The same device with some of the compiler's choices overridden, for tests and measurements.
    pub fn tuned(self, tuning: Tuning) -> Self {
        Self { tuning, ..self }
    }

    /// Whether this is a real GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu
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

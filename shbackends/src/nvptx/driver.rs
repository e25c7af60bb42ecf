//! What the runtime needs of a GPU.

use shcore::Result;
use shcore::plan::Target;

use super::Architecture;
use super::launch::Grid;
use crate::machine::Optimized;
use crate::slots::Rows;

/// What runs kernels: the CUDA driver, or a simulation of it.
pub trait Driver: Send + Sync {
    fn name(&self) -> String;

    /// The GPU that its code is for.
    fn architecture(&self) -> Architecture;

    /// What the planner and the library may assume.
    fn target(&self) -> Target {
        self.architecture().target()
    }

    /// Loads the kernels called `pass0` to `pass{count - 1}`.
    fn load(&self, module: Optimized<'_, '_>, count: usize) -> Result<Box<dyn Module>>;

    /// At least `bytes` of device memory, aligned to 256.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>>;

    /// Copies the first `row_bytes` of each row, and waits for that and all earlier work.
    ///
    /// # Safety
    /// Both sets of rows must be live, with the height of `host`, and the target writable.
    unsafe fn copy(
        &self,
        host: Rows,
        device: Rows,
        row_bytes: usize,
        direction: Direction,
    ) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

/// Device memory, which is freed when it is dropped.
pub trait Allocation {
    fn address(&self) -> u64;
}

/// Loaded kernels, which are unloaded when it is dropped.
pub trait Module: Send + Sync {
    /// # Safety
    /// `parameters` must be those that the kernel was compiled for, with live addresses.
    unsafe fn launch(&self, kernel: usize, grid: Grid, parameters: &[u64]) -> Result<()>;
}

//! Runs the threads of a launch on the host.

use shcore::Result;

use crate::failure;
use crate::jit::Library;
use crate::machine::Optimized;
use crate::nvptx::driver::Module;
use crate::nvptx::kernel::REGISTERS;
use crate::nvptx::launch::Grid;

pub struct Loaded {
    kernels:
        Vec<unsafe extern "C" fn(parameters: *const u64, registers: *const [u64; REGISTERS.len()])>,
    _library: Library,
}

impl Loaded {
    pub fn new(module: Optimized<'_, '_>, count: usize) -> Result<Self> {
        let library = Library::load(&module.object()?)?;
        // SAFETY: simulated kernels have this type, and are kept with their library.
        let kernels = (0..count)
            .map(|number| unsafe { library.function(&format!("pass{number}")) })
            .collect::<Result<_>>()?;
        Ok(Self { kernels, _library: library })
    }
}

impl Module for Loaded {
    unsafe fn launch(&self, kernel: usize, grid: Grid, parameters: &[u64]) -> Result<()> {
        let ([columns, rows, layers], [across, down]) =
            (grid.blocks.map(u64::from), grid.threads.map(u64::from));
        if columns > i32::MAX as u64 || rows.max(layers) > 65_535 || across * down > 1024 {
            return Err(failure("the launch is beyond CUDA's limits", format!("{grid:?}")));
        }
        for block in 0..columns * rows * layers {
            for thread in 0..across * down {
                let registers = [
                    thread % across,
                    thread / across,
                    across,
                    down,
                    block % columns,
                    block / columns % rows,
                    block / columns / rows,
                    rows,
                ];
                // SAFETY: the caller vouches for the parameters.
                unsafe { self.kernels[kernel](parameters.as_ptr(), &registers) };
            }
        }
        Ok(())
    }
}

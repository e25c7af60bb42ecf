//! Runs GPU kernels on the host, with the thread registers passed in.
//!
//! The IR is the GPU's own from the first line of the kernel on, so its indexing, edges and tails
//! are tested without a GPU. Fresh memory holds a pattern, and a write past its ends is caught.

mod intrinsics;
mod port;
mod threads;

use std::ptr::{copy_nonoverlapping, with_exposed_provenance_mut};

use shcore::Result;
use shcore::plan::Target;

use super::Architecture;
use super::driver::{Allocation, Direction, Driver, Module};
use crate::cpu::Cpu;
use crate::failure;
use crate::machine::Optimized;
use crate::slots::Rows;

const PATTERN: u8 = 0xa5;
const MARGIN: usize = 256;

pub struct Simulator(pub Architecture);

impl Driver for Simulator {
    fn name(&self) -> String {
        "simulated GPU".into()
    }

    fn architecture(&self) -> Architecture {
        self.0
    }

    fn target(&self) -> Target {
        Target { features: Cpu::host().target().features, ..self.0.target() }
    }

    fn load(&self, module: Optimized<'_, '_>, count: usize) -> Result<Box<dyn Module>> {
        Ok(Box::new(threads::Loaded::new(module, count)?))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        let mut memory = Vec::new();
        memory
            .try_reserve_exact(bytes.saturating_add(3 * MARGIN))
            .map_err(|cause| failure("out of memory", cause))?;
        memory.resize(bytes + 3 * MARGIN, PATTERN);
        let address = memory.as_mut_ptr().expose_provenance();
        let start = (address + MARGIN).next_multiple_of(MARGIN) - address;
        Ok(Box::new(Guarded { memory, used: start..start + bytes }))
    }

    unsafe fn copy(
        &self,
        host: Rows,
        device: Rows,
        row_bytes: usize,
        direction: Direction,
    ) -> Result<()> {
        let row = |rows: Rows, y: usize| {
            with_exposed_provenance_mut::<u8>(rows.address as usize + y * rows.stride)
        };
        let (from, to) =
            if direction == Direction::ToDevice { (host, device) } else { (device, host) };
        for y in 0..host.size[1] {
            // SAFETY: the caller vouches for the rows, and the device's are `stride` long.
            let padding = unsafe {
                copy_nonoverlapping(row(from, y), row(to, y), row_bytes);
                std::slice::from_raw_parts(row(device, y).add(row_bytes), device.stride - row_bytes)
            };
            assert!(
                padding.iter().all(|&byte| byte == PATTERN),
                "a kernel wrote past the end of a row"
            );
        }
        Ok(())
    }
}

struct Guarded {
    memory: Vec<u8>,
    used: std::ops::Range<usize>,
}

impl Allocation for Guarded {
    fn address(&self) -> u64 {
        (self.memory.as_ptr().addr() + self.used.start) as u64
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        let mut margins =
            self.memory[..self.used.start].iter().chain(&self.memory[self.used.end..]);
        assert!(
            margins.all(|&byte| byte == PATTERN) || std::thread::panicking(),
            "a kernel wrote outside its buffer"
        );
    }
}

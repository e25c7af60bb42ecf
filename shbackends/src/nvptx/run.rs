//! Moves images to the device, launches the passes, and brings the outputs back.

use std::sync::Arc;

use shcore::bind::{Bindings, Root};
use shcore::plan::{Area, Home, Pipeline};
use shcore::{Error, Result};

use super::driver::{Allocation, Direction, Driver, Module};
use super::kernel::{ALIGNMENT, DIRECT_SLOTS};
use super::launch::Launch;
use crate::slots::Rows;
use crate::{Executable, Signature, failure, misfit};

pub struct Compiled {
    pub driver: Arc<dyn Driver>,
    pub signature: Signature,
    pub pipeline: Pipeline,
    pub module: Box<dyn Module>,
    pub launches: Vec<Launch>,
}

impl Executable for Compiled {
    fn fits(&self, bindings: &Bindings<'_>) -> bool {
        self.signature.fits(bindings)
    }

    fn run(&self, bindings: &mut Bindings<'_>) -> Result<()> {
        if !self.fits(bindings) {
            return Err(misfit());
        }
        if bindings.is_empty() {
            return Ok(());
        }
        let mut memory = DeviceMemory { driver: &*self.driver, allocations: Vec::new() };
        let read: Vec<usize> = self.pipeline.passes.iter().flat_map(|pass| pass.read()).collect();
        let (mut rows, mut outputs) = (Vec::new(), Vec::new());
        for (index, buffer) in self.pipeline.buffers.iter().enumerate() {
            if !self.pipeline.uses(index) {
                rows.push(Rows::default());
                continue;
            }
            let size = buffer.size.of(bindings.sizes());
            let row_bytes = size[0] * buffer.pixel_bytes();
            let device = *rows.push_mut(memory.rows(size, row_bytes)?);
            let Some(host) = Rows::bound(buffer, bindings) else { continue };
            // A scatter keeps what it does not write, so its output goes to the device too.
            if read.contains(&index) || matches!(buffer.size, Area::Whole(Root::Target(_))) {
                // SAFETY: the bindings hold these rows, and the device's were just allocated for them.
                unsafe { self.driver.copy(host, device, row_bytes, Direction::ToDevice)? };
            }
            outputs.extend(
                matches!(buffer.home, Home::Output { .. }).then_some((host, device, row_bytes)),
            );
        }

        let mut status = [0];
        let device_status = memory.words(&mut status)?;
        for (number, launch) in self.launches.iter().enumerate() {
            let mut slots = launch.slots(&self.pipeline, &rows, bindings);
            let spilled =
                if slots.len() > DIRECT_SLOTS { memory.words(&mut slots)?.address } else { 0 };
            let parameters =
                [&[device_status.address, spilled], &slots[..slots.len().min(DIRECT_SLOTS)]]
                    .concat();
            // SAFETY: these are the kernel's slots, and `memory` outlives the wait below.
            unsafe {
                self.module.launch(number, launch.grid(&self.pipeline, bindings), &parameters)?
            };
        }

        // SAFETY: the status is one word on both sides, and the bindings hold the outputs mutably.
        unsafe {
            self.driver.copy(host_words(&mut status), device_status, 8, Direction::ToHost)?;
            if status != [0] {
                return Err(Error::IterationLimit(bindings.iteration_limit()));
            }
            outputs.into_iter().try_for_each(|(host, device, row_bytes)| {
                self.driver.copy(host, device, row_bytes, Direction::ToHost)
            })
        }
    }
}

fn host_words(words: &mut [u64]) -> Rows {
    Rows {
        address: words.as_mut_ptr().expose_provenance() as u64,
        stride: size_of_val(words),
        size: [words.len(), 1],
    }
}

/// The device memory of one run.
struct DeviceMemory<'a> {
    driver: &'a dyn Driver,
    allocations: Vec<Box<dyn Allocation>>,
}

impl DeviceMemory<'_> {
    fn rows(&mut self, size: [usize; 2], row_bytes: usize) -> Result<Rows> {
        // Long rows start on a cache line, so that a warp's access spans as few as it can.
        let stride = row_bytes.next_multiple_of(if row_bytes > 1024 { 128 } else { ALIGNMENT });
        let bytes = stride
            .checked_mul(size[1])
            .ok_or_else(|| failure("out of memory", "a stage is too large"))?;
        Ok(Rows {
            address: self.allocations.push_mut(self.driver.allocate(bytes)?).address(),
            stride,
            size,
        })
    }

    /// A device copy of `words`.
    fn words(&mut self, words: &mut [u64]) -> Result<Rows> {
        let host = host_words(words);
        let device = self.rows(host.size, host.stride)?;
        // SAFETY: both are one row of `host.stride` bytes.
        unsafe { self.driver.copy(host, device, host.stride, Direction::ToDevice)? };
        Ok(device)
    }
}

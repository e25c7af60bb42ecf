//! Runs GPU kernels on the host, with the thread registers passed in.
//!
//! The IR is the GPU's own from the first line of the kernel on, so its indexing, edges and tails
//! are tested without a GPU. No work is done until it is waited for, so a missing wait shows.

mod estimates;
mod half_fma;
mod intrinsics;
mod memory;
mod port;
mod streams;
mod threads;

use std::sync::{Arc, Mutex};

use shcore::Result;
use shcore::library::Features;
use shcore::plan::Target;

use super::Architecture;
use super::driver::{Allocation, Driver, Module, Stream, StreamHandle};
use crate::cpu::Cpu;
use crate::machine::Optimized;
use crate::{failure, lock};

use streams::{Deferred, SimulatedStream, State};

/// What memory holds before it is written.
const PATTERN: u8 = 0xa5;

pub struct Simulator {
    state: Arc<Mutex<State>>,
    memory: usize,
    architecture: Architecture,
}

impl Simulator {
    pub fn new(architecture: Architecture, memory: usize) -> Self {
        Self { state: Arc::default(), memory, architecture }
    }

    fn allocate_within(&self, bytes: usize, limit: Option<usize>) -> Option<Box<dyn Allocation>> {
        let address = lock(&self.state).heap.allocate(bytes, limit)?;
        Some(Box::new(Memory { state: self.state.clone(), address }))
    }
}

impl Driver for Simulator {
    fn name(&self) -> String {
        "simulated GPU".into()
    }

    fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn target(&self) -> Target {
        // A host that converts `f16` can also compute in it, and the estimates have stand-ins.
        let host = Cpu::host().target().features;
        let features = Features { half_arithmetic: host.half, estimates: true, ..host };
        Target { features, ..self.architecture.target() }
    }

    fn load(&self, module: Optimized<'_, '_>, count: usize) -> Result<Box<dyn Module>> {
        let module = Arc::new(threads::Loaded::new(module, count)?);
        Ok(Box::new(Deferred { state: self.state.clone(), module }))
    }

    fn memory(&self) -> usize {
        self.memory
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Box<dyn Allocation>>> {
        Ok(self.allocate_within(bytes, Some(self.memory)))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        self.allocate_within(bytes, None).ok_or_else(|| failure("out of memory", "on the host"))
    }

    fn stream(&self, borrowed: Option<StreamHandle>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(SimulatedStream::new(self.state.clone(), borrowed)))
    }
}

struct Memory {
    state: Arc<Mutex<State>>,
    address: u64,
}

impl Allocation for Memory {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.finish_all();
        let intact = state.heap.free(self.address);
        assert!(intact || std::thread::panicking(), "a kernel wrote outside its buffer");
    }
}

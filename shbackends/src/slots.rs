//! The 64-bit slots in which a kernel is given its buffers and parameters.

use shcore::bind::Bindings;
use shcore::plan::{Buffer, Home, Pass};

/// Where a buffer's rows are, in the memory of the device that runs the kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rows {
    pub address: u64,
    pub stride: usize,
    pub size: [usize; 2],
}

impl Rows {
    /// The rows of the caller's image, which must be on the host. `None` for scratch.
    pub fn bound(buffer: &Buffer, bindings: &mut Bindings<'_>) -> Option<Self> {
        let (start, layout, plane) = match buffer.home {
            Home::Input { port, plane } => {
                // An image that is also written is reached only through its mutable borrow.
                let start = match bindings.overwritten_by(port) {
                    Some(output) => bindings.output_bytes(output).as_mut_ptr().expose_provenance(),
                    None => bindings.input_bytes(port).as_ptr().expose_provenance(),
                };
                (start, *bindings.inputs()[port].layout(), plane)
            }
            Home::Output { port, plane } => (
                bindings.output_bytes(port).as_mut_ptr().expose_provenance(),
                *bindings.outputs()[port].layout(),
                plane,
            ),
            Home::Scratch => return None,
        };
        let address = (start + layout.offset + plane * layout.plane_stride) as u64;
        Some(Self { address, stride: layout.row_stride, size: layout.size })
    }
}

/// What the slots of each buffer hold, in order.
#[derive(Clone, Copy)]
pub enum Field {
    Address,
    Stride,
    Width,
    Height,
}

const FIELDS: usize = 4;

/// The layout of one pass's slots: those below, then its buffers, then its parameters.
#[derive(Clone, Debug)]
pub struct Slots {
    buffers: Vec<usize>,
    parameters: usize,
}

impl Slots {
    pub const WIDTH: usize = 0;
    pub const HEIGHT: usize = 1;
    pub const ITERATION_LIMIT: usize = 2;
    const FIXED: usize = 3;

    pub fn new(pass: &Pass) -> Self {
        let mut buffers = [pass.read(), pass.written(), pass.scattered()].concat();
        buffers.sort_unstable();
        buffers.dedup();
        Self { buffers, parameters: pass.setup().parameters().len() }
    }

    pub fn count(&self) -> usize {
        self.parameter(self.parameters)
    }

    pub fn buffer(&self, buffer: usize, field: Field) -> usize {
        Self::FIXED
            + FIELDS * self.buffers.partition_point(|&other| other < buffer)
            + field as usize
    }

    pub fn parameter(&self, position: usize) -> usize {
        Self::FIXED + FIELDS * self.buffers.len() + position
    }

    /// The slots for one run. `rows` has an entry for each buffer of the pipeline.
    pub fn fill(&self, pass: &Pass, rows: &[Rows], bindings: &Bindings<'_>) -> Vec<u64> {
        let [width, height] = pass.size().of(bindings.sizes());
        let mut slots = Vec::with_capacity(self.count());
        slots.extend([width as u64, height as u64, bindings.iteration_limit().into()]);
        for Rows { address, stride, size: [width, height] } in
            self.buffers.iter().map(|&buffer| rows[buffer])
        {
            slots.extend([address, stride as u64, width as u64, height as u64]);
        }
        pass.setup().compute(bindings, &mut slots);
        slots
    }
}

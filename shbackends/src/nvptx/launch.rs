//! How a compiled kernel is launched.

use shcore::bind::Bindings;
use shcore::plan::Pipeline;

use crate::slots::{Rows, Slots};

/// One kernel of a module.
pub struct Launch {
    pub(super) pass: usize,
    pub(super) slots: Slots,
    pub(super) lanes: usize,
}

impl Launch {
    /// Its slots for one run. `rows` has an entry for each buffer of the pipeline.
    pub fn slots(&self, pipeline: &Pipeline, rows: &[Rows], bindings: &Bindings<'_>) -> Vec<u64> {
        self.slots.fill(&pipeline.passes[self.pass], rows, bindings)
    }

    pub fn grid(&self, pipeline: &Pipeline, bindings: &Bindings<'_>) -> Grid {
        Grid::covering(pipeline.passes[self.pass].size().of(bindings.sizes()), self.lanes)
    }
}

/// The threads of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 2],
}

impl Grid {
    /// Covers an image. Rows of blocks go on in z, since y can have only 65,535.
    pub fn covering([width, height]: [usize; 2], lanes: usize) -> Self {
        const THREADS: usize = 256;
        let columns = width.div_ceil(lanes);
        let across = columns.next_power_of_two().min(if height < 8 { THREADS } else { 32 });
        let rows = height.div_ceil(THREADS / across);
        let layers = rows.div_ceil(65_535);
        Self {
            blocks: [columns.div_ceil(across), rows.div_ceil(layers), layers]
                .map(|count| count as u32),
            threads: [across, THREADS / across].map(|count| count as u32),
        }
    }
}

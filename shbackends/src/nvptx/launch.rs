//! How a compiled kernel is launched.

use shcore::bind::Bindings;
use shcore::plan::{Pipeline, WARP};

use crate::slots::{Rows, Slots};

/// The threads of a block, unless it is one warp.
pub const THREADS: usize = 256;

/// One kernel of a module.
pub struct Launch {
    /// The passes that it runs. The last is the only one that is stored.
    pub(super) passes: Vec<(usize, Slots)>,
    pub(super) division: Division,
}

/// How a kernel's pixels are divided among threads.
#[derive(Clone, Copy, Debug)]
pub enum Division {
    /// Each thread has a rectangle of this width and height.
    ByThread([usize; 2]),
    /// Each block has one, for which its threads work together.
    ByBlock([usize; 2]),
    /// One warp computes one pixel.
    OneWarp,
}

/// The threads of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 2],
}

impl Launch {
    /// Its slots for one run. `rows` has an entry for each buffer of the pipeline.
    pub fn slots(&self, pipeline: &Pipeline, rows: &[Rows], bindings: &Bindings<'_>) -> Vec<u64> {
        // A buffer that stays on the chip has no rows, but its readers wrap by its size.
        let sized = rows.iter().zip(&pipeline.buffers);
        let rows: Vec<Rows> = sized
            .map(|(&rows, buffer)| Rows { size: buffer.size.of(bindings.sizes()), ..rows })
            .collect();
        let fill =
            |(pass, slots): &(usize, Slots)| slots.fill(&pipeline.passes[*pass], &rows, bindings);
        self.passes.iter().flat_map(fill).collect()
    }

    pub fn slot_count(&self) -> usize {
        self.passes.iter().map(|(_, slots)| slots.count()).sum()
    }

    pub fn grid(&self, pipeline: &Pipeline, bindings: &Bindings<'_>) -> Grid {
        let size =
            pipeline.passes[self.passes[self.passes.len() - 1].0].size().of(bindings.sizes());
        let count = |part: [usize; 2]| [0, 1].map(|axis| size[axis].div_ceil(part[axis]));
        let ([columns, rows], threads) = match self.division {
            Division::ByThread([width, height]) => {
                let [columns, rows] = count([width, height]);
                let across = columns.next_power_of_two().min(if rows < 8 { THREADS } else { WARP });
                (count([width * across, height * THREADS / across]), [across, THREADS / across])
            }
            Division::ByBlock(block) => (count(block), [THREADS, 1]),
            Division::OneWarp => ([1, 1], [WARP, 1]),
        };
        // Rows of blocks go on in z, since y can have only 65,535.
        let layers = rows.div_ceil(65_535);
        Grid {
            blocks: [columns, rows.div_ceil(layers), layers].map(|count| count as u32),
            threads: threads.map(|count| count as u32),
        }
    }
}

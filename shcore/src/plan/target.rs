//! What a backend and a caller can ask of the planner.

use crate::library::Features;

/// What a backend asks of the code that it is given.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The longest tuple that it takes.
    pub max_tuple: usize,
    /// The instructions that it has.
    pub features: Features,
    /// Whether a thread computes whole rows in vector registers, so that rings of rows, narrow
    /// lanes and tables for each column pay.
    pub by_rows: bool,
    /// Whether the threads of a warp can read each other's registers, even after a loop.
    pub shuffles: bool,
    /// Whether one instruction adds or compares two 16-bit integers in a 32-bit register.
    pub pairs: bool,
    /// The words that one instruction can pick among, or 0 if a table is read lane by lane.
    pub looked_up: usize,
}

impl Target {
    /// Roughly the instructions that a lookup among so many words takes.
    pub(super) fn lookup_cost(self, entries: usize) -> usize {
        let lane_by_lane = if self.by_rows { 10 } else { 3 };
        let parts = (self.looked_up > 0).then(|| entries.div_ceil(self.looked_up));
        parts.map_or(lane_by_lane, |parts| lane_by_lane.min(2 * parts - 1))
    }
}

/// Overrides of the compiler's own choices, for tests and measurements. None changes an exact result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// How stages are kept.
    pub fusion: Fusion,
    /// Leaves out everything that only makes the code faster, but for dead code and fusion.
    pub unsimplified: bool,
}

impl Tuning {
    /// The same with stages kept in this way.
    pub fn fusion(self, fusion: Fusion) -> Self {
        Self { fusion, ..self }
    }

    /// The same with the simplifier off or on.
    pub fn unsimplified(self, unsimplified: bool) -> Self {
        Self { unsimplified, ..self }
    }
}

/// How the results of stages are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fusion {
    /// Whatever should be fastest.
    #[default]
    Auto,
    /// Recomputed where they are read, as far as the size of the code allows.
    Inline,
    /// In rings of rows on the CPU and in tiles on a GPU, wherever the reads allow.
    Rings,
    /// Whole.
    Store,
}

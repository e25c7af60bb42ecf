//! The sizes beyond which a program or an image is refused. `docs/limits.md` explains them.

use crate::error::Error;

/// A count that must not be passed.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    most: usize,
    /// What is counted, in the plural.
    what: &'static str,
    advice: &'static str,
}

pub(crate) const OPERATIONS: Limit = Limit {
    most: 1 << 20,
    what: "operations",
    advice: "only `while`, `loop` and `for` over a range written in place are run-time loops, and others are unrolled",
};
pub(crate) const INSTRUCTIONS: Limit = Limit {
    most: 1 << 19,
    what: "instructions once it is unrolled and expanded",
    advice: "use a run-time loop, or run it as several kernels",
};
pub(crate) const STAGES: Limit =
    Limit { most: 1 << 10, what: "stages", advice: "run it as several kernels" };
pub(crate) const NESTING: Limit = Limit {
    most: 1 << 10,
    what: "levels of per-pixel branches and loops",
    advice: "index an array, or use a run-time loop",
};
pub(crate) const CALLS: Limit = Limit {
    most: 1 << 8,
    what: "levels of calls",
    advice: "recursion must end on a host condition, since both arms of a per-pixel one are built",
};
pub(crate) const ARRAY_LENGTH: Limit = Limit {
    most: 1 << 12,
    what: "pixel values in an array that a pixel value indexes",
    advice: "keep them in a stage or a texture",
};
pub(crate) const TABLE_ENTRIES: Limit = Limit {
    most: 1 << 24,
    what: "constants in the tables that it indexes, counted at each use",
    advice: "bind the table as a texture",
};
pub(crate) const SORT_WIDTH: Limit =
    Limit { most: 1 << 10, what: "values in one sort", advice: "count ranks in a run-time loop" };
pub(crate) const TUPLE_LENGTH: Limit =
    Limit { most: 1 << 12, what: "components in one tuple", advice: "keep them in a texture" };
pub(crate) const CHANNELS: Limit = Limit {
    most: 1 << 8,
    what: "channels in one image or stage",
    advice: "lay them out side by side, as further pixels",
};

/// The greatest width or height. It keeps sums of coordinates and offsets within an `i32`.
pub const MAX_SIDE: usize = 1 << 28;

/// The most stack that the code of one pass may take: half of what Rust gives a new thread.
pub const STACK_BYTES: usize = 1 << 20;

impl Limit {
    /// Refuses a `count` that is past the limit.
    pub fn check(self, count: usize) -> Result<(), Error> {
        let Self { most, what, advice } = self;
        if count <= most {
            return Ok(());
        }
        Err(Error::TooLarge(format!("the program has more than {most} {what}; {advice}")))
    }
}

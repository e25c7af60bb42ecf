//! The sizes beyond which an expression is refused, so that compiling it stays quick.

pub const TOKENS: usize = 1 << 16;
/// Labels and jumps together.
pub const BRANCHES: usize = 2048;
pub const BACKWARD_JUMPS: usize = 64;
pub const ARRAY_LENGTH: usize = 4096;
/// The items of an array whose size is not a literal.
pub const COMPUTED_LENGTH: usize = 256;
/// The items of one `sortN` or its relatives.
pub const RANKED_ITEMS: usize = 512;
/// The distance of a relative read.
pub const OFFSET: i32 = 1 << 16;
/// The statements that an expression expands to.
pub const OPERATIONS: usize = 1 << 18;

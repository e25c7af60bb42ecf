//! The one error type.

use std::panic::Location;

/// Why a program could not be built, loaded or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A pixel program did something that cannot be recorded.
    #[error("{location}: {message}")]
    Build {
        /// The statement in the user's source.
        location: &'static Location<'static>,
        /// What went wrong, and what to write instead.
        message: String,
    },
    /// Two programs do not fit together.
    #[error("{0}")]
    Compose(String),
    /// A binding is missing, unknown, or of the wrong type or size.
    #[error("{0}")]
    Binding(String),
    /// An image's description does not fit its memory.
    #[error("{0}")]
    Image(String),
    /// A loop ran for longer than the limit allows.
    #[error("a loop did not end within {0} iterations; `iteration_limit` raises the limit")]
    IterationLimit(u32),
    /// A program is past one of the limits on its size.
    #[error("{0}")]
    TooLarge(String),
    /// A graph breaks one of its invariants.
    #[error("invalid graph: {0}")]
    Invalid(String),
    /// The device is missing, or failed to compile or run a kernel.
    #[error("{0}")]
    Device(String),
}

/// A result with shpix's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

//! The types and functions that pixel programs are written with.

pub(crate) mod aggregate;
mod geometry;
mod methods;
mod operand;
mod operators;
mod position;
mod swizzle;
mod texture;
mod tuple;
mod val;

pub use aggregate::{IntoPixel, Pixel};
pub use methods::{Arithmetic, Integral, Numeric, Real, Vector};
pub use operand::{Arg, Fits, FloatElement, IntElement, Number, Operand};
pub use operators::ShiftCount;
pub use position::{coord, discard, size, uv};
pub use texture::*;
pub use tuple::*;
pub use val::Val;

pub(crate) use aggregate::{Runs, State, fill, handles, port_types};
pub(crate) use operand::{fold, map};

//! The types and functions that pixel programs are written with.

pub(crate) mod aggregate;
mod color;
mod constants;
mod geometry;
mod integral;
mod linear_space;
mod matrix;
mod methods;
mod noise;
mod operand;
mod operators;
mod position;
mod quaternion;
mod real;
mod sorting;
mod spline;
mod swizzle;
mod texture;
mod transforms;
mod tuple;
mod val;

pub use aggregate::{IntoPixel, Pixel};
pub use color::*;
pub use integral::Integral;
pub use matrix::*;
pub use methods::{Arithmetic, Numeric, Vector};
pub use noise::*;
pub use operand::{Arg, Fits, FloatElement, IntElement, Number, Operand};
pub use operators::ShiftCount;
pub use position::{coord, discard, fail_build, size, uv};
pub use quaternion::*;
pub use real::Real;
pub use sorting::*;
pub use spline::*;
pub use texture::*;
pub use tuple::*;
pub use val::Val;

pub(crate) use aggregate::{Runs, State, fill, handles, port_types};
pub(crate) use operand::{assemble, components, fold, map};

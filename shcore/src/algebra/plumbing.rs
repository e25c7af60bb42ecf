//! Ready-made programs that only route values.

use crate::lang::Pixel;
use crate::program::Program;
use crate::staging::{Parameter, build};

impl Program {
    /// Passes a `P` on: `f & Program::keep::<f32>()` carries a value past `f`.
    pub fn keep<P: Pixel>() -> Self {
        build("keep", |ports| ports.output(P::declare("value")))
    }

    /// Takes a `P` and gives nothing.
    pub fn lose<P: Pixel>() -> Self {
        build("lose", |_| _ = P::declare("value"))
    }

    /// Takes a `P` and gives it twice.
    pub fn dup<P: Pixel>() -> Self {
        build("dup", |ports| {
            let value = P::declare("value");
            ports.output((value, value));
        })
    }
}

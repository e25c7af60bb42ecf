//! Bounds that exist so that a type in the wrong place is reported once, in terms of that place.
//!
//! `Input` and `Output` take a lifetime, so that Rust trusts a `for<'a>` bound on them before it looks
//! at impls. Among those, another bound of the same function that is false could leave it two to choose from.

use super::{Parameter, Signature};
use crate::lang::{Pixel, Texture};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a pixel struct",
    label = "this must be a number, a vector, or a tuple, array or struct of them",
    note = "add `#[derive(Clone, Copy, Pixel)]` to a struct, or keep this beside the struct as a host value"
)]
pub trait Field {}

#[diagnostic::do_not_recommend]
impl<P: Pixel> Field for P {}

pub const fn check_field<F: Field>() {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a program's input",
    label = "no image can be bound to a parameter of that type",
    note = "mark the parameter `#[host]`, and pass its value to `program(..)`"
)]
pub trait Input<'a>: Sized {
    fn input(name: &str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<P: Parameter> Input<'_> for P {
    fn input(name: &str) -> P {
        P::declare(name)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a program's result",
    label = "the function must return a number, a vector, a tuple, array or struct of them, or one `Texture`",
    note = "add `#[derive(Clone, Copy, Pixel)]` to a struct, or call this function from one that returns a pixel"
)]
pub trait Output<'a>: Sized {
    fn output(self, ports: &mut Signature);
}

#[diagnostic::do_not_recommend]
impl<P: Pixel> Output<'_> for P {
    fn output(self, ports: &mut Signature) {
        ports.output(self);
    }
}

#[diagnostic::do_not_recommend]
impl<P: Pixel> Output<'_> for Texture<P> {
    fn output(self, ports: &mut Signature) {
        ports.output(self.offset(0, 0));
    }
}

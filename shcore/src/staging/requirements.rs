//! Bounds that exist so that a type in the wrong place is reported once, in terms of that place.

use super::Parameter;
use crate::lang::Pixel;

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
pub trait Input: Parameter {}

#[diagnostic::do_not_recommend]
impl<P: Parameter> Input for P {}

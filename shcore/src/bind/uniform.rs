//! Converts bound numbers to a uniform's type.

use super::Values;
use crate::graph::Type;
use crate::scalar::{Constant, Scalar};

/// A float converts to any float type, and an integer to any type that holds it exactly.
pub(crate) fn convert(numbers: &[Constant], ty: Type) -> Result<Values, String> {
    if numbers.len() != ty.len {
        return Err(format!(
            "its type {ty} has {} components, but {} were given",
            ty.len,
            numbers.len()
        ));
    }
    let to = ty.scalar;
    let convert = |&number: &Constant| {
        let (from, converted) = (number.ty(), number.cast(to));
        let exact = || if to.is_float() { converted.as_float() as i128 } else { converted.as_int() } == number.as_int();
        if from == to
            || (from.is_float() && to.is_float())
            || (from.is_int() && to != Scalar::Bool && exact())
        {
            Ok(converted)
        } else if from.is_int() && to != Scalar::Bool {
            Err(format!("{to} cannot hold {number} exactly"))
        } else {
            Err(format!("its type is {to}, but {number} is {from}"))
        }
    };
    numbers.iter().map(convert).collect()
}

//! Makes a function cheaper without changing a bit of what it stores.

mod dead_code;
mod rebuild;

use crate::ssa::Function;

/// Folds constants, shares equal values, flattens cheap branches and removes dead code.
pub fn simplify(function: &Function) -> Function {
    let round = |function: &Function| dead_code::remove(rebuild::rebuild(function));
    // The first round shows what each branch really costs.
    round(&round(function))
}

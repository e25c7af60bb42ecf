//! Checks the parameters that are fixed when a filter is built.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::graph::{Graph, Port};
use crate::lang::Val;
use crate::{Error, PortKey, Program, Result};

/// What precedes the problem in the error that [`refuse`] causes.
pub(super) const REFUSAL: &str = "cannot call this program: ";

/// Makes the program that is being built an error, by calling one that holds `problem`.
pub(super) fn refuse(problem: String) {
    struct Failing(String);

    impl PortKey for Failing {
        fn find(&self, _: &Graph, _: &[Port], _: &str) -> Result<usize> {
            Err(Error::Compose(self.0.clone()))
        }
    }

    Program::keep::<Val<f32>>().lose_output(Failing(problem)).call(())
}

/// What is wrong with `value`, if it is outside `range`.
pub(super) fn outside<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: &RangeInclusive<T>,
) -> Option<String> {
    let (least, greatest) = (range.start(), range.end());
    (!range.contains(&value))
        .then(|| format!("`{name}` must be from {least} to {greatest}, not {value}"))
}

/// `value`, if it is in `range`. Otherwise the build fails, and goes on cheaply with the least.
pub(super) fn within<T: PartialOrd + Display + Copy>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> T {
    let Some(problem) = outside(name, value, &range) else { return value };
    refuse(problem);
    *range.start()
}

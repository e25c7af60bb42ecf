//! Checks the parameters that are fixed when a filter is built.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::lang::fail_build;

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
    fail_build(problem);
    *range.start()
}

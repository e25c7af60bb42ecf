//! What a program can ask about, or do to, the pixel that it is computing.

use super::{IVec2, Val, Vec2, Vector};
use crate::graph::{Action, Axis, Extent, Statement};
use crate::record;
use crate::scalar::Scalar;

fn query(action: impl Fn(Axis) -> Action) -> IVec2 {
    IVec2::from_array(Axis::BOTH.map(|axis| {
        let mut value = Val::<i32>::ZERO;
        record::assign(Scalar::I32, value.handles_mut(), action(axis), &[]);
        value
    }))
}

impl IVec2 {
    /// The width and height of `extent`.
    pub(crate) fn size_of(extent: Extent) -> Self {
        query(|axis| Action::Size(extent, axis))
    }
}

/// The pixel's column and row, from 0 at the top left.
pub fn coord() -> IVec2 {
    query(Action::Coord)
}

/// The width and height that are being computed.
pub fn size() -> IVec2 {
    let stage = record::with(|recorder| recorder.stage_id()).unwrap_or_default();
    IVec2::size_of(Extent::Stage(stage))
}

/// The pixel's centre as a fraction of the size: `(coord() + 0.5) / size()`.
pub fn uv() -> Vec2 {
    (coord().as_vec2() + 0.5) / size().as_vec2()
}

/// Leaves every output of this pixel as it was.
pub fn discard() {
    record::with(|recorder| recorder.guarded(|recorder| recorder.push(Statement::Discard)));
}

/// Makes the program that is being built an error at the current statement, as for a bad `#[host]` argument.
///
/// It acts at build time, whatever per-pixel condition it stands under, and then returns.
pub fn fail_build(message: impl Into<String>) {
    record::fail(message);
}

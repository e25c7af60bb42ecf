//! Positions that are a fixed distance from another value.

use crate::graph::Axis;
use crate::op::Op;
use crate::ssa::{Function, Node, Value};

/// The other operand and the constant, if `value` applies its operation to a constant.
pub(super) fn with_constant(function: &Function, value: Value) -> Option<(Op, Value, i64)> {
    let (Node::Op(op), &[a, b]) = (function[value].node, &function[value].args[..]) else {
        return None;
    };
    let constant = |value| Some(function.as_constant(value)?.as_int() as i64);
    constant(b)
        .map(|c| (op, a, c))
        .or(constant(a).filter(|_| matches!(op, Op::Add | Op::Mul)).map(|c| (op, b, c)))
}

/// `value` as another plus a constant, which may be 0.
pub fn base_and_offset(function: &Function, value: Value) -> (Value, i64) {
    match with_constant(function, value) {
        Some((Op::Add, base, offset)) => (base, offset),
        _ => (value, 0),
    }
}

/// By how much `position` exceeds the pixel's own along `axis`, if that is fixed.
pub(super) fn offset_from(function: &Function, position: Value, axis: Axis) -> Option<i64> {
    let (base, offset) = base_and_offset(function, position);
    (function[base].node == Node::Coord(axis)).then_some(offset)
}

/// How far `row` is below the pixel's own, if that is fixed.
pub fn rows_down(function: &Function, row: Value) -> Option<i64> {
    offset_from(function, row, Axis::Y)
}

/// How far to the right of the pixel and below it a fetch reads, if that is fixed.
pub(super) fn fetch_offset(function: &Function, fetch: Value) -> Option<[i64; 2]> {
    let along = |axis: Axis| offset_from(function, function[fetch].args[axis as usize], axis);
    Some([along(Axis::X)?, along(Axis::Y)?])
}

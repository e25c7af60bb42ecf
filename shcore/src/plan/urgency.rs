//! Orders the loops that wait for roots and quotients, so that the longest chains start first.
//!
//! A processor does not look far enough ahead to find them itself, with several vectors in flight.

use std::cmp::Reverse;
use std::ops::Range;

use slotmap::SparseSecondaryMap;

use crate::op::Op;
use crate::ssa::{Function, Instruction, Node, Value};

/// A longer stretch has enough independent work in any order.
const LONGEST: usize = 160;

fn is_slow(instruction: &Instruction) -> bool {
    matches!(instruction.node, Node::Op(Op::Div | Op::Sqrt)) && instruction.ty.is_float()
}

/// The time until the result is ready, where starting an operation takes 1.
fn latency(instruction: &Instruction) -> usize {
    if is_slow(instruction) { 24 } else { 3 }
}

/// The positions of the short stretches of pure instructions, in loops, that have a slow one.
pub(super) fn waiting_stretches(function: &Function) -> Vec<Range<usize>> {
    let is_pure = |value: &Value| function[*value].node.is_pure();
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for stretch in function.order().chunk_by(|a, b| is_pure(a) && is_pure(b)) {
        match function[stretch[0]].node {
            Node::Loop => depth += 1,
            Node::Repeat { .. } => depth -= 1,
            _ => {}
        }
        let waits = stretch.iter().any(|&value| is_slow(&function[value]));
        if depth > 0 && waits && stretch.len() <= LONGEST {
            found.push(start..start + stretch.len());
        }
        start += stretch.len();
    }
    found
}

/// `function` with each of those stretches in order of urgency.
pub(super) fn reorder(function: &Function) -> Function {
    let mut result = function.clone();
    for stretch in waiting_stretches(function) {
        let order = by_urgency(function, &function.order()[stretch.clone()]);
        result.order_mut()[stretch].copy_from_slice(&order);
    }
    result
}

/// Of the `values` that can start soonest, takes the one that the most waits for, and so on.
fn by_urgency(function: &Function, values: &[Value]) -> Vec<Value> {
    let mut to_end: SparseSecondaryMap<Value, usize> =
        values.iter().map(|&value| (value, 0)).collect();
    for &value in values.iter().rev() {
        let own = to_end[value] + latency(&function[value]);
        to_end[value] = own;
        for &arg in &function[value].args {
            if let Some(other) = to_end.get_mut(arg) {
                *other = own.max(*other);
            }
        }
    }
    let (mut ready, mut left) = (SparseSecondaryMap::<Value, usize>::new(), values.to_vec());
    let (mut order, mut now) = (Vec::new(), 0);
    loop {
        let start = |value: Value| {
            let mut args = function[value].args.iter().filter(|&&arg| to_end.contains_key(arg));
            args.try_fold(now, |start: usize, &arg| Some(start.max(*ready.get(arg)?)))
        };
        let choice = |(at, &value)| Some((start(value)?, Reverse(to_end[value]), at));
        let Some((start, _, at)) = left.iter().enumerate().filter_map(choice).min() else {
            return order;
        };
        let value = left.remove(at);
        ready.insert(value, start + latency(&function[value]));
        order.push(value);
        now = start + 1;
    }
}

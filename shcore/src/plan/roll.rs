//! Makes a table's pass quick to compile, by running equal library operations in one loop.

use std::collections::BTreeMap;

use slotmap::SecondaryMap;

use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Value, Writer};
use crate::term::{Flow, Raw, Term};

/// Fewer operations than this are not worth a loop.
const FEWEST: usize = 4;
/// Each trip moves all of a loop's values, so its time grows with the square of their number.
const MOST: usize = 32;

/// `function`, which has no regions, with one copy of a formula for all its independent uses.
pub(super) fn roll(function: &Function) -> Function {
    let rolled = |value: Value| match function[value].node {
        Node::Op(op) if op.is_library() && function[value].args.len() == 1 => Some(op),
        _ => None,
    };
    // Operations that follow the same number of others cannot depend on each other.
    let mut depths: SecondaryMap<Value, usize> = SecondaryMap::new();
    let mut batches: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for (value, instruction) in function.iter() {
        let depth = instruction.args.iter().map(|&arg| depths[arg]).max().unwrap_or(0);
        let kind = rolled(value).map(|op| (op, instruction.ty));
        batches.entry((depth, kind)).or_default().push(value);
        depths.insert(value, depth + usize::from(kind.is_some()));
    }

    let writer = Writer::new(function.successor());
    let mut renamed: SecondaryMap<Value, Term<'_>> = SecondaryMap::new();
    for ((_, kind), values) in batches {
        for values in values.chunks(MOST) {
            if let Some((op, _)) = kind.filter(|_| values.len() >= FEWEST) {
                let operands: Vec<Raw> =
                    values.iter().map(|&value| renamed[function[value].args[0]].raw()).collect();
                renamed.extend(values.iter().copied().zip(in_turn(&writer, op, &operands)));
                continue;
            }
            for &value in values {
                let instruction = &function[value];
                let operands: Vec<_> = instruction.args.iter().map(|&arg| renamed[arg]).collect();
                renamed.insert(value, writer.push(instruction.node, instruction.ty, &operands));
            }
        }
    }
    writer.finish()
}

/// `op` of each operand. They stand in a queue, which each result joins at the back.
fn in_turn<'w>(writer: &'w Writer, op: Op, operands: &[Raw]) -> Vec<Term<'w>> {
    let count = Term::from_constant(writer, Constant::int(Scalar::I32, operands.len() as i128));
    let results = writer.repeat(&[&[count.raw()], operands].concat(), &|state| {
        let left = Term::new(writer, state[0]) - 1;
        let result = Term::apply(op, &[Term::new(writer, state[1])]);
        ([&[left.raw()], &state[2..], &[result.raw()]].concat(), left.gt(0).raw())
    });
    results[1..].iter().map(|&raw| Term::new(writer, raw)).collect()
}

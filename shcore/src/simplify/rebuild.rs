//! One forward pass that copies a function, simplifying each instruction as it goes.

use std::collections::HashMap;

use slotmap::SecondaryMap;

use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Args, Function, Instruction, Node, Value};

/// A branch that costs no more than this is cheaper to run than to test.
const FLATTEN_COST: usize = 24;

pub(super) fn rebuild(old: &Function) -> Function {
    let mut new =
        Rebuilder { function: old.successor(), known: HashMap::new(), scopes: Vec::new() };
    let mut renamed: SecondaryMap<Value, Value> = SecondaryMap::new();
    let (partners, costs) = (old.partners(), running_costs(old));
    // Whether each open branch is being flattened, and whether the last one to end was.
    let (mut flattening, mut flattened) = (Vec::new(), false);
    for (position, (value, Instruction { node, ty, args })) in old.iter().enumerate() {
        let args: Args = args.iter().map(|&arg| renamed[arg]).collect();
        let skip = match node {
            Node::If => *flattening
                .push_mut(costs[partners[partners[position]]] - costs[position] <= FLATTEN_COST),
            Node::Else => flattening.last() == Some(&true),
            Node::EndIf => {
                flattened = flattening.pop() == Some(true);
                flattened
            }
            _ => false,
        };
        if !skip {
            let node = if *node == Node::Phi && flattened { Node::Op(Op::Select) } else { *node };
            renamed.insert(value, new.add(node, *ty, args));
        }
    }
    new.function
}

/// The cost of everything up to each position. A loop or an effect must never run for pixels that skip it.
fn running_costs(function: &Function) -> Vec<usize> {
    let cost = |node: Node| {
        if node == Node::Loop || node.has_effect() { FLATTEN_COST + 1 } else { node.cost() }
    };
    function
        .iter()
        .scan(0, |total, (_, each)| {
            *total += cost(each.node);
            Some(*total)
        })
        .collect()
}

struct Rebuilder {
    function: Function,
    /// The visible pure instructions.
    known: HashMap<Instruction, Value>,
    /// What each open region has added to `known`.
    scopes: Vec<Vec<Instruction>>,
}

impl Rebuilder {
    fn add(&mut self, node: Node, ty: Scalar, args: Args) -> Value {
        if node.closes() {
            self.scopes
                .pop()
                .into_iter()
                .flatten()
                .for_each(|instruction| _ = self.known.remove(&instruction));
        }
        if node.opens() {
            self.scopes.push(Vec::new());
        }
        if !node.is_pure() {
            return self.function.push(node, ty, &args);
        }

        let constants: Option<Vec<Constant>> =
            args.iter().map(|&arg| self.function.as_constant(arg)).collect();
        let instruction = match constants
            .and_then(|constants| self.function.fold(node, ty, &constants))
        {
            Some(folded) => Instruction { node: Node::Const(folded.bits()), ty, args: Args::new() },
            None => Instruction { node, ty, args },
        };
        *self.known.entry(instruction).or_insert_with_key(|instruction| {
            self.scopes.last_mut().into_iter().for_each(|scope| scope.push(instruction.clone()));
            self.function.push(instruction.node, instruction.ty, &instruction.args)
        })
    }
}

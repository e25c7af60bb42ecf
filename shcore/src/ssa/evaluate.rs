//! Runs a function for one pixel. Tests hold the passes to it.

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::{Function, Node, Value};
use crate::op::Op;
use crate::scalar::{Constant, Scalar};

/// What a function reads from outside itself.
pub trait Surroundings {
    /// The value of a `Uniform`, `Size`, `Coord` or `Fetch`.
    fn read(&self, node: Node, ty: Scalar, args: &[Constant]) -> Constant;
}

impl<F: Fn(Node, Scalar, &[Constant]) -> Constant> Surroundings for F {
    fn read(&self, node: Node, ty: Scalar, args: &[Constant]) -> Constant {
        self(node, ty, args)
    }
}

impl Function {
    /// The result of a pure instruction or a `Phi`, if it follows from `args` alone.
    pub fn fold(&self, node: Node, ty: Scalar, args: &[Constant]) -> Option<Constant> {
        match node {
            Node::Const(bits) => Some(Constant::from_bits(ty, bits)),
            Node::Op(op) => Some(op.evaluate(args)),
            Node::Phi => Some(Op::Select.evaluate(args)),
            Node::Table(table) => {
                let entries = self.table(table);
                Some(entries[args[0].as_int().clamp(0, entries.len() as i128 - 1) as usize])
            }
            _ => None,
        }
    }
}

/// Calls `observe` with the result of each instruction that runs; an effect's is what it stores.
///
/// Returns `false` if it gave up after `steps` instructions.
pub fn evaluate(
    function: &Function,
    outside: &dyn Surroundings,
    steps: usize,
    mut observe: impl FnMut(Value, Constant),
) -> bool {
    let partners = function.partners();
    let mut values: SecondaryMap<Value, Constant> = SecondaryMap::new();
    let mut nexts = Vec::new();
    let mut at = 0;
    for _ in 0..steps {
        let Some(&value) = function.order().get(at) else { return true };
        let instruction = &function[value];
        let known =
            |&arg: &Value| values.get(arg).copied().unwrap_or(Constant::zero(function[arg].ty));
        let args: SmallVec<[Constant; 3]> = instruction.args.iter().map(known).collect();
        let mut set = |value, result| {
            observe(value, result);
            values.insert(value, result);
        };
        match instruction.node {
            Node::If if args[0].is_true() => {}
            Node::If | Node::Else => at = partners[at],
            Node::EndIf | Node::Loop => {}
            Node::Next => nexts.push((instruction.args[0], args[1])),
            Node::Repeat { .. } if args[0].is_true() => {
                at = partners[at] + nexts.len();
                nexts.drain(..).for_each(|(carry, next)| set(carry, next));
            }
            Node::Repeat { .. } => nexts.clear(),
            Node::Carry | Node::Exit | Node::Store(_) | Node::Count(_) => set(value, args[0]),
            Node::Scatter(_) | Node::Claim(_) => set(value, args[2]),
            node => set(
                value,
                function
                    .fold(node, instruction.ty, &args)
                    .unwrap_or_else(|| outside.read(node, instruction.ty, &args)),
            ),
        }
        at += 1;
    }
    at == function.order().len()
}

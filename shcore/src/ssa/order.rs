//! The order of a function's instructions, apart from their names.

use slotmap::SecondaryMap;

use super::{Function, Node, Value};

impl Function {
    /// Moves the constants to the front, sorted, where every region sees them.
    pub fn gather_constants(&mut self) {
        let instructions = &self.instructions;
        self.order.sort_by_key(|&value| match instructions[value].node {
            Node::Const(bits) => Ok((instructions[value].ty, bits)),
            _ => Err(()),
        });
    }

    /// The order, to be changed. Operands must stay before their uses.
    pub(crate) fn order_mut(&mut self) -> &mut [Value] {
        &mut self.order
    }

    /// The position of each instruction.
    pub fn positions(&self) -> SecondaryMap<Value, usize> {
        self.order.iter().copied().zip(0..).collect()
    }

    /// Whether the two have the same instructions in the same order.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let positions = self.positions();
        self.order.len() == other.order.len()
            && self.iter().zip(other.iter()).all(|((_, a), (_, b))| {
                let args = a.args.iter().map(|&arg| other.order[positions[arg]]);
                (a.node, a.ty) == (b.node, b.ty) && args.eq(b.args.iter().copied())
            })
    }
}

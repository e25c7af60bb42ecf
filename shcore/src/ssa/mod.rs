//! The form that is simplified, planned and emitted: scalar values, each assigned once.
//!
//! A [`Function`] computes one pixel. Its instructions stand in one flat order, and refer only to
//! earlier ones, so an analysis is a forward loop. Regions are bracketed:
//!
//! ```text
//! If(c) .. Else .. EndIf  Phi(c, a, b)*
//! Loop  Carry(initial)* .. Next(carry, value)*  Repeat(c)  Exit(value)*
//! ```
//!
//! A value is visible until its region ends; only `Phi` and `Exit` read from a region just ended.
//! Everything without an effect is pure and total, so a `Phi` means a select, and an `If` only says
//! what may be skipped, and which pixels a loop or an effect inside it runs for.

mod build;
mod estimate;
mod evaluate;
mod expand;
mod order;
mod print;
mod verify;

use std::sync::Arc;

use slotmap::{SlotMap, new_key_type};
use smallvec::SmallVec;

use crate::bind::Root;
use crate::graph::Axis;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::{Constant, Scalar};

pub(crate) use build::{Phase, Places, from_stage};
pub use estimate::estimate;
pub use evaluate::{Surroundings, evaluate};
pub use expand::{Writer, expand};

new_key_type! {
    /// Names an instruction and its result.
    pub struct Value;
}

/// The operands of an instruction.
pub type Args = SmallVec<[Value; 3]>;

/// The code for one pixel of one pass.
#[derive(Clone, Debug, Default)]
pub struct Function {
    instructions: SlotMap<Value, Instruction>,
    order: Vec<Value>,
    tables: Vec<Arc<[Constant]>>,
}

/// One step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does.
    pub node: Node,
    /// The type of its result; `Bool` if it has none.
    pub ty: Scalar,
    /// Its operands.
    pub args: Args,
}

/// One channel of one of a pipeline's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    /// The buffer's position in the pipeline.
    pub buffer: usize,
    /// The sample's position in a pixel.
    pub index: usize,
}

/// What an [`Instruction`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A constant with these bits.
    Const(u64),
    /// A component of a uniform port.
    Uniform {
        /// The port's position.
        port: usize,
        /// The component.
        component: usize,
    },
    /// A width or height, from 1 to [`MAX_SIDE`](crate::limits::MAX_SIDE).
    Size(Root, Axis),
    /// The pixel's position, from 0 to below the size of its pass.
    Coord(Axis),
    /// A scalar operation.
    Op(Op),
    /// The stored sample at `(x, y)`, which may be anywhere.
    Fetch(Channel, Wrap),
    /// The entry of a table at an index, which is clamped.
    Table(usize),
    /// Writes this pixel's sample. It stands outside all regions.
    Store(Channel),
    /// Writes its third operand to the sample at `(x, y)`, unless that is outside.
    Scatter(Channel),
    /// Raises the `u64` sample at `(x, y)` to its third operand, atomically, unless that is outside.
    Claim(Channel),
    /// Adds 1 to the `u32` in row 0 at the column in its operand, unless that is outside. Only later
    /// passes see the sum.
    Count(Channel),
    /// Opens the region that runs if its operand is true.
    If,
    /// Opens the other region.
    Else,
    /// Ends the other region.
    EndIf,
    /// The second operand if the `If`'s condition, the first, is true, else the third.
    Phi,
    /// Opens a loop, which runs at least once.
    Loop,
    /// Its operand in the first iteration, and then what `Next` gave it.
    Carry,
    /// Gives a `Carry` its value for the next iteration.
    Next,
    /// Ends a loop, and runs it again if its operand is true.
    Repeat {
        /// Whether the loop counts against the iteration limit.
        limited: bool,
    },
    /// Its operand in the last iteration.
    Exit,
}

impl Node {
    /// Whether it starts a region.
    pub fn opens(self) -> bool {
        matches!(self, Self::If | Self::Else | Self::Loop)
    }

    /// Whether it ends a region.
    pub fn closes(self) -> bool {
        matches!(self, Self::Else | Self::EndIf | Self::Repeat { .. })
    }

    /// Whether its result follows from its operands alone, wherever it stands.
    pub fn is_pure(self) -> bool {
        use Node::*;
        matches!(
            self,
            Const(_) | Uniform { .. } | Size(..) | Coord(_) | Op(_) | Fetch(..) | Table(_)
        )
    }

    /// Whether it writes memory, and so runs exactly where and when it stands.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Store(_) | Self::Scatter(_) | Self::Claim(_) | Self::Count(_))
    }

    /// The buffer in which it writes a place of its choosing.
    pub fn scattered(self) -> Option<usize> {
        match self {
            Self::Scatter(channel) | Self::Claim(channel) | Self::Count(channel) => {
                Some(channel.buffer)
            }
            _ => None,
        }
    }

    /// Whether other instructions can use it as an operand.
    pub fn has_result(self) -> bool {
        self.is_pure() || matches!(self, Self::Phi | Self::Carry | Self::Exit)
    }

    /// A rough count of the machine instructions that it takes.
    pub fn cost(self) -> usize {
        match self {
            Self::Op(Op::Div | Op::Rem | Op::Sqrt) => 5,
            Self::Op(op) if op.is_estimate() => 3,
            Self::Op(op) if op.is_library() => 25,
            Self::Scatter(_) | Self::Claim(_) | Self::Count(_) => 40,
            Self::Fetch(..) | Self::Table(_) | Self::If | Self::Loop => 3,
            Self::Op(_) | Self::Phi | Self::Exit | Self::Store(_) => 1,
            _ => 0,
        }
    }
}

impl Function {
    /// An empty function that knows the tables of this one.
    pub fn successor(&self) -> Self {
        Self { tables: self.tables.clone(), ..Self::default() }
    }

    /// Appends an instruction.
    pub fn push(&mut self, node: Node, ty: Scalar, args: &[Value]) -> Value {
        let value =
            self.instructions.insert(Instruction { node, ty, args: Args::from_slice(args) });
        self.order.push(value);
        value
    }

    /// Appends an instruction that has no result.
    pub fn mark(&mut self, node: Node, args: &[Value]) -> Value {
        self.push(node, Scalar::Bool, args)
    }

    /// Appends a constant.
    pub fn constant(&mut self, value: Constant) -> Value {
        self.push(Node::Const(value.bits()), value.ty(), &[])
    }

    /// The constant that `value` is, if it is one.
    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self[value] {
            Instruction { node: Node::Const(bits), ty, .. } => Some(Constant::from_bits(ty, bits)),
            _ => None,
        }
    }

    /// The number by which [`Node::Table`] names `entries`.
    pub fn add_table(&mut self, entries: &Arc<[Constant]>) -> usize {
        self.tables
            .iter()
            .position(|table| Arc::ptr_eq(table, entries) || table == entries)
            .unwrap_or_else(|| {
                self.tables.push(entries.clone());
                self.tables.len() - 1
            })
    }

    /// The entries of a table.
    pub fn table(&self, table: usize) -> &Arc<[Constant]> {
        &self.tables[table]
    }

    /// The instructions' names, in order.
    pub fn order(&self) -> &[Value] {
        &self.order
    }

    /// The instructions, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Instruction)> {
        self.order.iter().map(|&value| (value, &self.instructions[value]))
    }

    /// Removes the instructions that fail `keep`.
    pub fn retain(&mut self, keep: impl Fn(Value) -> bool) {
        self.order.retain(|&value| keep(value));
        self.instructions.retain(|value, _| keep(value));
    }

    /// For each position that holds a bracket, the position of the next bracket of the same
    /// construct. The last one leads back to the first.
    pub fn partners(&self) -> Vec<usize> {
        let mut partners = vec![0; self.order.len()];
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (position, (_, instruction)) in self.iter().enumerate() {
            let mut first = position;
            if instruction.node.closes()
                && let Some((start, previous)) = open.pop()
            {
                (partners[previous], partners[position], first) = (position, start, start);
            }
            if instruction.node.opens() {
                open.push((first, position));
            }
        }
        partners
    }

    /// The instructions right after `position` that are all `node`: a construct's `Phi`s, `Carry`s or `Exit`s.
    pub fn following(&self, position: usize, node: Node) -> &[Value] {
        let rest = &self.order[position + 1..];
        &rest[..rest.iter().take_while(|&&value| self[value].node == node).count()]
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value]
    }
}

//! Writes formulas into a function, and replaces operations by the library's formulas for them.

use std::cell::{RefCell, RefMut};

use slotmap::{Key, KeyData, SecondaryMap};
use smallvec::SmallVec;

use super::{Args, Function, Node, Value};
use crate::graph::Math;
use crate::library::{self, Features};
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::term::{Builder, Flow, Raw, Step, Term};

/// `function` with only the operations that a target with `features` runs directly.
pub fn expand(function: &Function, math: Math, features: Features) -> Function {
    let writer =
        Writer { function: RefCell::new(function.successor()), expanding: Some((math, features)) };
    writer.append(function, &mut |_, value, operands| match function[value].node {
        Node::Op(op) => Some(Term::apply(op, operands)),
        _ => None,
    });
    writer.finish()
}

type Replace<'a, 'w> = &'a mut dyn FnMut(&'w Writer, Value, &[Term<'w>]) -> Option<Term<'w>>;

/// Appends [`Term`]s to a function.
pub struct Writer {
    function: RefCell<Function>,
    expanding: Option<(Math, Features)>,
}

impl Writer {
    /// Appends to `function`.
    pub fn new(function: Function) -> Self {
        Self { function: RefCell::new(function), expanding: None }
    }

    /// A copy of `function`, with what `replace` gives in place of an instruction.
    pub fn rewrite(
        function: &Function,
        mut replace: impl for<'w> FnMut(&'w Self, Value, &[Term<'w>]) -> Option<Term<'w>>,
    ) -> Function {
        let writer = Self::new(function.successor());
        writer.append(function, &mut |writer, value, operands| replace(writer, value, operands));
        writer.finish()
    }

    /// Appends the instructions of `function`, or what `replace` gives for them and their new operands.
    pub fn append<'w>(&'w self, function: &Function, replace: Replace<'_, 'w>) {
        let mut renamed: SecondaryMap<Value, Term<'w>> = SecondaryMap::new();
        for (value, instruction) in function.iter() {
            let operands: SmallVec<[Term<'w>; 3]> =
                instruction.args.iter().map(|&arg| renamed[arg]).collect();
            let new = replace(self, value, &operands).unwrap_or_else(|| {
                let node = match instruction.node {
                    Node::Table(table) => {
                        Node::Table(self.function().add_table(function.table(table)))
                    }
                    other => other,
                };
                self.push(node, instruction.ty, &operands)
            });
            renamed.insert(value, new);
        }
    }

    /// The function so far. Release it before building a term.
    pub fn function(&self) -> RefMut<'_, Function> {
        self.function.borrow_mut()
    }

    /// The function.
    pub fn finish(self) -> Function {
        self.function.into_inner()
    }

    /// A value as a term.
    pub fn term(&self, value: Value) -> Term<'_> {
        Term::new(self, self.raw(value))
    }

    /// A term as a value.
    pub fn value(&self, term: Term<'_>) -> Value {
        value(term.raw())
    }

    /// Appends an instruction.
    pub fn push(&self, node: Node, ty: Scalar, args: &[Term<'_>]) -> Term<'_> {
        let value = self.function().push(
            node,
            ty,
            &args.iter().map(|arg| value(arg.raw())).collect::<Args>(),
        );
        self.term(value)
    }

    fn raw(&self, value: Value) -> Raw {
        Raw { ty: self.function()[value].ty, id: value.data().as_ffi() }
    }

    fn push_raw(&self, node: Node, ty: Scalar, args: &[Raw]) -> Raw {
        self.push(node, ty, &args.iter().map(|&raw| Term::new(self, raw)).collect::<Vec<_>>()).raw()
    }
}

fn value(raw: Raw) -> Value {
    KeyData::from_ffi(raw.id).into()
}

impl Builder for Writer {
    fn constant(&self, value: Constant) -> u64 {
        self.function().constant(value).data().as_ffi()
    }

    fn apply(&self, op: Op, operands: &[Raw], result: Scalar) -> u64 {
        let formula = self.expanding.and_then(|(math, features)| {
            let operands: Vec<Term<'_>> =
                operands.iter().map(|&raw| Term::new(self, raw)).collect();
            library::expand(self, op, &operands, math, features)
                .or_else(|| library::emulate(self, op, &operands, features))
        });
        formula.map_or_else(|| self.push_raw(Node::Op(op), result, operands), Term::raw).id
    }
}

impl Flow for Writer {
    fn unless(&self, condition: Raw, rare: &dyn Fn() -> Vec<Raw>, usual: &[Raw]) -> Vec<Raw> {
        self.push_raw(Node::If, Scalar::Bool, &[condition]);
        let rare = rare();
        self.push_raw(Node::Else, Scalar::Bool, &[]);
        self.push_raw(Node::EndIf, Scalar::Bool, &[]);
        rare.into_iter()
            .zip(usual)
            .map(|(rare, &usual)| self.push_raw(Node::Phi, rare.ty, &[condition, rare, usual]))
            .collect()
    }

    fn repeat(&self, state: &[Raw], step: Step<'_>) -> Vec<Raw> {
        self.push_raw(Node::Loop, Scalar::Bool, &[]);
        let carries: Vec<Raw> = state
            .iter()
            .map(|&initial| self.push_raw(Node::Carry, initial.ty, &[initial]))
            .collect();
        let (nexts, again) = step(&carries);
        for (&carry, &next) in carries.iter().zip(&nexts) {
            self.push_raw(Node::Next, Scalar::Bool, &[carry, next]);
        }
        self.push_raw(Node::Repeat { limited: false }, Scalar::Bool, &[again]);
        nexts.into_iter().map(|last| self.push_raw(Node::Exit, last.ty, &[last])).collect()
    }
}

//! Turns every lookup into fetches at integer positions.

use std::cell::RefCell;

use crate::graph::*;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::term::{Builder, Raw, Term};

pub(super) fn convert(graph: &mut Graph) -> bool {
    let mut changed = false;
    for stage in graph.order.clone() {
        let old = std::mem::take(&mut graph.stages[stage].body);
        let writer = Writer(RefCell::new(Written { graph, body: Vec::new(), terms: Vec::new() }));
        for statement in old {
            match statement {
                Statement::Assign { dest, action: Action::Lookup(lookup), operands }
                    if lookup.addressing != Addressing::Fetch =>
                {
                    writer.convert(&dest, lookup, &operands);
                    changed = true;
                }
                other => writer.0.borrow_mut().body.push(other),
            }
        }
        let body = writer.0.into_inner().body;
        graph.stages[stage].body = body;
    }
    changed
}

/// Builds scalar formulas as statements.
struct Writer<'a>(RefCell<Written<'a>>);

struct Written<'a> {
    graph: &'a mut Graph,
    body: Vec<Statement>,
    /// What each term's id stands for.
    terms: Vec<Operand>,
}

impl Writer<'_> {
    fn convert(&self, dest: &Operand, lookup: Lookup, position: &[Operand]) {
        let scalar = self.0.borrow().graph.scalar(dest);
        let fetch = Action::Lookup(Lookup { addressing: Addressing::Fetch, ..lookup });
        let query = |action| self.term(self.assign(Scalar::I32, 1, action, &[]));
        let given = |axis: Axis| self.term(position[axis as usize].clone());
        let fetch_at = |at: &[Term]| {
            self.assign(scalar, dest.width(), fetch.clone(), &[at[0].raw(), at[1].raw()])
        };
        let copies = if let Addressing::Sample(filter) = lookup.addressing {
            let size = |axis| query(Action::Size(Extent::Texture(lookup.texture), axis));
            let channels =
                filter.sample(&Axis::BOTH.map(|axis| (given(axis), size(axis))), &mut |at| {
                    let texel = fetch_at(at);
                    (0..dest.width()).map(|channel| self.term(texel.pick([channel]))).collect()
                });
            let copy = |(lane, value): (usize, &Term)| {
                Statement::copy(dest.pick([lane]), self.operand(value.raw()))
            };
            channels.iter().enumerate().map(copy).collect()
        } else {
            let at = Axis::BOTH.map(|axis| query(Action::Coord(axis)) + given(axis));
            vec![Statement::copy(dest.clone(), fetch_at(&at))]
        };
        self.0.borrow_mut().body.extend(copies);
    }

    fn term(&self, operand: Operand) -> Term<'_> {
        let mut written = self.0.borrow_mut();
        let raw = Raw { ty: written.graph.scalar(&operand), id: written.terms.len() as u64 };
        written.terms.push(operand);
        Term::new(self, raw)
    }

    fn operand(&self, raw: Raw) -> Operand {
        self.0.borrow().terms[raw.id as usize].clone()
    }

    fn assign(&self, scalar: Scalar, len: usize, action: Action, operands: &[Raw]) -> Operand {
        let operands = operands.iter().map(|&raw| self.operand(raw)).collect();
        let mut written = self.0.borrow_mut();
        let dest = written.graph.local(scalar, len);
        written.body.push(Statement::Assign { dest: dest.clone(), action, operands });
        dest
    }
}

impl Builder for Writer<'_> {
    fn constant(&self, value: Constant) -> u64 {
        let operand = self.0.borrow_mut().graph.constant(vec![value]);
        self.term(operand).raw().id
    }

    fn apply(&self, op: Op, operands: &[Raw], result: Scalar) -> u64 {
        self.term(self.assign(result, 1, Action::Map(op), operands)).raw().id
    }
}

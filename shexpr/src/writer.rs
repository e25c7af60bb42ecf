//! Builds formulas as the statements of one stage.

use std::cell::{RefCell, RefMut};

use shcore::graph::{Action, Extent, Graph, Kind, Operand, Stage, Statement, VarId};
use shcore::op::Op;
use shcore::term::{Builder, Raw, Term};
use shcore::{Constant, Scalar};

/// Folds constants as it goes, so that an index or exponent made of literals is [`known`](Self::known).
#[derive(Default)]
pub struct Writer {
    graph: RefCell<Graph>,
    body: RefCell<Vec<Statement>>,
    /// What each term's id stands for. None of them is written twice.
    terms: RefCell<Vec<VarId>>,
}

impl Writer {
    pub fn graph(&self) -> RefMut<'_, Graph> {
        self.graph.borrow_mut()
    }

    /// How much has been written.
    pub fn size(&self) -> usize {
        self.body.borrow().len().max(self.terms.borrow().len())
    }

    pub fn variable(&self, scalar: Scalar, kind: Kind) -> VarId {
        self.graph().variable(scalar, 1, kind)
    }

    pub fn literal(&self, value: Constant) -> Term<'_> {
        Term::from_constant(self, value)
    }

    pub fn int(&self, value: i128) -> Term<'_> {
        self.literal(Constant::int(Scalar::I32, value))
    }

    pub fn known(&self, term: Term<'_>) -> Option<Constant> {
        self.value_of(term.raw())
    }

    pub fn operand(&self, term: Term<'_>) -> Operand {
        self.operand_of(term.raw())
    }

    pub fn push(&self, statement: Statement) {
        self.body.borrow_mut().push(statement);
    }

    pub fn compute(&self, ty: Scalar, action: Action, operands: &[Term<'_>]) -> Term<'_> {
        self.assign(ty, action, operands.iter().map(|&term| self.operand(term)).collect())
    }

    /// What `var` holds now.
    pub fn read(&self, var: VarId) -> Term<'_> {
        let ty = self.graph().variables[var].ty.scalar;
        self.assign(ty, Action::Move, vec![Operand::new(var, [0])])
    }

    pub fn write(&self, var: VarId, value: Term<'_>) {
        self.push(Statement::copy(Operand::new(var, [0]), self.operand(value)));
    }

    /// Writes `then` as a region that runs if `condition` holds.
    pub fn when<T>(&self, condition: Term<'_>, then: impl FnOnce() -> T) -> T {
        self.push(Statement::If(self.operand(condition)));
        let result = then();
        self.push(Statement::Else);
        self.push(Statement::EndIf);
        result
    }

    pub fn finish(&self) -> Graph {
        let mut graph = self.graph.take();
        let stage = Stage { extent: Extent::Output, body: self.body.take(), results: Vec::new() };
        graph.order.push(graph.stages.insert(stage));
        graph
    }

    fn operand_of(&self, raw: Raw) -> Operand {
        Operand::new(self.terms.borrow()[raw.id as usize], [0])
    }

    fn value_of(&self, raw: Raw) -> Option<Constant> {
        match &self.graph().variables[self.operand_of(raw).var].kind {
            Kind::Constant(values) => Some(values[0]),
            _ => None,
        }
    }

    fn term(&self, ty: Scalar, kind: Kind) -> Term<'_> {
        let mut terms = self.terms.borrow_mut();
        terms.push(self.variable(ty, kind));
        Term::new(self, Raw { ty, id: terms.len() as u64 - 1 })
    }

    fn assign(&self, ty: Scalar, action: Action, operands: Vec<Operand>) -> Term<'_> {
        let result = self.term(ty, Kind::Local);
        self.push(Statement::Assign { dest: self.operand(result), action, operands });
        result
    }
}

impl Builder for Writer {
    fn constant(&self, value: Constant) -> u64 {
        self.term(value.ty(), Kind::Constant(vec![value])).raw().id
    }

    fn apply(&self, op: Op, operands: &[Raw], result: Scalar) -> u64 {
        if let (Op::Select, Some(condition)) = (op, self.value_of(operands[0])) {
            return operands[if condition.is_true() { 1 } else { 2 }].id;
        }
        match operands.iter().map(|&raw| self.value_of(raw)).collect::<Option<Vec<_>>>() {
            Some(values) => self.constant(op.evaluate(&values)),
            None => {
                let operands = operands.iter().map(|&raw| self.operand_of(raw)).collect();
                self.assign(result, Action::Map(op), operands).raw().id
            }
        }
    }
}

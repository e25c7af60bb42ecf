//! Basic blocks, and the branches and loops between them.

use inkwell::basic_block::BasicBlock;
use inkwell::values::PhiValue;
use shcore::term::Term;

use super::{Built, Ir};

impl<'c> Ir<'c> {
    pub fn current(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("a function is being built")
    }

    pub fn new_block(&self, name: &str) -> BasicBlock<'c> {
        self.context
            .append_basic_block(self.current().get_parent().expect("blocks are in functions"), name)
    }

    /// Ends the current block, and returns it. Building goes on in `to`.
    pub fn jump(&self, to: BasicBlock<'c>) -> BasicBlock<'c> {
        let from = self.current();
        self.builder.build_unconditional_branch(to).built();
        self.builder.position_at_end(to);
        from
    }

    /// Ends the current block, and returns it. Building goes on in `then`.
    pub fn fork(
        &self,
        condition: Term<'_>,
        then: BasicBlock<'c>,
        otherwise: BasicBlock<'c>,
    ) -> BasicBlock<'c> {
        let from = self.current();
        self.builder
            .build_conditional_branch(self.value(condition).into_int_value(), then, otherwise)
            .built();
        self.builder.position_at_end(then);
        from
    }

    /// A phi at the start of `block`, with one incoming value so far.
    pub fn phi(&self, block: BasicBlock<'c>, value: Term<'_>, from: BasicBlock<'c>) -> Phi<'_, 'c> {
        let builder = self.context.create_builder();
        match block.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(block),
        }
        let node = builder.build_phi(self.value(value).get_type(), "").built();
        let phi = Phi { ir: self, node, term: self.term(value.ty(), node.as_basic_value()) };
        phi.add(value, from);
        phi
    }

    /// `if condition { then() } else { otherwise() }`, for a scalar condition.
    pub fn choose<'a>(
        &'a self,
        condition: Term<'_>,
        then: impl FnOnce() -> Vec<Term<'a>>,
        otherwise: impl FnOnce() -> Vec<Term<'a>>,
    ) -> Vec<Term<'a>> {
        let [first, second, end] = ["then", "else", "end"].map(|name| self.new_block(name));
        self.fork(condition, first, second);
        let (then, from_then) = (then(), self.jump(end));
        self.builder.position_at_end(second);
        let (otherwise, from_else) = (otherwise(), self.jump(end));
        then.into_iter()
            .zip(otherwise)
            .map(|(then, otherwise)| self.phi(end, then, from_then).add(otherwise, from_else))
            .collect()
    }

    /// [`choose`](Self::choose), with the code laid out for a `condition` that is seldom true.
    pub fn rarely<'a>(
        &'a self,
        condition: Term<'_>,
        then: impl FnOnce() -> Vec<Term<'a>>,
        otherwise: impl FnOnce() -> Vec<Term<'a>>,
    ) -> Vec<Term<'a>> {
        let before = self.current();
        let results = self.choose(condition, then, otherwise);
        let [seldom, often] =
            [1, 64].map(|weight| self.context.i32_type().const_int(weight, false));
        let name = self.context.metadata_string("branch_weights");
        let weights = self.context.metadata_node(&[name.into(), seldom.into(), often.into()]);
        if let Some(branch) = before.get_terminator() {
            _ = branch.set_metadata(weights, self.context.get_kind_id("prof"));
        }
        results
    }

    /// `if condition { then() }`, for a scalar condition.
    pub fn when(&self, condition: Term<'_>, then: impl FnOnce()) {
        let [first, end] = ["then", "end"].map(|name| self.new_block(name));
        self.fork(condition, first, end);
        then();
        self.jump(end);
    }

    /// Runs `body` for `start`, `start + step` and on while below `end`, and at least once.
    pub fn count<'a>(
        &'a self,
        start: Term<'a>,
        end: Term<'a>,
        step: usize,
        body: impl FnOnce(Term<'a>),
    ) {
        let [header, done] = ["count", "counted"].map(|name| self.new_block(name));
        let index = self.phi(header, start, self.jump(header));
        body(index.term);
        let next = index.term + step as i128;
        index.add(next, self.fork(next.lt(end), header, done));
        self.builder.position_at_end(done);
    }
}

#[derive(Clone, Copy)]
pub struct Phi<'a, 'c> {
    ir: &'a Ir<'c>,
    node: PhiValue<'c>,
    pub term: Term<'a>,
}

impl<'a, 'c> Phi<'a, 'c> {
    pub fn add(self, value: Term<'_>, from: BasicBlock<'c>) -> Term<'a> {
        self.node.add_incoming(&[(&self.ir.value(value), from)]);
        self.term
    }
}

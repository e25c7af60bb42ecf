//! Runs checked tokens on a stack of terms, which writes the program.

use std::collections::HashMap;

use shcore::graph::{Addressing, Kind, Statement, VarId};
use shcore::term::Term;
use shcore::{Constant, Scalar};

use crate::arithmetic::{alike, integer, truncated, truth};
use crate::error::Problem;
use crate::flow::Block;
use crate::memory::{Memory, Place, Value};
use crate::ports::Ports;
use crate::token::{Token, Word};
use crate::writer::Writer;
use crate::{Expr, Options, limits};

pub fn translate(
    tokens: &[Token<'_>],
    blocks: &[Block],
    depths: &[Option<usize>],
    options: &Options,
) -> Result<Expr, Problem> {
    let writer = &Writer::default();
    let has_exit = tokens.iter().any(|token| matches!(token.word, Word::Exit));
    let mut machine = Machine {
        writer,
        integers: options.integer_arithmetic,
        ports: Ports::new(writer, options),
        memory: Memory::new(writer, has_exit),
        lengths: array_lengths(tokens),
        stack: Vec::new(),
        next_block: writer.variable(Scalar::I32, Kind::Temp),
    };
    for (number, (block, &depth)) in (0..).zip(blocks.iter().zip(depths)) {
        (0..block.loops_opened).for_each(|_| writer.push(Statement::Loop));
        if let Some(depth) = depth {
            let next_block = machine.next_block;
            let mut run = || machine.block(number, block, &tokens[block.tokens.clone()], depth);
            match block.may_be_skipped {
                true => writer.when(writer.read(next_block).equals(number), run)?,
                false => run()?,
            }
        }
        if block.closes_loop {
            let again = writer.read(machine.next_block).le(number);
            writer.push(Statement::Repeat(writer.operand(again)));
        }
    }
    let result = machine.pop();
    Ok(machine.ports.finish(result.number, result.is_exit))
}

fn array_lengths<'t>(tokens: &[Token<'t>]) -> HashMap<&'t str, usize> {
    let declared = |token: &Token<'t>| match token.word {
        Word::Declare(name, length) => Some((name, length)),
        _ => None,
    };
    tokens.iter().filter_map(declared).collect()
}

struct Machine<'w> {
    writer: &'w Writer,
    /// Whether arithmetic on integers stays in `i32`.
    integers: bool,
    ports: Ports<'w>,
    memory: Memory<'w>,
    lengths: HashMap<&'w str, usize>,
    stack: Vec<Value<'w>>,
    next_block: VarId,
}

impl<'w> Machine<'w> {
    fn block(
        &mut self,
        number: i128,
        block: &Block,
        tokens: &[Token<'w>],
        depth: usize,
    ) -> Result<(), Problem> {
        let writer = self.writer;
        self.stack = (0..depth).map(|level| self.memory.get(Place::Stack(level))).collect();
        for token in tokens {
            self.step(token.word).map_err(|message| token.problem(message))?;
            if writer.size() > limits::OPERATIONS {
                let most = limits::OPERATIONS;
                return Err(token.problem(format!("the expression passes {most} operations here")));
            }
        }
        if block.successors.is_empty() {
            return Ok(());
        }
        let following = writer.int(number + 1);
        let next = match block.target {
            Some(target) => truth(self.pop().number).select(target as i128, following),
            None => following,
        };
        writer.write(self.next_block, next);
        for (level, value) in self.stack.drain(..).enumerate() {
            self.memory.set(Place::Stack(level), value);
        }
        self.memory.end_block();
        Ok(())
    }

    fn step(&mut self, word: Word<'w>) -> Result<(), String> {
        let (writer, depth) = (self.writer, self.stack.len());
        match word {
            Word::Number(value) => self.push(writer.literal(value)),
            Word::Operator(operator) => {
                let operands = self.pop_numbers(operator.arity);
                self.push(operator.apply(writer, &operands, self.integers));
            }
            Word::Choose => {
                let (otherwise, then, condition) = (self.pop(), self.pop(), self.pop());
                self.push(Value::choose(truth(condition.number), then, otherwise, self.integers));
            }
            Word::Dup(below) => self.push(self.stack[depth - 1 - below]),
            Word::Swap(below) => self.stack.swap(depth - 1, depth - 1 - below),
            Word::Drop(count) => self.stack.truncate(depth - count),
            Word::Rank(ranking, count) => {
                let items = alike(&self.pop_numbers(count), self.integers);
                self.stack.extend(ranking.apply(items).into_iter().map(Value::from));
            }
            Word::FrameNumber => self.stack.push(self.ports.frame_number().into()),
            Word::Coord(axis) => self.push(self.ports.coord(axis)),
            Word::Size(axis) => self.push(self.ports.size(axis)),
            Word::Relative { clip, offset, wrap } => {
                let offset = offset.map(|distance| writer.int(distance.into()));
                self.stack.push(self.ports.sample(clip, Addressing::Offset, wrap, offset).into());
            }
            Word::Absolute { clip, wrap } => {
                let at = self.pop_position().map(integer);
                self.stack.push(self.ports.sample(clip, Addressing::Fetch, wrap, at).into());
            }
            Word::Property { clip, name, exists_only } => {
                self.stack.push(self.ports.property(clip, name, exists_only).into());
            }
            Word::Store(name) => {
                let value = self.pop();
                self.memory.set(Place::Variable(name), value);
            }
            Word::Load(name) => self.stack.push(self.memory.get(Place::Variable(name))),
            Word::Declare(name, length) => {
                for index in 0..length {
                    self.memory.set(Place::Item(name, index), writer.int(0).into());
                }
            }
            Word::StoreItem(name) => {
                let (items, value) = (self.pop_index(name)?, self.pop());
                for (place, is_meant) in items {
                    let old = self.memory.get(place);
                    self.memory.set(place, Value::choose(is_meant, value, old, self.integers));
                }
            }
            Word::LoadItem(name) => {
                let mut value = writer.int(0).into();
                for (place, is_meant) in self.pop_index(name)? {
                    value = Value::choose(is_meant, self.memory.get(place), value, self.integers);
                }
                self.push(value);
            }
            // A jump's condition stays on the stack for the end of its block.
            Word::Label(_) | Word::Jump(_) => {}
            Word::Scatter => {
                let (at, value) = (self.pop_position().map(truncated), self.pop());
                self.ports.scatter(at, value.number);
            }
            Word::Exit => self.push(Value {
                number: writer.literal(Constant::float(Scalar::F32, f64::NAN)),
                is_exit: Some(writer.literal(Constant::bool(true))),
            }),
        }
        Ok(())
    }

    fn push(&mut self, value: impl Into<Value<'w>>) {
        self.stack.push(value.into());
    }

    fn pop(&mut self) -> Value<'w> {
        self.stack.pop().expect("the stack's depth has been checked")
    }

    /// The top `count` items, deepest first.
    fn pop_numbers(&mut self, count: usize) -> Vec<Term<'w>> {
        self.stack.drain(self.stack.len() - count..).map(|value| value.number).collect()
    }

    fn pop_position(&mut self) -> [Term<'w>; 2] {
        let row = self.pop().number;
        [self.pop().number, row]
    }

    /// The items that the index on top may mean, each with whether it does.
    fn pop_index(&mut self, array: &'w str) -> Result<Vec<(Place<'w>, Term<'w>)>, String> {
        let (index, length) = (truncated(self.pop().number), self.lengths[array] as i128);
        let candidates = match self.writer.known(index).map(Constant::as_int) {
            Some(known) if (0..length).contains(&known) => known..known + 1,
            Some(_) => return Err(format!("the index is not from 0 to {}", length - 1)),
            None => 0..length,
        };
        Ok(candidates.map(|at| (Place::Item(array, at as usize), index.equals(at))).collect())
    }
}

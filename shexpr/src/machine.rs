//! Runs tokens on a stack of terms, which writes the program.

use std::collections::BTreeMap;

use shcore::graph::{Addressing, Kind, Statement, VarId};
use shcore::term::Term;
use shcore::{Constant, Scalar};

use crate::arithmetic::{alike, float, integer, nearest, truncated, truth};
use crate::arrays::Arrays;
use crate::error::Problem;
use crate::flow::{self, Block};
use crate::memory::{Memory, Place, Value};
use crate::ports::Ports;
use crate::single::{self, DELETED, PropertyType, SET};
use crate::token::{Token, Word};
use crate::writer::Writer;
use crate::{Expr, Options, SingleExpr, check, limits};

pub fn for_each_pixel(tokens: &[Token<'_>], options: &Options) -> Result<Expr, Problem> {
    let writer = Writer::default();
    let mut machine = Machine::run(&writer, tokens, options, 1)?;
    let result = machine.pop();
    Ok(machine.ports.finish(result.number, result.is_exit))
}

pub fn for_each_frame(tokens: &[Token<'_>], options: &Options) -> Result<SingleExpr, Problem> {
    let writer = Writer::default();
    let Machine { mut memory, ports, written, .. } = Machine::run(&writer, tokens, options, 0)?;
    let properties =
        written.keys().flat_map(|name| [Place::PropertyState(name), Place::PropertyValue(name)]);
    let places = [Place::Overflowed].into_iter().chain(properties);
    let results = Vec::from_iter(places.map(|place| float(memory.get(place).number)));
    Ok(ports
        .finish_single(&results, written.iter().map(|(&name, &ty)| (name.into(), ty)).collect()))
}

struct Machine<'w> {
    writer: &'w Writer,
    /// Whether arithmetic on integers stays in `i32`.
    integers: bool,
    ports: Ports<'w>,
    memory: Memory<'w>,
    arrays: Arrays<'w>,
    /// The frame properties that are set or deleted.
    written: BTreeMap<&'w str, PropertyType>,
    stack: Vec<Value<'w>>,
    next_block: VarId,
}

impl<'w> Machine<'w> {
    /// The machine after all `tokens`, which must leave this many `results` on its stack.
    fn run(
        writer: &'w Writer,
        tokens: &[Token<'w>],
        options: &'w Options,
        results: usize,
    ) -> Result<Self, Problem> {
        let blocks = flow::blocks(tokens)?;
        let depths = check::paths(tokens, &blocks, results)?;
        let has_exit = tokens.iter().any(|token| matches!(token.word, Word::Exit));
        let next_block = writer.variable(Scalar::I32, Kind::Temp);
        let mut machine = Self {
            writer,
            integers: options.integer_arithmetic,
            ports: Ports::new(writer, options),
            memory: Memory::new(writer, has_exit),
            arrays: Arrays::new(writer, tokens)?,
            written: single::written(tokens)?,
            stack: Vec::new(),
            next_block,
        };
        for (number, (block, depth)) in (0..).zip(blocks.iter().zip(depths)) {
            (0..block.loops_opened).for_each(|_| writer.push(Statement::Loop));
            if let Some(depth) = depth {
                let mut run = || machine.block(number, block, &tokens[block.tokens.clone()], depth);
                match block.may_be_skipped {
                    true => writer.when(writer.read(next_block).equals(number), run)?,
                    false => run()?,
                }
            }
            if block.closes_loop {
                writer.push(Statement::Repeat(writer.operand(writer.read(next_block).le(number))));
            }
        }
        Ok(machine)
    }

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
                self.stack
                    .push(self.ports.sample((clip, None), Addressing::Offset, wrap, offset).into());
            }
            Word::Absolute { clip, plane, wrap } => {
                let at = self.pop_position().map(integer);
                self.stack
                    .push(self.ports.sample((clip, plane), Addressing::Fetch, wrap, at).into());
            }
            Word::Property { clip, name, exists_only } => {
                let value = self.property(clip, name, exists_only);
                self.push(value);
            }
            Word::SetProperty(name, _) => {
                let value = self.pop();
                self.memory.set(Place::PropertyValue(name), value);
                self.memory.set(Place::PropertyState(name), writer.int(SET).into());
            }
            Word::DeleteProperty(name) => {
                self.memory.set(Place::PropertyState(name), writer.int(DELETED).into());
            }
            Word::Store(name) => {
                let value = self.pop();
                self.memory.set(Place::Variable(name), value);
            }
            Word::Load(name) => self.stack.push(self.memory.get(Place::Variable(name))),
            Word::Declare(name, length) => self.arrays.declare(&mut self.memory, name, length),
            Word::Resize(name) => {
                let size = self.pop().number;
                self.arrays.resize(&mut self.memory, name, size);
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
            Word::Scatter(plane) => {
                let whole = if plane.is_some() { nearest } else { truncated };
                let (at, value) = (self.pop_position().map(whole), self.pop());
                self.ports.scatter(plane, at, value.number);
            }
            Word::Exit => self.push(Value {
                number: writer.literal(Constant::float(Scalar::F32, f64::NAN)),
                is_exit: Some(writer.literal(Constant::bool(true))),
            }),
        }
        Ok(())
    }

    /// A frame property, as the writes so far have left it.
    fn property(&mut self, clip: usize, name: &'w str, exists_only: bool) -> Term<'w> {
        let given = self.ports.property(clip, name, exists_only);
        if clip != 0 || !self.written.contains_key(name) {
            return given;
        }
        let state = self.memory.get(Place::PropertyState(name)).number;
        let (set, deleted) = match exists_only {
            true => (given.lit(1), 0.0),
            false => (float(self.memory.get(Place::PropertyValue(name)).number), f64::NAN),
        };
        state.equals(SET).select(set, state.equals(DELETED).select(deleted, given))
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

    fn pop_index(&mut self, array: &'w str) -> Result<Vec<(Place<'w>, Term<'w>)>, String> {
        let index = self.pop().number;
        self.arrays.items(&mut self.memory, array, index)
    }
}

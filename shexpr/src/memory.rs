//! The values that outlive a block: variables, the items of arrays, and the stack.

use std::collections::{BTreeMap, HashMap};

use shcore::graph::{Kind, VarId};
use shcore::term::Term;
use shcore::{Constant, Scalar};

use crate::arithmetic::{alike, float, is_bool};
use crate::writer::Writer;

/// A number, or the marker that `^exit^` pushes.
#[derive(Clone, Copy)]
pub struct Value<'w> {
    pub number: Term<'w>,
    /// Whether it is the marker, if it may be. A NaN's bits differ between devices, so they cannot say.
    pub is_exit: Option<Term<'w>>,
}

impl<'w> From<Term<'w>> for Value<'w> {
    fn from(number: Term<'w>) -> Self {
        Self { number, is_exit: None }
    }
}

impl<'w> Value<'w> {
    pub fn choose(condition: Term<'w>, then: Self, otherwise: Self, integers: bool) -> Self {
        let arms = [then.number, otherwise.number];
        let arms = if arms.into_iter().all(is_bool) { arms.into() } else { alike(&arms, integers) };
        let may_exit = then.is_exit.or(otherwise.is_exit).is_some();
        Self {
            number: condition.select(arms[0], arms[1]),
            is_exit: may_exit.then(|| condition.select(then.exits(), otherwise.exits())),
        }
    }

    fn exits(self) -> Term<'w> {
        self.is_exit.unwrap_or_else(|| self.number.constant(Constant::bool(false)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place<'w> {
    Stack(usize),
    Variable(&'w str),
    Item(&'w str, usize),
    /// The length of an array that can be resized.
    Length(&'w str),
    /// Whether an array has been asked to outgrow its room.
    Overflowed,
    /// Whether a frame property has been set or deleted.
    PropertyState(&'w str),
    PropertyValue(&'w str),
}

/// Within a block a place keeps its value's type. Between blocks it holds an `f32`.
/// Every place starts as 0.
pub struct Memory<'w> {
    writer: &'w Writer,
    has_exit: bool,
    /// For each place, the variables that carry the two parts of its value between blocks.
    carriers: HashMap<Place<'w>, [VarId; 2]>,
    changed: BTreeMap<Place<'w>, Value<'w>>,
}

impl<'w> Memory<'w> {
    pub fn new(writer: &'w Writer, has_exit: bool) -> Self {
        Self { writer, has_exit, carriers: HashMap::new(), changed: BTreeMap::new() }
    }

    pub fn get(&mut self, place: Place<'w>) -> Value<'w> {
        self.changed.get(&place).copied().unwrap_or_else(|| {
            let [number, is_exit] = self.carriers(place);
            let is_exit = self.has_exit.then(|| self.writer.read(is_exit));
            Value { number: self.writer.read(number), is_exit }
        })
    }

    pub fn set(&mut self, place: Place<'w>, value: Value<'w>) {
        self.changed.insert(place, value);
    }

    /// Hands what this block changed to the next.
    pub fn end_block(&mut self) {
        for (place, value) in std::mem::take(&mut self.changed) {
            let [number, is_exit] = self.carriers(place);
            self.writer.write(number, float(value.number));
            if self.has_exit {
                self.writer.write(is_exit, value.exits());
            }
        }
    }

    fn carriers(&mut self, place: Place<'w>) -> [VarId; 2] {
        let declare = || [Scalar::F32, Scalar::Bool].map(|ty| self.writer.variable(ty, Kind::Temp));
        *self.carriers.entry(place).or_insert_with(declare)
    }
}

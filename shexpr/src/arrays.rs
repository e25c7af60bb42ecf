//! Arrays. Each item is a place of its own, so an index that is not constant tests them all.

use std::collections::HashMap;

use shcore::term::Term;
use shcore::{Constant, Scalar};

use crate::arithmetic::{truncated, truth};
use crate::error::Problem;
use crate::limits;
use crate::memory::{Memory, Place};
use crate::token::{Token, Word};
use crate::writer::Writer;

#[derive(Default)]
struct Array {
    /// The most items that it may have.
    room: usize,
    is_resized: bool,
}

pub struct Arrays<'w> {
    writer: &'w Writer,
    arrays: HashMap<&'w str, Array>,
}

impl<'w> Arrays<'w> {
    pub fn new(writer: &'w Writer, tokens: &[Token<'w>]) -> Result<Self, Problem> {
        let mut arrays: HashMap<_, Array> = HashMap::new();
        for (position, token) in tokens.iter().enumerate() {
            let before = tokens[..position].last().map(|token| token.word);
            let (name, length) = match (before, token.word) {
                (_, Word::Declare(name, length)) => (name, length),
                (Some(Word::Number(size)), Word::Resize(name)) => {
                    (name, size.cast(Scalar::F32).as_float() as usize)
                }
                (_, Word::Resize(name)) => (name, limits::COMPUTED_LENGTH),
                _ => continue,
            };
            if length > limits::ARRAY_LENGTH {
                let most = limits::ARRAY_LENGTH;
                return Err(token.problem(format!("an array has at most {most} items")));
            }
            let array = arrays.entry(name).or_default();
            array.room = array.room.max(length);
            array.is_resized |= matches!(token.word, Word::Resize(_));
        }
        Ok(Self { writer, arrays })
    }

    pub fn declare(&self, memory: &mut Memory<'w>, name: &'w str, length: usize) {
        memory.set(Place::Length(name), self.writer.int(length as i128).into());
        for index in 0..length {
            memory.set(Place::Item(name, index), self.writer.int(0).into());
        }
    }

    pub fn resize(&self, memory: &mut Memory<'w>, name: &'w str, size: Term<'w>) {
        let (length, before) = (truncated(size), truth(memory.get(Place::Overflowed).number));
        memory.set(Place::Overflowed, (before | length.gt(self.arrays[name].room as i128)).into());
        memory.set(Place::Length(name), length.into());
    }

    /// The items that `index` may mean, each with whether it does.
    pub fn items(
        &self,
        memory: &mut Memory<'w>,
        name: &'w str,
        index: Term<'w>,
    ) -> Result<Vec<(Place<'w>, Term<'w>)>, String> {
        let (mut index, room) = (truncated(index), self.arrays[name].room as i128);
        let candidates = match self.writer.known(index).map(Constant::as_int) {
            Some(known) if (0..room).contains(&known) => known..known + 1,
            Some(_) => return Err(format!("the index is not from 0 to {}", room - 1)),
            None => 0..room,
        };
        if self.arrays[name].is_resized {
            index = index.ge(truncated(memory.get(Place::Length(name)).number)).select(-1, index);
        }
        Ok(candidates.map(|at| (Place::Item(name, at as usize), index.equals(at))).collect())
    }
}

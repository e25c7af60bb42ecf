//! SingleExpr, which runs once for each frame, and writes chosen pixels and frame properties.

use std::collections::BTreeMap;

use shcore::Program;

use crate::error::Problem;
use crate::token::{Token, Word};
use crate::{Property, limits};

/// A compiled SingleExpr, and what must be bound to run it.
#[derive(Clone, Debug)]
pub struct SingleExpr {
    /// The program. Its output `results` is one pixel of
    /// [`result_channels`](Self::result_channels) `f32`s.
    pub program: Program,
    /// The clips and planes that it reads. Each is the port `src{clip}_{plane}`, bound raw.
    pub reads: Vec<(usize, usize)>,
    /// The planes that it writes. Each is the output `dst{plane}`, bound raw and filled beforehand.
    pub writes: Vec<usize>,
    /// Whether it has the `i32` uniform `N`.
    pub frame_number: bool,
    /// The frame properties that it reads.
    pub properties: Vec<Property>,
    pub(crate) written: BTreeMap<String, PropertyType>,
}

/// What a run does to one property of its frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    /// Removes it.
    Delete,
    /// Gives it a value.
    Set {
        /// The value, not rounded.
        value: f32,
        /// Whether it is stored as an integer, with halves away from zero.
        integer: bool,
        /// Whether the type of an existing property overrides `integer`.
        keeps_type: bool,
    },
}

/// A run gave an array a computed size that it cannot have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an array whose size is computed has at most {} items", limits::COMPUTED_LENGTH)]
pub struct ArrayTooLong;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PropertyType {
    pub integer: bool,
    pub keeps_type: bool,
}

/// A property's state in `results` once it is set. It starts as 0.
pub const SET: i128 = 1;
/// Its state once it is deleted.
pub const DELETED: i128 = 2;

impl SingleExpr {
    /// The channels of `results`: whether an array was too long, then each property's state and value.
    pub fn result_channels(&self) -> usize {
        1 + 2 * self.written.len()
    }

    /// The changes to the frame's properties that a run's `results` ask for.
    pub fn updates(&self, results: &[f32]) -> Result<Vec<(&str, Update)>, ArrayTooLong> {
        let [0.0, pairs @ ..] = results else { return Err(ArrayTooLong) };
        let mut updates = Vec::new();
        for ((name, ty), &[state, value]) in self.written.iter().zip(pairs.as_chunks().0) {
            let PropertyType { integer, keeps_type } = *ty;
            match state as i128 {
                SET => updates.push((name.as_str(), Update::Set { value, integer, keeps_type })),
                DELETED => updates.push((name.as_str(), Update::Delete)),
                _ => {}
            }
        }
        Ok(updates)
    }
}

/// The properties that the tokens set or delete.
pub fn written<'t>(tokens: &[Token<'t>]) -> Result<BTreeMap<&'t str, PropertyType>, Problem> {
    let mut types = BTreeMap::new();
    for token in tokens {
        match token.word {
            Word::DeleteProperty(name) => _ = types.entry(name).or_insert(None),
            Word::SetProperty(name, ty) => {
                let earlier = types.insert(name, Some(ty)).flatten();
                if earlier.is_some_and(|earlier| earlier != ty) {
                    return Err(token.problem("this property is also written with another type"));
                }
            }
            _ => {}
        }
    }
    Ok(types.into_iter().map(|(name, ty)| (name, ty.unwrap_or_default())).collect())
}

//! What a statement can do besides assigning a variable.

use std::fmt::Write;
use std::sync::Arc;

use super::{Graph, Port, Slot, Statement, TextureId};
use crate::scalar::{Constant, Scalar};

/// What a [`Statement::Effect`] does with its operands, each of which has one component.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Writes a pixel of an output: the operands are its `i32` column and row, then its channels.
    Scatter(TextureId),
    /// Adds 1 to the texel at an `i32` index, unless that is outside. The texture is one row of
    /// `u32`s that an earlier stage made, and only later stages read it.
    Count(TextureId),
    /// Prints a line, if this is the pixel that is being debugged.
    Print(Arc<Message>),
}

/// A line of text with places for values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// Each value's place, in order.
    pub(crate) holes: Vec<Hole>,
    /// The text after the last.
    pub(crate) rest: String,
}

/// The text before a value, and how the value is written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hole {
    pub before: String,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Message {
    pub(crate) fn fill(&self, values: impl Iterator<Item = Constant>) -> String {
        let mut line = String::new();
        for (Hole { before, width, precision }, value) in self.holes.iter().zip(values) {
            let text = match (value.ty(), precision) {
                (Scalar::Bool, _) => value.is_true().to_string(),
                (ty, _) if ty.is_int() => value.as_int().to_string(),
                (_, Some(precision)) => format!("{:.precision$}", value.as_float()),
                (Scalar::F64, None) => value.as_float().to_string(),
                (_, None) => (value.as_float() as f32).to_string(),
            };
            _ = write!(line, "{before}{text:>width$}");
        }
        line + &self.rest
    }
}

impl Statement {
    /// Whether it scatters or discards, which only the stage that writes the outputs may do.
    pub fn needs_outputs(&self) -> bool {
        matches!(self, Self::Discard | Self::Effect { effect: Effect::Scatter(_), .. })
    }
}

impl Port {
    /// The texture that it sets. Among the outputs, that is one which is scattered into.
    pub fn texture(&self) -> Option<TextureId> {
        match self.slot {
            Slot::Texture(texture) => Some(texture),
            Slot::Variable(_) => None,
        }
    }
}

impl Graph {
    /// The outputs that are scattered into, in order.
    pub fn scatter_targets(&self) -> impl Iterator<Item = TextureId> {
        self.outputs.iter().filter_map(Port::texture)
    }
}

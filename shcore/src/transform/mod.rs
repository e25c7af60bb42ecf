//! The Transformer, which makes a source graph legal for a backend.

mod input_output;
mod lookups;
mod split;

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::program::Program;

pub(crate) use input_output::{convert as convert_input_output, separate_in_outs};
pub use split::Splits;

/// Rewrites a copy of a program into the forms that backends accept, without changing its results.
#[derive(Clone, Debug)]
pub struct Transformer {
    graph: Graph,
    changed: bool,
}

impl Transformer {
    /// Starts on a copy of `program`.
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self { graph: program.graph()?.clone(), changed: false })
    }

    /// Cuts every tuple of more than `max` components into pieces, ports included.
    ///
    /// Component `c` goes to slot `c % max` of piece `c / max`, and the port of a piece is named
    /// `<name>_<first component>`. Sums and dot products stay one left-to-right chain.
    pub fn split_tuples(&mut self, max: usize) -> Result<Splits> {
        if max == 0 {
            return Err(Error::Invalid(
                "tuples cannot be split into pieces of 0 components".into(),
            ));
        }
        let (splits, changed) = split::split_tuples(&mut self.graph, max);
        self.changed |= changed;
        Ok(splits)
    }

    /// Leaves inputs and uniforms that are only read, and outputs that are only written.
    ///
    /// Others are replaced by temporaries that are copied on entry and on exit. An in-out becomes
    /// an input and an output at the same places in the interface.
    pub fn convert_input_output(&mut self) {
        self.changed |= input_output::convert(&mut self.graph);
    }

    /// Turns offset, normalised and filtered lookups into fetches at integer positions.
    ///
    /// Texel `i` has its centre at `i + 0.5`. A fetch keeps its wrap mode.
    pub fn convert_texture_lookups(&mut self) {
        self.changed |= lookups::convert(&mut self.graph);
    }

    /// Whether any step so far has changed the graph.
    pub fn changed(&self) -> bool {
        self.changed
    }

    /// The graph as it now stands.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The transformed program.
    pub fn finish(self) -> Program {
        Program::new(self.graph)
    }
}

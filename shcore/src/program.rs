//! A finished program, or the reason why it could not be built.

use std::fmt;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::graph::{Graph, Math};

/// A pixel program: a graph of stages, ready to be composed or loaded on a device.
///
/// Building and composing never fail on the spot. A program remembers its first error, which
/// [`graph`](Self::graph) and `Device::load` return. Cloning is cheap, and `Display` prints the graph.
#[derive(Clone, Debug)]
#[must_use]
pub struct Program(Result<Arc<Graph>>);

impl Program {
    /// Wraps a graph, which is verified.
    pub fn new(graph: Graph) -> Self {
        Self::from_result(Ok(graph))
    }

    pub(crate) fn from_result(graph: Result<Graph>) -> Self {
        Self(graph.and_then(|mut graph| {
            graph.check_limits()?;
            graph.make_names_unique();
            graph.verify().map(|()| Arc::new(graph))
        }))
    }

    /// The graph, or the first error that was met while building it.
    pub fn graph(&self) -> Result<&Graph> {
        self.0.as_deref().map_err(Clone::clone)
    }

    /// The same program under another accuracy mode.
    pub fn math(&self, math: Math) -> Self {
        self.edit(|graph| match math {
            Math::Within(error) if error.is_nan() || error < 0.0 => Err(Error::Compose(format!(
                "`Math::Within` needs an error of 0 or more, not {error}"
            ))),
            _ => {
                graph.math = math;
                Ok(())
            }
        })
    }

    /// A changed copy.
    pub(crate) fn edit(&self, change: impl FnOnce(&mut Graph) -> Result<()>) -> Self {
        Self::from_result(
            self.graph().cloned().and_then(|mut graph| change(&mut graph).map(|()| graph)),
        )
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(graph) => graph.fmt(f),
            Err(error) => writeln!(f, "error: {error}"),
        }
    }
}

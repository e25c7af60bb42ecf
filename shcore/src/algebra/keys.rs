//! Ways to say which port is meant.

use crate::bind::names;
use crate::error::{Error, Result};
use crate::graph::{Graph, Port};

/// A port's name, as `bind` takes it, or its position among the inputs or outputs.
pub trait PortKey {
    #[doc(hidden)]
    fn find(&self, graph: &Graph, ports: &[Port], role: &str) -> Result<usize>;
}

impl PortKey for usize {
    fn find(&self, graph: &Graph, ports: &[Port], role: &str) -> Result<usize> {
        if *self < ports.len() { Ok(*self) } else { Err(absent(graph, role, self)) }
    }
}

impl PortKey for &str {
    fn find(&self, graph: &Graph, ports: &[Port], role: &str) -> Result<usize> {
        if !ports.iter().any(|port| names::answers(port, self)) {
            return Err(absent(graph, role, format_args!("`{self}`")));
        }
        names::find(graph, ports, self, role).map_err(in_composing)
    }
}

impl PortKey for String {
    fn find(&self, graph: &Graph, ports: &[Port], role: &str) -> Result<usize> {
        PortKey::find(&self.as_str(), graph, ports, role)
    }
}

pub(super) fn absent(graph: &Graph, role: &str, key: impl std::fmt::Display) -> Error {
    Error::Compose(format!("there is no {role} {key}; {}", names::describe(graph)))
}

/// The same problem, met while composing.
pub(super) fn in_composing(error: Error) -> Error {
    Error::Compose(error.to_string())
}

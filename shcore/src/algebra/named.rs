//! Composes by the names of ports, and changes those names.

use super::keys::{PortKey, absent};
use super::{connect, inputs};
use crate::bind::names;
use crate::error::{Error, Result};
use crate::graph::{Graph, Port};
use crate::program::Program;

impl Program {
    /// Feeds each input of `next` from this program's output of the same name, if there is one.
    ///
    /// What is left over is placed as by [`connect`](Self::connect). It is an error if no name matches.
    pub fn connect_by_name(&self, next: &Self) -> Self {
        self.edit(|first| {
            let next = next.graph()?;
            let mut pairs = Vec::new();
            for (input, port) in next.inputs.iter().enumerate() {
                let outputs = connect::feeding(first);
                pairs
                    .extend(namesake(&first.outputs, outputs, port)?.map(|output| (output, input)));
            }
            if pairs.is_empty() {
                let (outputs, inputs) = (list(&first.outputs), list(&next.inputs));
                return Err(Error::Compose(format!(
                    "no output ({outputs}) has the name of an input ({inputs})"
                )));
            }
            connect::connect(first, next, &pairs)
        })
    }

    /// Runs both programs side by side. An input of `other` with the name of one of these is the same input.
    pub fn combine_by_name(&self, other: &Self) -> Self {
        self.combine(other).edit(|graph| {
            let own = self.graph()?.inputs.len();
            for input in (own..graph.inputs.len()).rev() {
                if let Some(kept) = namesake(&graph.inputs, 0..own, &graph.inputs[input])? {
                    inputs::merge(graph, kept, input)?;
                }
            }
            Ok(())
        })
    }

    /// Renames the input, uniform and output that answer to `old`.
    pub fn rename(&self, old: &str, new: &str) -> Self {
        self.edit(|graph| {
            let roles: [fn(&mut Graph) -> &mut Vec<Port>; 3] = [
                |graph| &mut graph.inputs,
                |graph| &mut graph.uniforms,
                |graph| &mut graph.outputs,
            ];
            let mut found = false;
            for role in roles {
                let ports = role(graph).clone();
                if ports.iter().any(|port| names::answers(port, old)) {
                    let position = PortKey::find(&old, graph, &ports, "port")?;
                    role(graph)[position].name = new.into();
                    found = true;
                }
            }
            if found { Ok(()) } else { Err(absent(graph, "port", format_args!("`{old}`"))) }
        })
    }
}

/// The one position `among` those of `ports` that has the name of `input`, if any.
fn namesake(
    ports: &[Port],
    among: impl Iterator<Item = usize>,
    input: &Port,
) -> Result<Option<usize>> {
    let matches: Vec<usize> =
        among.filter(|&position| ports[position].name == input.name).collect();
    if matches.len() > 1 {
        let (input, matches) = (input.full_name(), list(matches.iter().map(|&at| &ports[at])));
        return Err(Error::Compose(format!(
            "input `{input}` matches each of {matches}; `rename` all but one"
        )));
    }
    Ok(matches.first().copied())
}

fn list<'a>(ports: impl IntoIterator<Item = &'a Port>) -> String {
    ports.into_iter().map(|port| format!("`{}`", port.full_name())).collect::<Vec<_>>().join(", ")
}

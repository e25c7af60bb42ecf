//! Finds ports by name, and says which exist.

use crate::error::{Error, Result};
use crate::graph::{Graph, Port};

fn answers(port: &Port, name: &str) -> bool {
    port.name == name || (name.ends_with(&port.name) && port.full_name() == name)
}

/// The position of the one port in `ports` that answers to `name`. `given` says what the caller has.
pub(crate) fn find(graph: &Graph, ports: &[Port], name: &str, given: &str) -> Result<usize> {
    let mut matches = ports.iter().enumerate().filter(|(_, port)| answers(port, name));
    let problem = match (matches.next(), matches.next()) {
        (Some((position, _)), None) => return Ok(position),
        (Some(_), Some(_)) => {
            let names = ports
                .iter()
                .filter(|port| answers(port, name))
                .map(|port| format!("`{}`", port.full_name()));
            format!("`{name}` is ambiguous; use one of {}", names.collect::<Vec<_>>().join(", "))
        }
        _ => match roles(graph)
            .iter()
            .find(|(_, ports)| ports.iter().any(|port| answers(port, name)))
        {
            Some((role, _)) => format!("`{name}` is among the {role}, but it was given {given}"),
            None => format!("nothing is called `{name}`; {}", describe(graph)),
        },
    };
    Err(Error::Binding(problem))
}

fn roles(graph: &Graph) -> [(&'static str, &[Port]); 3] {
    [("inputs", &graph.inputs), ("uniforms", &graph.uniforms), ("outputs", &graph.outputs)]
}

/// The port's bare name if no other port of its role has it, else its full name.
pub(super) fn shortest(graph: &Graph, port: &Port) -> String {
    let peers = roles(graph)
        .into_iter()
        .map(|role| role.1)
        .find(|ports| ports.as_ptr_range().contains(&(port as *const _)));
    let shared =
        peers.unwrap_or_default().iter().filter(|other| other.name == port.name).count() > 1;
    if shared { port.full_name() } else { port.name.clone() }
}

/// Lists every port.
pub(super) fn describe(graph: &Graph) -> String {
    let list = |(role, ports): (&str, &[Port])| {
        let names = ports
            .iter()
            .map(|port| format!("`{}` ({})", shortest(graph, port), graph.port_type(port)));
        (!ports.is_empty()).then(|| format!("{role} {}", names.collect::<Vec<_>>().join(", ")))
    };
    format!(
        "the program has {}",
        roles(graph).into_iter().filter_map(list).collect::<Vec<_>>().join("; ")
    )
}

pub(super) fn missing(graph: &Graph, port: &Port, role: &str) -> Error {
    Error::Binding(format!("{role} `{}` is not bound; {}", shortest(graph, port), describe(graph)))
}

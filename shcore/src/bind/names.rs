//! Finds ports by name, and says which exist.

use crate::error::{Error, Result};
use crate::graph::{Graph, Port};

pub(crate) fn answers(port: &Port, name: &str) -> bool {
    port.name == name || (name.ends_with(&port.name) && port.full_name() == name)
}

/// The position of the one port in `ports` that answers to `name`. `given` says what the caller has.
pub(crate) fn find(graph: &Graph, ports: &[Port], name: &str, given: &str) -> Result<usize> {
    // A field `light.color` must not hide the parameter `color` of a function `light`.
    let in_full = |port: &Port| port.name != name && answers(port, name);
    if let Some(position) = ports.iter().position(in_full) {
        return Ok(position);
    }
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

/// Like [`find`], but the name of a struct, tuple or array stands for all the ports of its parts.
pub(crate) fn find_whole(
    graph: &Graph,
    ports: &[Port],
    name: &str,
    given: &str,
) -> Result<Vec<usize>> {
    let parts = |continues: fn(char) -> bool| -> Vec<usize> {
        let is_part =
            |whole: &str| whole.strip_prefix(name).is_some_and(|rest| rest.starts_with(continues));
        // A function's own name is not a struct of its parameters.
        let is_qualified = name.contains('.');
        let fits =
            |port: &Port| is_part(&port.name) || (is_qualified && is_part(&port.full_name()));
        (0..ports.len()).filter(|&position| fits(&ports[position])).collect()
    };
    let mut found = Vec::new();
    if !ports.iter().any(|port| answers(port, name)) {
        found = parts(|next| next == '.');
        if found.is_empty() && !parts(|next| next == '0').is_empty() {
            found = parts(|next| next.is_ascii_digit());
        }
    }
    let mut owners: Vec<String> = found
        .iter()
        .map(|&position| &ports[position])
        .map(|port| format!("`{}`", Port { name: name.into(), ..port.clone() }.full_name()))
        .collect();
    owners.dedup();
    match owners.len() {
        0 => Ok(vec![find(graph, ports, name, given)?]),
        1 => Ok(found),
        _ => {
            Err(Error::Binding(format!("`{name}` is ambiguous; use one of {}", owners.join(", "))))
        }
    }
}

fn roles(graph: &Graph) -> [(&'static str, &[Port]); 3] {
    [("inputs", &graph.inputs), ("uniforms", &graph.uniforms), ("outputs", &graph.outputs)]
}

/// The port's bare name if no other port of its role has it, else its full name.
pub(crate) fn shortest(graph: &Graph, port: &Port) -> String {
    let peers = roles(graph)
        .into_iter()
        .map(|role| role.1)
        .find(|ports| ports.as_ptr_range().contains(&(port as *const _)));
    let shared =
        peers.unwrap_or_default().iter().filter(|other| answers(other, &port.name)).count() > 1;
    if shared { port.full_name() } else { port.name.clone() }
}

/// Lists every port.
pub(crate) fn describe(graph: &Graph) -> String {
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

//! What the Transformer must have done before a graph can be lowered.

use crate::error::{Error, Result};
use crate::graph::{Addressing, Graph, Kind, Operand, Statement};

/// Refuses a graph that a backend taking tuples of up to `max_tuple` cannot run as it stands.
pub fn check_legal(graph: &Graph, max_tuple: usize) -> Result<()> {
    let kind = |operand: &Operand| &graph.variables[operand.var].kind;
    let misuses_port = |statement: &Statement| {
        statement.reads().iter().any(|read| *kind(read) == Kind::Output)
            || statement
                .written()
                .is_some_and(|dest| matches!(kind(dest), Kind::Input | Kind::Uniform(_)))
    };
    let missing = if graph.variables.values().any(|v| v.kind == Kind::InOut)
        || graph.statements().any(misuses_port)
    {
        "convert_input_output"
    } else if graph
        .statements()
        .filter_map(Statement::lookup)
        .any(|lookup| lookup.addressing != Addressing::Fetch)
    {
        "convert_texture_lookups"
    } else if graph.variables.values().any(|variable| variable.ty.len > max_tuple)
        || graph
            .statements()
            .flat_map(Statement::operands)
            .any(|operand| operand.width() > max_tuple)
    {
        "split_tuples"
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("it needs the Transformer's `{missing}`")))
}

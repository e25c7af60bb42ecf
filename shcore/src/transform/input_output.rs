//! Replaces written inputs, read outputs and in-outs by temporaries.

use std::collections::{HashMap, HashSet};

use crate::graph::*;

pub(crate) fn convert(graph: &mut Graph) -> bool {
    let mut changed = separate_in_outs(graph);
    for stage in graph.order.clone() {
        let mut seen = HashSet::new();
        let misused: Vec<VarId> = (graph.stages[stage].body.iter())
            .flat_map(|statement| {
                let kind = |operand: &Operand| &graph.variables[operand.var].kind;
                let read = statement.reads().iter().filter(move |read| *kind(read) == Kind::Output);
                let written = statement.written();
                read.chain(
                    written.filter(|dest| matches!(kind(dest), Kind::Input | Kind::Uniform(_))),
                )
            })
            .map(|operand| operand.var)
            .filter(|&var| seen.insert(var))
            .collect();
        changed |= !misused.is_empty();
        let copies: Vec<Copies> = (misused.into_iter())
            .map(|var| match graph.variables[var].kind {
                Kind::Output => Copies { var, on_entry: false, on_exit: Some(var) },
                _ => Copies { var, on_entry: true, on_exit: None },
            })
            .collect();
        use_temporaries(graph, stage, &copies);
    }
    changed
}

/// Turns each in-out into an input, a temporary and a new output.
pub(crate) fn separate_in_outs(graph: &mut Graph) -> bool {
    let mut copies = Vec::new();
    for position in 0..graph.outputs.len() {
        let Some(var) = graph.outputs[position].variable() else { continue };
        let Variable { ty, kind: Kind::InOut } = graph.variables[var] else { continue };
        let output = graph.variable(ty.scalar, ty.len, Kind::Output);
        graph.variables[var].kind = Kind::Input;
        graph.outputs[position].slot = Slot::Variable(output);
        copies.push(Copies { var, on_entry: true, on_exit: Some(output) });
    }
    use_temporaries(graph, graph.main(), &copies);
    !copies.is_empty()
}

/// How the temporary that stands in for `var` is filled and emptied.
struct Copies {
    var: VarId,
    on_entry: bool,
    on_exit: Option<VarId>,
}

fn use_temporaries(graph: &mut Graph, stage: StageId, copies: &[Copies]) {
    let (mut entry, mut exit, mut temps) = (Vec::new(), Vec::new(), HashMap::new());
    for &Copies { var, on_entry, on_exit } in copies {
        let ty = graph.variables[var].ty;
        let temp = graph.variable(ty.scalar, ty.len, Kind::Temp);
        temps.insert(var, temp);
        entry.extend(on_entry.then(|| Statement::copy(graph.whole(temp), graph.whole(var))));
        exit.extend(on_exit.map(|output| Statement::copy(graph.whole(output), graph.whole(temp))));
    }
    let body = &mut graph.stages[stage].body;
    for operand in body.iter_mut().flat_map(Statement::operands_mut) {
        operand.var = *temps.get(&operand.var).unwrap_or(&operand.var);
    }
    body.splice(..0, entry);
    body.extend(exit);
}

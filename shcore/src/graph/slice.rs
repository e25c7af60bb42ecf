//! Extracts the code behind values that are the same for every pixel, for another stage to run.

use std::collections::{HashMap, HashSet};

use super::*;

/// The statements of `body` that `wanted` depend on, and the variables that those statements
/// read but `body` never writes. `None` if they depend on the pixel.
pub(crate) fn uniform_slice(
    graph: &Graph,
    body: &[Statement],
    wanted: &[VarId],
) -> Option<(Vec<Statement>, Vec<VarId>)> {
    // For each statement, the one that opens its region. Brackets belong to their own region.
    let mut opener = Vec::with_capacity(body.len());
    let mut parent = HashMap::new();
    let mut condition = HashMap::new();
    let mut writers: HashMap<VarId, Vec<usize>> = HashMap::new();
    let mut open: Vec<usize> = Vec::new();
    for (index, statement) in body.iter().enumerate() {
        if matches!(statement, Statement::If(_) | Statement::Loop) {
            parent.insert(index, open.last().copied());
            open.push(index);
        }
        opener.push(open.last().copied());
        match statement {
            Statement::Assign { dest, .. } => writers.entry(dest.var).or_default().push(index),
            Statement::If(test) | Statement::Repeat(test) => {
                condition.insert(*open.last()?, test.var);
            }
            _ => {}
        }
        if matches!(statement, Statement::EndIf | Statement::Repeat(_)) {
            open.pop();
        }
    }

    let mut kept = HashSet::new();
    let mut seen = HashSet::new();
    let mut free = Vec::new();
    let mut work = wanted.to_vec();
    while let Some(var) = work.pop() {
        if !seen.insert(var) {
            continue;
        }
        let Some(writers) = writers.get(&var) else {
            match graph.variables[var].kind {
                Kind::Input | Kind::InOut => return None,
                Kind::Uniform(_) | Kind::Constant(_) => {}
                _ => free.push(var),
            }
            continue;
        };
        for &index in writers {
            let statement = &body[index];
            let by_offset =
                statement.lookup().is_some_and(|read| read.addressing == Addressing::Offset);
            if by_offset || matches!(statement, Statement::Assign { action: Action::Coord(_), .. })
            {
                return None;
            }
            kept.insert(index);
            work.extend(statement.reads().iter().map(|read| read.var));
            let mut region = opener[index];
            while let Some(start) = region.filter(|&start| kept.insert(start)) {
                work.extend(condition.get(&start));
                region = parent[&start];
            }
        }
    }

    let keep = |&(index, statement): &(usize, &Statement)| match statement {
        Statement::Assign { .. } => kept.contains(&index),
        Statement::Discard | Statement::Effect { .. } => false,
        _ => opener[index].is_some_and(|start| kept.contains(&start)),
    };
    Some((
        body.iter().enumerate().filter(keep).map(|(_, statement)| statement.clone()).collect(),
        free,
    ))
}

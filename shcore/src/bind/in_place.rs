//! Decides whether an input may share its image with an output.

use std::collections::{HashMap, HashSet};

use super::Root;
use crate::graph::*;

/// Whether the input at `port`, and every stage made from it, is read only at the reader's own pixel.
///
/// Stages count because the compiler may compute them late, when other pixels are already written.
/// A histogram does not, since it is complete before anything reads it.
pub(super) fn is_pointwise(graph: &Graph, port: usize) -> bool {
    let image = graph.inputs[port].slot;
    let has_its_size = |extent| {
        Root::of(graph, extent).is_ok_and(|root| [Root::Output, Root::Input(port)].contains(&root))
    };
    let mut derived = HashSet::new();
    for &stage in &graph.order {
        let body = &graph.stages[stage].body;
        let coordinates = coordinates(body);
        for statement in body {
            let operands = statement.reads();
            if operands.iter().any(|read| Slot::Variable(read.var) == image) {
                derived.insert(stage);
            }
            let Some(&Lookup { texture, addressing, .. }) = statement.lookup() else { continue };
            let source = graph.textures[texture].source;
            if Slot::Texture(texture) != image
                && !source.is_some_and(|(from, _)| derived.contains(&from))
            {
                continue;
            }
            derived.insert(stage);
            let is_zero = |offset: &Operand| matches!(&graph.variables[offset.var].kind, Kind::Constant(values) if values[offset.at(0)].bits() == 0);
            let here = match addressing {
                Addressing::Offset => operands.iter().all(is_zero),
                Addressing::Fetch => {
                    let axes = operands.iter().map(|read| *coordinates.get(&read.var)?);
                    axes.eq(Axis::BOTH.map(Some))
                        && has_its_size(Extent::Stage(stage))
                        && has_its_size(Extent::Texture(texture))
                }
                Addressing::Sample(_) => false,
            };
            if !here {
                return false;
            }
        }
    }
    true
}

/// For each variable that `body` writes, the axis whose coordinate is all it is ever given.
fn coordinates(body: &[Statement]) -> HashMap<VarId, Option<Axis>> {
    let mut axes = HashMap::new();
    for statement in body {
        let Statement::Assign { dest, action, .. } = statement else { continue };
        let axis = if let Action::Coord(axis) = action { Some(*axis) } else { None };
        axes.entry(dest.var).and_modify(|axis| *axis = None).or_insert(axis);
    }
    axes
}

//! Chooses, repeats and reorders a program's outputs.

use super::keys::PortKey;
use crate::error::{Error, Result};
use crate::graph::*;
use crate::program::Program;
use crate::transform::separate_in_outs;

impl Program {
    /// Keeps only the given outputs, in this order. One that is listed twice is written twice.
    pub fn select_outputs(&self, outputs: impl IntoIterator<Item = impl PortKey>) -> Self {
        self.edit(|graph| {
            let positions =
                outputs.into_iter().map(|key| key.find(graph, &graph.outputs, "output"));
            let positions: Vec<usize> = positions.collect::<Result<_>>()?;
            select(graph, &positions)
        })
    }

    /// Drops one output. What only it needs is no longer computed.
    pub fn lose_output(&self, output: impl PortKey) -> Self {
        self.edit(|graph| {
            let lost = output.find(graph, &graph.outputs, "output")?;
            let others: Vec<usize> =
                (0..graph.outputs.len()).filter(|&other| other != lost).collect();
            select(graph, &others)
        })
    }
}

fn select(graph: &mut Graph, positions: &[usize]) -> Result<()> {
    separate_in_outs(graph);
    let (old, main) = (std::mem::take(&mut graph.outputs), graph.main());
    let mut uses = vec![0; old.len()];
    for &position in positions {
        let mut port = old[position].clone();
        uses[position] += 1;
        if let Some(var) = port.variable().filter(|_| uses[position] > 1) {
            let Type { scalar, len } = graph.variables[var].ty;
            let twin = graph.variable(scalar, len, Kind::Output);
            let copy = Statement::copy(graph.whole(twin), graph.whole(var));
            graph.stages[main].body.push(copy);
            port.slot = Slot::Variable(twin);
        }
        graph.outputs.push(port);
    }
    for (port, uses) in old.iter().zip(uses) {
        match (port.slot, uses) {
            (Slot::Variable(var), 0) => graph.variables[var].kind = Kind::Temp,
            (Slot::Variable(_), _) | (Slot::Texture(_), 1) => {}
            (Slot::Texture(_), _) => {
                let name = port.full_name();
                return Err(Error::Compose(format!(
                    "`{name}` is scattered into, so it cannot be dropped or repeated"
                )));
            }
        }
    }
    Ok(())
}

//! Turns the source graph into a function for each pass.

use std::collections::HashMap;

use super::buffers::{Buffers, Ports};
use super::draft::{Draft, Drafts};
use super::fixed::FixedSides;
use super::{Area, Target, Trace, check_legal};
use crate::bind::{Root, SizeClasses};
use crate::error::Result;
use crate::graph::Extent;
use crate::program::Program;
use crate::ssa::{self, Phase, Places};
use crate::storage::Format;
use crate::transform::Transformer;

pub(super) struct Converted {
    pub drafts: Drafts,
    pub fixed: FixedSides,
    /// See [`Buffers::unrounded`].
    pub unrounded: HashMap<usize, Format>,
}

/// Makes the source graph legal, and gives each of its stages a function.
pub(super) fn convert(
    program: &Program,
    formats: &[Format],
    target: Target,
    trace: &mut Trace,
) -> Result<Converted> {
    let mut transformer = Transformer::new(program)?;
    transformer.convert_input_output();
    // Lookups make tuples of their own, so they go before the split.
    transformer.convert_texture_lookups();
    let unsplit = Ports::of(transformer.graph(), SizeClasses::new(program.graph()?)?);
    let splits = transformer.split_tuples(target.max_tuple)?;
    let legal = transformer.finish();
    let graph = legal.graph()?;
    check_legal(graph, target.max_tuple)?;
    trace.step("transform", graph);

    let places = Buffers::new(graph, &unsplit, &splits, formats)?;
    let mut passes: Vec<Draft> = places
        .clear_owners()
        .map(|(function, size)| Draft { function, size: Area::Whole(size) })
        .collect();
    let mut fixed = FixedSides::default();
    for &stage in graph.order.iter().filter(|&&stage| graph.stages[stage].extent == Extent::Once) {
        fixed.learn(Root::Computed(stage), &ssa::from_stage(graph, stage, &places, Phase::Write)?);
    }
    for &stage in graph.order.iter().filter(|&&stage| graph.stages[stage].extent != Extent::Once) {
        let scatters = stage == graph.main() && graph.scatter_targets().next().is_some();
        for phase in scatters.then_some(Phase::Claim).into_iter().chain([Phase::Write]) {
            let root = places.root(Extent::Stage(stage))?;
            let function = fixed.substitute(&ssa::from_stage(graph, stage, &places, phase)?, root);
            passes.push(Draft { function, size: Area::Whole(root) });
        }
    }
    let unrounded = places.unrounded();
    Ok(Converted { drafts: Drafts { buffers: places.into_buffers(), passes }, fixed, unrounded })
}

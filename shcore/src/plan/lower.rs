//! The whole compiler up to the backend, as one list of steps.

use std::collections::HashMap;

use super::buffers::{Buffers, Ports, round_stores};
use super::compact::Compactor;
use super::draft::{Draft, Drafts};
use super::fixed::FixedSides;
use super::{
    Area, Pass, Pipeline, Trace, check_legal, hoist, inline, overlap, recurring, rings, tiles,
    urgency, windows, within,
};
use crate::bind::{Root, SizeClasses};
use crate::error::Result;
use crate::graph::{Extent, Math};
use crate::library::Features;
use crate::program::Program;
use crate::simplify::{
    Liberties, Simplified, convert_by_adding, is_mostly_extremes, narrow, remove_dead_code,
    replace_divisions, simplify, widen_extremes,
};
use crate::ssa::{self, Function, Phase, Places};
use crate::storage::Format;
use crate::transform::Transformer;

/// What a backend asks of the code that it is given.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The longest tuple that it takes.
    pub max_tuple: usize,
    /// The instructions that it has.
    pub features: Features,
    /// Whether a thread computes whole rows in vector registers, so that rings of rows, narrow
    /// lanes and tables for each column pay.
    pub by_rows: bool,
    /// Whether the threads of a warp can read each other's registers, even after a loop.
    pub shuffles: bool,
    /// Whether one instruction adds or compares two 16-bit integers in a 32-bit register.
    pub pairs: bool,
    /// The words that one instruction can pick among, or 0 if a table is read lane by lane.
    pub looked_up: usize,
}

impl Target {
    /// Roughly the instructions that a lookup among so many words takes.
    pub(super) fn lookup_cost(self, entries: usize) -> usize {
        let lane_by_lane = if self.by_rows { 10 } else { 3 };
        let parts = (self.looked_up > 0).then(|| entries.div_ceil(self.looked_up));
        parts.map_or(lane_by_lane, |parts| lane_by_lane.min(2 * parts - 1))
    }
}

/// Overrides of the compiler's own choices, for tests and measurements. None changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// How stages are kept.
    pub fusion: Fusion,
    /// Leaves out everything that only makes the code faster, but for dead code and fusion.
    pub unsimplified: bool,
}

/// How the results of stages are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fusion {
    /// Whatever should be fastest.
    #[default]
    Auto,
    /// Recomputed where they are read, as far as the size of the code allows.
    Inline,
    /// In rings of rows on the CPU and in tiles on a GPU, wherever the reads allow.
    Rings,
    /// Whole.
    Store,
}

/// Lowers `program` for `formats`, which are those of its inputs and then of its outputs.
pub fn lower(
    program: &Program,
    formats: &[Format],
    target: Target,
    tuning: Tuning,
    trace: &mut Trace,
) -> Result<Pipeline> {
    let math = program.graph()?.math;
    let liberties = Liberties { fast: math == Math::Fast, fma: target.features.fma };
    // The library's formulas depend on each rounding, so they are simplified exactly in any mode.
    let simplified = |function: &Function, trace: &mut Trace| {
        simplify(function, Liberties::default(), &mut trace.report)
    };
    let tidy = |function: &Function, trace: &mut Trace| match tuning.unsimplified {
        true => remove_dead_code(function.clone()),
        false => simplify(function, liberties, &mut trace.report).function,
    };
    let expand = |function: &Function| ssa::expand(function, math, target.features);

    let Converted { mut drafts, fixed, unrounded } = convert(program, formats, target, trace)?;
    trace.step("convert to SSA", &drafts);
    // Unrolling and folding come first, since they show the offsets at which stages are read.
    drafts.grow(|function| tidy(function, trace))?;
    drafts.remove_dead_results();
    trace.step("simplify", &drafts);
    inline::inline_stages(&mut drafts, tuning.fusion, &mut |function| tidy(function, trace));
    trace.step("inline stages", &drafts);
    if let Math::Within(error) = math {
        if !tuning.unsimplified {
            within::approximate(&mut drafts, &unrounded, error, target);
        }
        drafts.rewrite(|function| tidy(&round_stores(function, &unrounded), trace));
        trace.step("approximate", &drafts);
    }
    if !tuning.unsimplified {
        if target.by_rows && tuning.fusion == Fusion::Auto {
            overlap::inline_into_bands(&mut drafts, &mut |function| tidy(function, trace));
        }
        // Library operations are still whole, so one table can replace them.
        hoist::hoist(&mut drafts, target.by_rows);
        trace.step("hoist columns and tables", &drafts);
    }
    fixed.make_tables(&mut drafts);
    if liberties.fast && target.features.estimates {
        drafts.rewrite(ssa::estimate);
    }
    drafts.grow(expand)?;
    trace.step("expand the library", &drafts);
    if !tuning.unsimplified {
        let mut compactor = Compactor::new(&drafts, target.by_rows);
        drafts.rewrite(|function| {
            let mut result: Simplified = simplified(&compactor.unpack(function), trace);
            if let Some(packed) = compactor.pack(&result) {
                result = simplified(&packed, trace);
            }
            if target.by_rows {
                result = simplified(&narrow(&result), trace);
            } else if target.pairs && is_mostly_extremes(&result.function) {
                result = simplified(&widen_extremes(&narrow(&result)), trace);
            }
            result = simplified(&replace_divisions(&result, target.features.fma), trace);
            let function =
                if target.by_rows { result.function } else { convert_by_adding(&result) };
            // A rule may have brought back an operation that the target lacks.
            remove_dead_code(expand(&function))
        });
        compactor.finish(&mut drafts);
        if target.by_rows && tuning.fusion != Fusion::Inline {
            windows::separate(&mut drafts, &mut |function| {
                remove_dead_code(expand(&simplified(function, trace).function))
            });
            recurring::stage_taps(&mut drafts);
        }
        if target.by_rows {
            drafts.rewrite(urgency::reorder);
        }
        trace.step("simplify and narrow", &drafts);
    }

    drafts.remove_dead_results();
    let passes =
        drafts.passes.into_iter().map(|Draft { function, size }| Pass::new(function, size));
    let mut pipeline = Pipeline { passes: passes.collect::<Result<_>>()?, buffers: drafts.buffers };
    match tuning.fusion {
        Fusion::Store => {}
        _ if target.by_rows => rings::choose(&mut pipeline),
        fusion => tiles::choose(&mut pipeline, target, fusion),
    }
    trace.step("plan", &pipeline);
    Ok(pipeline)
}

struct Converted {
    drafts: Drafts,
    fixed: FixedSides,
    /// See [`Buffers::unrounded`].
    unrounded: HashMap<usize, Format>,
}

/// Makes the source graph legal, and gives each of its stages a function.
fn convert(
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

//! The whole compiler up to the backend, as one list of steps.

use super::buffers::round_stores;
use super::compact::Compactor;
use super::convert::{Converted, convert};
use super::draft::Draft;
use super::{
    Fusion, Pass, Pipeline, Target, Trace, Tuning, hoist, inline, overlap, recurring, rings, tiles,
    urgency, windows, within,
};
use crate::error::Result;
use crate::graph::Math;
use crate::program::Program;
use crate::simplify::{
    Liberties, Simplified, convert_by_adding, is_mostly_extremes, narrow, remove_dead_code,
    replace_divisions, simplify, widen_extremes,
};
use crate::ssa::{self, Function};
use crate::storage::Format;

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
        trace.step("simplify and narrow", &drafts);
        if target.by_rows && tuning.fusion != Fusion::Inline {
            windows::separate(&mut drafts, &mut |function| {
                remove_dead_code(expand(&simplified(function, trace).function))
            });
            recurring::stage_taps(&mut drafts);
            trace.step("share between neighbours", &drafts);
        }
        if target.by_rows {
            drafts.rewrite(urgency::reorder);
        }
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

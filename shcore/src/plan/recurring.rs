//! Makes a stage of what a stencil works out from each of its taps, so that it is done once for each pixel.

use std::collections::{HashMap, HashSet};

use slotmap::SecondaryMap;

use super::draft::{Draft, Drafts};
use super::offsets::fetch_offset;
use super::{Area, Buffer};
use crate::graph::Axis;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::Scalar;
use crate::simplify::remove_dead_code;
use crate::ssa::{Args, Function, Instruction, Node, Value, Writer};
use crate::term::{Raw, Term};

/// Bands of rows already share what recurs down a column.
const LEAST_COLUMNS: usize = 3;
/// What a further pass must save for each pixel, in instructions.
const LEAST_SAVING: usize = 16;

/// A value that depends only on the samples at one offset, or on none.
#[derive(Clone, Copy)]
struct Tap {
    /// The same computation at the pixel itself.
    recipe: Value,
    at: Option<([i64; 2], Wrap)>,
}

pub(super) fn stage_taps(drafts: &mut Drafts) {
    for mut draft in std::mem::take(&mut drafts.passes) {
        let (mut recipes, taps) = find(&draft, &drafts.buffers);
        let mut stages = HashMap::new();
        for recipe in worthwhile(&recipes, &taps, &drafts.buffers) {
            let stage = Buffer::add_plane(&mut drafts.buffers, Scalar::F32, draft.size);
            recipes.mark(Node::Store(stage), &[recipe]);
            stages.insert(recipe, stage);
        }
        if !stages.is_empty() {
            drafts.passes.push(Draft { function: remove_dead_code(recipes), size: draft.size });
            let mut positions: SecondaryMap<Value, [Raw; 2]> = SecondaryMap::new();
            let function = &draft.function;
            draft.function =
                remove_dead_code(Writer::rewrite(function, |writer, value, operands| {
                    let (Tap { recipe, at: Some((_, wrap)) }, args) =
                        (*taps.get(value)?, &function[value].args)
                    else {
                        return None;
                    };
                    let own = || [operands[0].raw(), operands[1].raw()];
                    let position = args
                        .iter()
                        .find_map(|&arg| positions.get(arg).copied())
                        .unwrap_or_else(own);
                    positions.insert(value, position);
                    let position = position.map(|raw| Term::new(writer, raw));
                    Some(writer.push(
                        Node::Fetch(*stages.get(&recipe)?, wrap),
                        Scalar::F32,
                        &position,
                    ))
                }));
        }
        drafts.passes.push(draft);
    }
}

/// The recipes, each only once, and the taps that follow them.
fn find(
    Draft { function, size }: &Draft,
    buffers: &[Buffer],
) -> (Function, SecondaryMap<Value, Tap>) {
    let (mut recipes, mut known, mut taps) =
        (function.successor(), HashMap::new(), SecondaryMap::new());
    let here: Args = Axis::BOTH
        .map(|axis| recipes.push(Node::Coord(axis), Scalar::I32, &[]))
        .into_iter()
        .collect();
    for (value, Instruction { node, ty, args }) in function.iter() {
        let parts = || match *node {
            // A stage that repeats cannot be kept in a ring.
            Node::Fetch(channel, wrap)
                if buffers[channel.buffer].size == *size && wrap != Wrap::Repeat =>
            {
                matches!(size, Area::Whole(_)).then_some((
                    Node::Fetch(channel, Wrap::Clamp),
                    here.clone(),
                    Some((fetch_offset(function, value)?, wrap)),
                ))
            }
            Node::Fetch(channel, _) if !matches!(buffers[channel.buffer].size, Area::Table(_)) => {
                None
            }
            Node::Coord(_) => None,
            node if node.is_pure() => {
                let operands =
                    args.iter().map(|&arg| taps.get(arg).copied()).collect::<Option<Vec<Tap>>>()?;
                let at = operands.iter().find_map(|tap| tap.at);
                let is_alone = operands.iter().all(|tap| tap.at.is_none() || tap.at == at);
                is_alone.then(|| (node, operands.iter().map(|tap| tap.recipe).collect(), at))
            }
            _ => None,
        };
        if let Some((node, mut args, at)) = parts() {
            if matches!(node, Node::Op(Op::Add | Op::Mul)) {
                args.sort_unstable();
            }
            let instruction = Instruction { node, ty: *ty, args };
            let recipe = *known
                .entry(instruction)
                .or_insert_with_key(|new| recipes.push(node, *ty, &new.args));
            taps.insert(value, Tap { recipe, at });
        }
    }
    (recipes, taps)
}

/// The recipes that nearly every tap follows, and that cost enough to keep.
fn worthwhile(
    recipes: &Function,
    taps: &SecondaryMap<Value, Tap>,
    buffers: &[Buffer],
) -> Vec<Value> {
    let mut offsets: HashMap<Value, HashSet<[i64; 2]>> = HashMap::new();
    for tap in taps.values() {
        tap.at
            .into_iter()
            .for_each(|(offset, _)| _ = offsets.entry(tap.recipe).or_default().insert(offset));
    }
    let (mut costs, mut found) = (SecondaryMap::new(), Vec::new());
    for (recipe, instruction) in recipes.iter() {
        let Some(own) = offsets.get(&recipe) else { continue };
        let mut operands =
            instruction.args.iter().filter_map(|arg| Some((*arg, offsets.get(arg)?.len())));
        let own_cost = match instruction.node {
            // A plain load of floats is what a tap of the stage would cost too.
            Node::Fetch(channel, _) if operands.clone().next().is_none() => {
                let Buffer { sample, channels, .. } = buffers[channel.buffer];
                usize::from(sample != Scalar::F32) + usize::from(channels > 1)
            }
            node => node.cost(),
        };
        let before = operands.try_fold(0, |most: usize, (arg, count)| {
            costs.get(arg).filter(|_| 4 * own.len() >= 3 * count).map(|&cost| most.max(cost))
        });
        let Some(cost) = before.map(|before| before + own_cost) else { continue };
        costs.insert(recipe, cost);
        let columns = own.iter().map(|offset| offset[0]).collect::<HashSet<_>>().len();
        // Each tap of the stage is a load that crosses a cache line.
        let saving = ((own.len() - 1) * cost).saturating_sub(own.len());
        found.extend(
            (instruction.ty == Scalar::F32 && columns >= LEAST_COLUMNS && saving >= LEAST_SAVING)
                .then_some(recipe),
        );
    }
    let mut within_another = HashSet::new();
    let is_found: HashSet<Value> = found.iter().copied().collect();
    for (recipe, instruction) in recipes.iter().rev() {
        if is_found.contains(&recipe) || within_another.contains(&recipe) {
            within_another.extend(instruction.args.iter().copied());
        }
    }
    found.retain(|recipe| !within_another.contains(recipe));
    found
}

//! Inlines a stage that is read only a few rows up and down, since the rows of a band share its copies.

use std::collections::{BTreeMap, HashMap};

use super::bands::TALLEST;
use super::draft::{Draft, Drafts};
use super::inline::{Producer, for_each_producer};
use super::offsets::fetch_offset;
use super::{Area, Level, Levels};
use crate::graph::Axis;
use crate::sampling::Wrap;
use crate::scalar::Scalar;
use crate::ssa::{Function, Node, Value, Writer};
use crate::term::Term;

/// What it costs to pass one value through a ring that outgrows the first cache.
const RING_COST: usize = 14;
/// A reader that is any larger would not be computed in bands.
const MAX_COST: usize = 240;

pub(super) fn inline_into_bands(drafts: &mut Drafts, tidy: &mut dyn FnMut(&Function) -> Function) {
    for_each_producer(drafts, |producer, readers| {
        if let [reader] = readers
            && let Some(function) = inlined(producer, reader)
        {
            reader.function = tidy(&function);
        }
    });
}

/// Whether it has no branches, even once the library is expanded, and reads only at fixed offsets.
fn suits_bands(function: &Function) -> bool {
    let levels = Levels::new(function);
    function.iter().all(|(value, each)| match each.node {
        _ if levels[value] <= Level::Run => true,
        Node::Op(op) => !op.is_library(),
        Node::Fetch(..) => fetch_offset(function, value).is_some(),
        node => node.is_pure() || matches!(node, Node::Store(_)),
    })
}

/// `reader` with the stage inlined, if that pays.
fn inlined(producer: &Producer<'_>, reader: &Draft) -> Option<Function> {
    let (function, stage) = (&reader.function, producer.draft);
    let Area::Whole(root) = reader.size else { return None };
    let row = |fetch: Value| match (function[fetch].node, fetch_offset(function, fetch)?) {
        (Node::Fetch(channel, Wrap::Clamp), [0, dy]) => Some((fetch, (channel.buffer, dy))),
        _ => None,
    };
    let reads: HashMap<Value, (usize, i64)> =
        producer.reads(reader).map(row).collect::<Option<_>>()?;
    let (top, bottom) = reads.values().fold((0, 0), |(a, b), &(_, dy)| (dy.min(a), dy.max(b)));
    let (extra, results) = ((bottom - top) as usize, producer.results.len());
    let pays = extra * (stage.cost() + TALLEST * results) <= TALLEST * RING_COST * results
        && reader.cost() + (extra + 1) * stage.cost() <= MAX_COST;
    let suits = || suits_bands(function) && suits_bands(&stage.function);
    (extra > 0 && pays && suits() && stage.size == reader.size).then_some(())?;

    let writer = Writer::new(function.successor());
    let y = writer.push(Node::Coord(Axis::Y), Scalar::I32, &[]);
    let height = writer.push(Node::Size(root, Axis::Y), Scalar::I32, &[]);
    // Each copy stands at a fixed offset, and gives way to its inner neighbour if that is outside.
    let mut copies = BTreeMap::new();
    for dy in (top..=0).rev().chain(1..=bottom) {
        let row = y + i128::from(dy);
        let mut copy = copy_at(&writer, &stage.function, row);
        if let Some(inner) = copies.get(&(dy - dy.signum())) {
            let (inner, outside): (&BTreeMap<_, _>, _) =
                (inner, if dy < 0 { row.lt(0) } else { row.ge(height) });
            copy.iter_mut().for_each(|(buffer, own)| *own = outside.select(inner[buffer], *own));
        }
        copies.insert(dy, copy);
    }
    writer.append(function, &mut |_, value, _| {
        reads.get(&value).map(|(buffer, dy)| copies[dy][buffer])
    });
    drop(copies);
    Some(writer.finish())
}

/// Appends `stage` for another row, and returns what it stores in each buffer.
fn copy_at<'w>(writer: &'w Writer, stage: &Function, row: Term<'w>) -> BTreeMap<usize, Term<'w>> {
    let mut results = BTreeMap::new();
    writer.append(stage, &mut |_, value, operands| match stage[value].node {
        Node::Store(channel) => Some(*results.entry(channel.buffer).or_insert(operands[0])),
        Node::Coord(Axis::Y) => Some(row),
        _ => None,
    });
    results
}

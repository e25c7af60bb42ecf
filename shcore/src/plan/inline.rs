//! Recomputes a stage where it is read, if that costs less than keeping it.

use std::collections::{HashMap, HashSet};

use super::draft::{Draft, Drafts};
use super::{Area, Buffer, Fusion, Home};
use crate::graph::Axis;
use crate::sampling::Wrap;
use crate::scalar::Scalar;
use crate::ssa::{Function, Node, Value, Writer};
use crate::term::Term;

/// What it costs to store one value of a stage, beyond computing it.
const STORE_COST: usize = 4;
/// No pass grows beyond this by inlining, which keeps the work on a chain of stages linear.
const MAX_COST: usize = 4000;

pub(super) fn inline_stages(
    drafts: &mut Drafts,
    fusion: Fusion,
    tidy: &mut dyn FnMut(&Function) -> Function,
) {
    if matches!(fusion, Fusion::Rings | Fusion::Store) {
        return;
    }
    for_each_producer(drafts, |producer, readers| {
        if producer.is_worth_inlining(readers, fusion == Fusion::Inline) {
            for reader in readers {
                reader.function = tidy(&producer.inlined_into(reader));
            }
        }
    });
}

/// Offers each stage that could be inlined to `inline`, in order, with the passes that read it.
pub(super) fn for_each_producer(
    drafts: &mut Drafts,
    mut inline: impl FnMut(&Producer<'_>, &mut [&mut Draft]),
) {
    // Inlining a stage adds only reads of earlier ones, which have had their turn.
    let read = |pass: &Draft| pass.fetches().map(|(_, buffer)| buffer).collect();
    let reads: Vec<HashSet<usize>> = drafts.passes.iter().map(read).collect();
    let instructions = drafts.passes.iter().flat_map(|pass| pass.function.iter());
    let scattered = instructions.filter_map(|(_, each)| each.node.scattered()).collect();
    for index in 0..drafts.passes.len() {
        let (earlier, later) = drafts.passes.split_at_mut(index + 1);
        let Some(producer) = Producer::new(&earlier[index], &drafts.buffers, &scattered) else {
            continue;
        };
        let readers = later.iter_mut().zip(&reads[index + 1..]).filter_map(|(pass, read)| {
            let reads_it = !read.is_disjoint(&producer.results) && producer.reads(pass).count() > 0;
            reads_it.then_some(pass)
        });
        inline(&producer, &mut readers.collect::<Vec<_>>());
    }
    drafts.remove_dead_results();
}

fn is_here(function: &Function, fetch: Value) -> bool {
    function[fetch].args.iter().map(|&arg| function[arg].node).eq(Axis::BOTH.map(Node::Coord))
}

pub(super) struct Producer<'a> {
    pub draft: &'a Draft,
    /// The buffers that it stores.
    pub results: HashSet<usize>,
    /// Whether it uses its position only to read images of its own size there.
    pointwise: bool,
}

impl<'a> Producer<'a> {
    /// `None` if the pass has any effect but its stores to scratch, or any of those is `scattered` into.
    fn new(draft: &'a Draft, buffers: &[Buffer], scattered: &HashSet<usize>) -> Option<Self> {
        let function = &draft.function;
        let stored = |node| match node {
            Node::Store(channel) if buffers[channel.buffer].home == Home::Scratch => {
                Some(channel.buffer)
            }
            _ => None,
        };
        let results: HashSet<usize> = function
            .iter()
            .filter(|(_, each)| each.node.has_effect())
            .map(|(_, each)| stored(each.node))
            .collect::<Option<_>>()?;
        let pointwise = function.iter().all(|(value, each)| match each.node {
            Node::Fetch(channel, _) if is_here(function, value) => {
                buffers[channel.buffer].size == draft.size
            }
            _ => each.args.iter().all(|&arg| !matches!(function[arg].node, Node::Coord(_))),
        });
        results.is_disjoint(scattered).then_some(Self { draft, results, pointwise })
    }

    pub fn reads(&self, reader: &Draft) -> impl Iterator<Item = Value> {
        reader.fetches().filter(|(_, buffer)| self.results.contains(buffer)).map(|(fetch, _)| fetch)
    }

    fn is_worth_inlining(&self, readers: &[&mut Draft], forced: bool) -> bool {
        let cost = self.draft.cost() - self.results.len();
        let (mut copies, mut loads, mut stays_streamed) = (0, 0, true);
        for reader in readers {
            let positions: HashSet<_> =
                self.reads(reader).map(|fetch| &reader.function[fetch].args).collect();
            if reader.cost() + positions.len() * cost > MAX_COST {
                return false;
            }
            copies += positions.len();
            loads +=
                self.reads(reader).map(|fetch| reader.function[fetch].node.cost()).sum::<usize>();
            // Anywhere else, a stage that uses its position needs it wrapped, and a reader of another size may repeat it.
            stays_streamed &= self.reads(reader).all(|fetch| {
                reader.size == self.draft.size
                    && (self.pointwise || is_here(&reader.function, fetch))
            });
        }
        let in_a_loop = readers.iter().any(|reader| {
            self.reads(reader).any(|fetch| !is_here(&reader.function, fetch))
                && reader.function.iter().any(|(_, each)| each.node == Node::Loop)
        });
        let loops = self.draft.function.iter().any(|(_, each)| each.node == Node::Loop);
        let saving = (cost + loads + STORE_COST * self.results.len()).checked_sub(copies * cost);
        forced || (stays_streamed && !in_a_loop && saving.is_some() && (copies == 1 || !loops))
    }

    fn inlined_into(&self, reader: &Draft) -> Function {
        let function = &reader.function;
        let writer = Writer::new(function.successor());
        let in_place = |fetch| is_here(function, fetch) && reader.size == self.draft.size;
        let here = self.reads(reader).any(in_place).then(|| self.copy(&writer, None));
        // The copies that are visible in each open region.
        let mut copies = vec![HashMap::new()];
        writer.append(function, &mut |writer, value, operands| {
            let node = function[value].node;
            copies.truncate(copies.len() - usize::from(node.closes()));
            copies.extend(node.opens().then(HashMap::new));
            let Node::Fetch(channel, wrap) = node else { return None };
            if !self.results.contains(&channel.buffer) || in_place(value) {
                return here.as_ref()?.get(&channel.buffer).copied();
            }
            let copy = copies
                .last_mut()?
                .entry((wrap, &function[value].args))
                .or_insert_with(|| self.copy(writer, Some((wrap, [operands[0], operands[1]]))));
            Some(copy[&channel.buffer])
        });
        writer.finish()
    }

    /// Appends the stage at a position, or at the reader's own. Returns what it stores in each buffer.
    fn copy<'w>(
        &self,
        writer: &'w Writer,
        at: Option<(Wrap, [Term<'w>; 2])>,
    ) -> HashMap<usize, Term<'w>> {
        let (function, mut results) = (&self.draft.function, HashMap::new());
        writer.append(function, &mut |writer, value, operands| match (
            function[value].node,
            at,
            self.draft.size,
        ) {
            (Node::Store(channel), ..) => {
                Some(*results.entry(channel.buffer).or_insert(operands[0]))
            }
            // The image has the stage's size, so it wraps just as the stage would have.
            (Node::Fetch(channel, _), Some((wrap, at)), _)
                if self.pointwise && is_here(function, value) =>
            {
                Some(writer.push(Node::Fetch(channel, wrap), function[value].ty, &at))
            }
            (Node::Coord(axis), Some((wrap, at)), Area::Whole(root)) => {
                Some(wrap.apply(
                    at[axis as usize],
                    writer.push(Node::Size(root, axis), Scalar::I32, &[]),
                ))
            }
            _ => None,
        });
        results
    }
}

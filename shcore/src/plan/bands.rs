//! Computes several rows of a pass at once, so that they share what they load and work out.

use std::collections::HashMap;

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::offsets::{offset_from, rows_down};
use super::{Access, Accesses, Area, Level, Pass, Pipeline, Stream};
use crate::graph::Axis;
use crate::ssa::Node;

/// The most rows in a band.
pub(super) const TALLEST: usize = 4;
/// The heights that are tried. Each is a multiple of the next.
const HEIGHTS: [usize; 2] = [TALLEST, 2];
/// A band's code costs no more than this, which bounds the time to compile it.
const MAX_COST: usize = 800;
/// The most that a band may cost, in percent of its rows one by one.
const WORTHWHILE: usize = 85;
/// The rings of a group have this many bytes for each column and still fit the second cache.
const RING_BYTES: usize = 320;
/// Streams of one row are merged if they start this close together.
const NEARBY: u64 = 64;

/// Rows of a pass that are computed together. The first is a multiple of their number.
#[derive(Clone, Debug)]
pub struct Band {
    /// The streams of all its rows, each only once.
    pub streams: Vec<Stream>,
    /// For each of those, the row of the band for which its `row` holds.
    pub homes: Vec<usize>,
    /// For each row, the position among `streams` of each of its own streams.
    pub merged: Vec<Vec<usize>>,
}

impl Band {
    /// The height at which a band of pass `index` pays best, which is 1 if none does.
    ///
    /// A pass of which this is more has no loop, branch or effect but its stores, so rows beyond
    /// the last do no harm.
    pub fn best_height(pipeline: &Pipeline, index: usize, accesses: &Accesses) -> usize {
        let pass = &pipeline.passes[index];
        let (function, levels) = (pass.function(), pass.levels());
        let plain = function.iter().all(|(value, each)| match each.node {
            Node::Fetch(..) if levels[value] > Level::Row => match accesses.fetches[value] {
                Access::Streamed(stream, _) => {
                    let row = accesses.streams[stream].row;
                    levels[row] < Level::Row || rows_down(function, row).is_some()
                }
                _ => levels[each.args[1]] < Level::Row,
            },
            node => node.is_pure() || matches!(node, Node::Store(_)),
        });
        if !plain || !matches!(pass.size(), Area::Whole(_)) || pass.cost() > MAX_COST {
            return 1;
        }
        let single = shared_cost(pass, 1);
        let pays = |&height: &usize| {
            let cost = shared_cost(pass, height);
            cost <= MAX_COST && 100 * cost <= WORTHWHILE * height * single
        };
        let root = pass.root().unwrap_or(index);
        let fits = |&height: &usize| {
            ring_bytes(pipeline, root, height) <= RING_BYTES.max(2 * ring_bytes(pipeline, root, 1))
        };
        HEIGHTS.into_iter().filter(fits).find(pays).unwrap_or(1)
    }

    /// Merges the streams of `height` rows of `pass`.
    pub fn new(pass: &Pass, accesses: &Accesses, height: usize) -> Self {
        let mut this = Self { streams: Vec::new(), homes: Vec::new(), merged: Vec::new() };
        if height == 1 {
            let streams = accesses.streams.clone();
            let (homes, merged) = (vec![0; streams.len()], vec![(0..streams.len()).collect()]);
            return Self { streams, homes, merged };
        }
        let key = |stream: &Stream, home: usize| {
            let row = rows_down(pass.function(), stream.row).map(|down| down + home as i64);
            let shape = (stream.wrap, stream.scale, stream.shift, stream.extent.is_empty());
            (stream.buffer, row.ok_or(stream.row), shape)
        };
        for home in 0..height {
            let merge = |stream: &Stream| {
                let same = this.streams.iter().zip(&this.homes).position(|(other, &its_home)| {
                    key(other, its_home) == key(stream, home)
                        && other.extent.start.abs_diff(stream.extent.start) <= NEARBY
                });
                let Some(index) = same else {
                    this.streams.push(stream.clone());
                    this.homes.push(home);
                    return this.streams.len() - 1;
                };
                let Stream { extent, reach, .. } = &mut this.streams[index];
                *extent = extent.start.min(stream.extent.start)..extent.end.max(stream.extent.end);
                *reach = stream.reach.max(*reach);
                index
            };
            let merged = accesses.streams.iter().map(merge).collect();
            this.merged.push(merged);
        }
        this
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.merged.len()
    }
}

/// About what the rings for pass `root` take for each column, with bands of `height`.
fn ring_bytes(pipeline: &Pipeline, root: usize, height: usize) -> usize {
    let bytes = |pass: &Pass| {
        let rows = pass.ring().filter(|ring| ring.root == root)?.rows + 2 * (height - 1);
        Some(
            pass.written()
                .iter()
                .map(|&at| rows * pipeline.buffers[at].pixel_bytes())
                .sum::<usize>(),
        )
    };
    pipeline.passes.iter().filter_map(bytes).sum()
}

/// The cost of `height` rows of `pass`, with each value that they have in common counted once.
fn shared_cost(pass: &Pass, height: usize) -> usize {
    #[derive(PartialEq, Eq, Hash)]
    enum Key {
        Row(i64),
        Computed(Node, SmallVec<[usize; 3]>),
    }
    let (function, levels) = (pass.function(), pass.levels());
    let (mut known, mut numbers, mut cost) = (HashMap::new(), SecondaryMap::new(), 0);
    for home in 0..height {
        for (value, each) in function.iter() {
            let key = match rows_down(function, value) {
                Some(down) => Key::Row(down + home as i64),
                None => {
                    Key::Computed(each.node, each.args.iter().map(|&arg| numbers[arg]).collect())
                }
            };
            let fresh = known.len();
            let number = *known.entry(key).or_insert(fresh);
            numbers.insert(value, number);
            let is_work =
                levels[value] > Level::Row && offset_from(function, value, Axis::X).is_none();
            if is_work && (number == fresh || each.node.has_effect()) {
                cost += each.node.cost();
            }
        }
    }
    cost
}

//! What the code of a pass and the runtime that calls it agree on.

use std::collections::BTreeSet;

use shcore::plan::{Band, Home, Pipeline, Stream, rows_down};

use super::memory::Margins;
use crate::emit::Shape;
use crate::slots::Slots;

/// The rows that a pass works on. Their addresses are those of its streams, then a band of each
/// buffer that it writes, then a band of each that it prefetches.
pub struct Outline {
    pub slots: Slots,
    pub lanes: usize,
    pub band: Band,
    /// For each stream, whether its rows have margins that hold all it reads.
    pub in_margins: Vec<bool>,
    pub written: Vec<usize>,
    /// Inputs whose next rows it brings into the cache for another pass.
    pub prefetched: Vec<usize>,
    /// Roughly the instructions for each vector of one row.
    pub cost: usize,
}

impl Outline {
    /// The outline of each pass, and the margins of each buffer.
    pub fn plan(
        pipeline: &Pipeline,
        shapes: &[(Shape<'_>, usize)],
    ) -> (Vec<Outline>, Vec<Margins>) {
        const ASSUMED_ITERATIONS: usize = 32;
        let outline = |(shape, height): &(Shape<'_>, usize)| Outline {
            slots: shape.slots.clone(),
            lanes: shape.lanes,
            band: Band::new(shape.pass, &shape.accesses, *height),
            in_margins: Vec::new(),
            written: shape.pass.written(),
            prefetched: Vec::new(),
            cost: shape.pass.cost() * if shape.pass.loops() { ASSUMED_ITERATIONS } else { 1 },
        };
        let mut outlines: Vec<Outline> = shapes.iter().map(outline).collect();
        let margins = Margins::plan(pipeline, &mut outlines);
        for group in pipeline.groups() {
            share_prefetching(pipeline, &group, &mut outlines);
        }
        (outlines, margins)
    }

    pub fn height(&self) -> usize {
        self.band.height()
    }

    /// The streams that need copies at the edges, each with its position.
    pub fn staged_streams(&self) -> impl Iterator<Item = (usize, &Stream)> {
        let streams = self.band.streams.iter().enumerate();
        streams.filter(|&(index, stream)| !stream.extent.is_empty() && !self.in_margins[index])
    }

    /// Each row that it writes: the position of its address, its buffer, and its place in the band.
    pub fn written_rows(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.rows_of(&self.written, self.band.streams.len())
    }

    /// The same for each row that it prefetches.
    pub fn prefetched_rows(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.rows_of(&self.prefetched, self.band.streams.len() + self.written.len() * self.height())
    }

    pub fn addresses(&self) -> usize {
        self.band.streams.len() + (self.written.len() + self.prefetched.len()) * self.height()
    }

    fn rows_of(
        &self,
        buffers: &[usize],
        first: usize,
    ) -> impl Iterator<Item = (usize, usize, usize)> {
        let height = self.height();
        (0..buffers.len() * height).map(move |at| (first + at, buffers[at / height], at % height))
    }
}

/// Memory would idle while a group works on its rings, so all its passes help to fetch its inputs.
fn share_prefetching(pipeline: &Pipeline, group: &[usize], outlines: &mut [Outline]) {
    let size = pipeline.passes[group[group.len() - 1]].size();
    let group: Vec<usize> =
        group.iter().copied().filter(|&pass| pipeline.passes[pass].size() == size).collect();
    let mut inputs = BTreeSet::new();
    for &pass in group.iter().filter(|_| group.len() > 1) {
        let in_step = |stream: &&Stream| {
            let buffer = &pipeline.buffers[stream.buffer];
            matches!(buffer.home, Home::Input { .. })
                && (buffer.size, stream.scale, stream.shift) == (size, 1, 0)
                && rows_down(pipeline.passes[pass].function(), stream.row).is_some()
        };
        inputs.extend(outlines[pass].band.streams.iter().filter(in_step).map(|each| each.buffer));
    }
    for input in inputs {
        let load = |&&pass: &&usize| {
            ((outlines[pass].prefetched.len() + 1) << 16) / outlines[pass].cost.max(1)
        };
        if let Some(&idlest) = group.iter().min_by_key(load) {
            outlines[idlest].prefetched.push(input);
        }
    }
}

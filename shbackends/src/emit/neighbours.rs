//! Scattered fetches of samples that lie side by side, as the taps of a filter do.
//!
//! Each lane loads its samples at once, and a transposition gives one vector for each word.
//! Where a lane would leave its row, a short run is put together from gathers, and a long one is
//! read from a wrapped copy.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use inkwell::values::PointerValue;
use shcore::Scalar::{F64, I32, I64, U8, U32};
use shcore::plan::{Access, Area, Level, base_and_offset};
use shcore::ssa::{Node, Value};
use shcore::term::Term;
use slotmap::SecondaryMap;

use super::fetch::{Loaded, Position};
use super::{Emitter, Shape, WORD};
use crate::slots::{Field, Slots};

/// The bytes that every vector unit can load, and shuffle with no crossing.
const BLOCK: usize = 16;
/// Bounds the stack that the copies take.
const LONGEST: usize = 16 * BLOCK;

/// Bytes of a row that each lane loads together.
struct Run {
    /// The fetch of its first sample.
    leader: Value,
    /// Where it starts in its first pixel.
    skipped: usize,
    words: usize,
    /// Where the samples that are wanted start, from the start of the first pixel.
    samples: Vec<usize>,
}

/// One fetch's part in a [`Run`].
#[derive(Clone)]
pub struct Neighbour {
    run: Rc<Run>,
    /// Where its sample starts, from the start of the run's first pixel.
    byte: usize,
}

/// The fetches for which a run takes the place of several gathers.
pub fn find(shape: &Shape<'_>, register_bytes: usize) -> SecondaryMap<Value, Neighbour> {
    let (function, levels) = (shape.pass.function(), shape.pass.levels());
    let mut rows: BTreeMap<_, Vec<(i64, Value)>> = BTreeMap::new();
    for (value, access) in &shape.accesses.fetches {
        let (Access::Scattered(_), Node::Fetch(channel, wrap), &[x, y]) =
            (access, function[value].node, &function[value].args[..])
        else {
            continue;
        };
        let buffer = &shape.buffers[channel.buffer];
        if levels[value] == Level::Pixel
            && buffer.sample.bytes() <= WORD
            && !matches!(buffer.size, Area::Table(_))
        {
            let (base, offset) = base_and_offset(function, x);
            let sample = offset * buffer.channels as i64 + channel.index as i64;
            let byte = sample * buffer.sample.bytes() as i64;
            rows.entry((channel.buffer, wrap, base, y)).or_default().push((byte, value));
        }
    }

    let mut found = SecondaryMap::new();
    for ((buffer, _, _, y), mut fetches) in rows {
        fetches.sort_unstable();
        let (pixel, mut rest) = (shape.buffers[buffer].pixel_bytes(), &fetches[..]);
        while let Some(&(first, leader)) = rest.first() {
            let origin = first - first.rem_euclid(pixel as i64);
            let skipped = (first - origin) as usize / WORD * WORD;
            let within = |bytes: usize| {
                rest.partition_point(|each| each.0 < origin + (skipped + bytes) as i64)
            };
            let dense = rest.windows(2).take_while(|pair| pair[1].0 - pair[0].0 <= 2 * WORD as i64);
            // Copies are slow, but lanes that share a row seldom leave it except at its ends.
            let long = (1 + dense.count()).min(within(LONGEST));
            let is_long = levels[y] < Level::Pixel && long > within(BLOCK);
            let members = rest.split_off(..if is_long { long } else { within(BLOCK) });
            let members = members.unwrap_or_default();
            let samples: Vec<usize> =
                members.iter().map(|each| (each.0 - origin) as usize).collect();
            let (first, last) = (samples[0], samples[samples.len() - 1]);
            if gathered_word(first, pixel) == gathered_word(last, pixel) {
                continue;
            }
            let words = (last - skipped) / WORD + 1;
            let words =
                words.next_multiple_of(words.next_power_of_two().min(register_bytes / WORD));
            let run = Rc::new(Run { leader, skipped, words, samples });
            for (&(_, value), &byte) in members.iter().zip(&run.samples) {
                found.insert(value, Neighbour { run: run.clone(), byte });
            }
        }
    }
    found
}

/// Whether one vector's fetches fill many registers at once.
pub fn has_long_runs(shape: &Shape<'_>) -> bool {
    find(shape, BLOCK).values().any(|neighbour| neighbour.run.words * WORD > BLOCK)
}

/// The pixel, and the word of it, from which a gather takes `byte`.
fn gathered_word(byte: usize, pixel: usize) -> (usize, usize) {
    (byte / pixel, byte % pixel / WORD)
}

impl<'a, 'c> Emitter<'a, 'c> {
    /// The word that holds the sample of a fetch `at` some position, and the byte where it starts.
    pub(super) fn neighbour(
        &mut self,
        Neighbour { run, byte }: &Neighbour,
        at: Position<'a, 'c>,
    ) -> (Term<'a>, usize) {
        let pixels = byte / self.shape.buffers[at.buffer].pixel_bytes();
        let (at, byte) = (Position { x: at.x - pixels as i128, ..at }, byte - run.skipped);
        let words = self.once(Loaded::Run(run.leader), |this| match run.words * WORD {
            ..=BLOCK => this.short_run(run, at),
            _ => this.long_run(run, at),
        });
        (words[byte / WORD], byte % WORD)
    }

    /// The pixels that a run touches, and the lanes for which those are not all within the row.
    fn reach(&self, run: &Run, at: Position<'a, 'c>) -> (usize, Term<'a>) {
        let pixel = self.shape.buffers[at.buffer].pixel_bytes();
        let pixels = (run.skipped + run.words * WORD).div_ceil(pixel);
        let starts = (self.field(at.buffer, Field::Width, I32) - (pixels as i128 - 1)).max(0);
        (pixels, at.x.cast(U32).ge(starts.cast(U32)))
    }

    /// The words of a run of one block, whose first pixel is `at`.
    fn short_run(&self, run: &Run, at: Position<'a, 'c>) -> Vec<Term<'a>> {
        let (ir, (pixels, outside)) = (self.ir, self.reach(run, at));
        let inside = |column| {
            let (base, distances) =
                self.locate(at, self.byte_in_row(at.buffer, column, run.skipped));
            if run.words == 1 {
                return vec![self.gather(base, distances, U32, 1, false)];
            }
            let distances = self.reloaded(distances, |_| {});
            self.transposed(run.words, |lane| ir.offset(base, distances[lane].cast(I64)))
        };
        if pixels == 1 {
            return inside(self.wrapped(at.buffer, at.wrap, at.x, Field::Width));
        }
        ir.rarely(ir.any(outside), || self.gathered(run, at), || inside(at.x))
    }

    /// The words of a run of several blocks.
    fn long_run(&self, run: &Run, at: Position<'a, 'c>) -> Vec<Term<'a>> {
        let (ir, lanes, (pixels, outside)) = (self.ir, self.shape.lanes, self.reach(run, at));
        let (row, distances) = self.locate(at, self.byte_in_row(at.buffer, at.x, run.skipped));
        let bytes = pixels * self.shape.buffers[at.buffer].pixel_bytes();
        let redirect = |starts: PointerValue<'c>, lane: Term<'a>| {
            let column = ir.lane(at.x, lane);
            let copy = || {
                let copy = ir.offset(ir.stack(U8, lanes * bytes), lane * bytes as i128);
                self.copy_wrapped(at, row, column, pixels, copy);
                vec![ir.address(copy) + run.skipped as i128]
            };
            ir.when(self.reach(run, Position { x: column, ..at }).1, || {
                // What a lane beyond the row reads does not matter.
                let width = self.slot(Slots::WIDTH, I32);
                let matters = lane.equals(0) | (self.first_column + lane).lt(width);
                let start = ir.choose(matters, copy, || vec![ir.load(starts, I64, None, 8)]);
                ir.store(ir.offset(starts, lane * 8), start[0], 8);
            });
        };
        let starts = self.reloaded(ir.address(row) + distances.cast(I64), |starts| {
            let all = || {
                ir.count(ir.int(I32, 0), ir.int(I32, lanes), 1, |lane| redirect(starts, lane));
                Vec::new()
            };
            ir.rarely(ir.any(outside), all, Vec::new);
        });
        let words = run.words.min(ir.register_bytes / WORD);
        let part = |first: usize| {
            let start = ir.int(I64, first * WORD);
            self.transposed(words, |lane| ir.offset(ir.pointer(starts[lane]), start))
        };
        (0..run.words).step_by(words).flat_map(part).collect()
    }

    /// The lanes of `vector`, by way of memory that `change` may write. That is the cheapest way out.
    fn reloaded(&self, vector: Term<'a>, change: impl FnOnce(PointerValue<'c>)) -> Vec<Term<'a>> {
        let (ir, ty, lanes) = (self.ir, vector.ty(), self.shape.lanes);
        let memory = ir.stack(ty, lanes);
        ir.store(memory, vector, ty.bytes());
        change(memory);
        let place = |lane: usize| ir.offset(memory, ir.int(I64, lane * ty.bytes()));
        (0..lanes).map(|lane| ir.load(place(lane), ty, None, ty.bytes())).collect()
    }

    /// One vector for each of the `words` at each lane's `address`. They fit a register.
    fn transposed(
        &self,
        words: usize,
        address: impl Fn(usize) -> PointerValue<'c>,
    ) -> Vec<Term<'a>> {
        let (ir, lanes, block) = (self.ir, self.shape.lanes, BLOCK / WORD);
        // Parts the even pieces from the odd ones, within spans, until each vector has one kind.
        let unzip = |mut vectors: Vec<Term<'a>>, piece: usize, span: usize| {
            let alternate = |pair: &[Term<'a>], parity: usize| {
                let pick = |lane: usize| {
                    let from = (lane % span / piece * 2 + parity) * piece + lane % piece;
                    lane / span * span + from / span * lanes + from % span
                };
                ir.shuffle(pair[0], pair[1], (0..lanes).map(pick))
            };
            for _ in 0..vectors.len().ilog2() {
                let half = |parity| vectors.chunks(2).map(move |pair| alternate(pair, parity));
                vectors = half(0).chain(half(1)).collect();
            }
            vectors
        };
        // First each block is filled from the lanes that it will hold, and then the words part.
        if words < block {
            let loaded = |half: usize| {
                let owners = (0..lanes).filter(|lane| lane % block / 2 == half);
                let pairs: Vec<_> =
                    owners.map(|lane| ir.load(address(lane), F64, None, 1)).collect();
                ir.reinterpret(ir.vector(&pairs), U32)
            };
            return unzip(vec![loaded(0), loaded(1)], 1, block);
        }
        let blocks = |first: usize| {
            let load = |lane| ir.load(address(lane), U32, Some(words), 1);
            let loaded: Vec<_> = (first..lanes).step_by(block).map(load).collect();
            let vectors = loaded.chunks(lanes / words).map(|some| ir.concatenate(some.to_vec()));
            unzip(vectors.collect(), block, lanes)
        };
        let blocks: Vec<_> = (0..block).map(blocks).collect();
        let parted = |number: usize| unzip(blocks.iter().map(|of| of[number]).collect(), 1, block);
        (0..words / block).flat_map(parted).collect()
    }

    /// The same words, with only the wanted samples in them, for any position.
    fn gathered(&self, run: &Run, at: Position<'a, 'c>) -> Vec<Term<'a>> {
        let (ir, buffer) = (self.ir, &self.shape.buffers[at.buffer]);
        let mut words = vec![ir.spread(ir.int(U32, 0), Some(self.shape.lanes)); run.words];
        let mut gathers = HashMap::new();
        for &byte in &run.samples {
            let place @ (pixel, word) = gathered_word(byte, buffer.pixel_bytes());
            let gathered = *gathers.entry(place).or_insert_with(|| {
                self.scattered(Position { x: at.x + pixel as i128, ..at }, word * WORD, U32)
            });
            let shift = |byte: usize| (byte % WORD * 8) as i128;
            let sample = (gathered >> shift(byte % buffer.pixel_bytes()))
                & buffer.sample.unsigned().int_range().1;
            let word = &mut words[(byte - run.skipped) / WORD];
            *word = *word | (sample << shift(byte));
        }
        words
    }
}

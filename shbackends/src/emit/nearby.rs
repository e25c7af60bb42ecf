//! Scattered fetches whose lanes are likely to fall close together in one row, as a resize's do.
//!
//! Where they do, four plain loads and two permutations take the place of each gather.

use shcore::Scalar::{I32, I64, U32};
use shcore::plan::{Access, Home, Level};
use shcore::ssa::{Node, Value};
use shcore::term::Term;
use slotmap::SecondaryMap;

use super::fetch::Position;
use super::{Emitter, REGISTER, Shape, WORD};
use crate::slots::Field;

/// The pixels that are loaded for each register of results.
const WINDOW: usize = 4 * REGISTER;

/// The fetches of one-word pixels from one row, at columns that do not depend on a picture.
pub fn find(shape: &Shape<'_>) -> SecondaryMap<Value, ()> {
    let (function, levels) = (shape.pass.function(), shape.pass.levels());
    let (mut erratic, mut found) = (SecondaryMap::new(), SecondaryMap::new());
    for (value, instruction) in function.iter().filter(|each| levels[each.0] == Level::Pixel) {
        let mut is_erratic = instruction.args.iter().any(|&arg| erratic.contains_key(arg));
        match (instruction.node, &instruction.args[..]) {
            (Node::Fetch(channel, _), &[_, y]) => {
                if matches!(shape.accesses.fetches[value], Access::Scattered(_))
                    && !is_erratic
                    && levels[y] < Level::Pixel
                    && shape.buffers[channel.buffer].pixel_bytes() == WORD
                    && shape.lanes.is_multiple_of(REGISTER)
                {
                    found.insert(value, ());
                }
                is_erratic |= levels[y] >= Level::Row;
            }
            (node, _) => is_erratic |= node == Node::Carry,
        }
        erratic.extend(is_erratic.then_some((value, ())));
    }
    found
}

impl<'a, 'c> Emitter<'a, 'c> {
    /// The pixel `at` each lane's position, as a `u32`.
    pub(super) fn nearby(&self, at: Position<'a, 'c>) -> Term<'a> {
        let (ir, row) = (self.ir, self.row_at(at));
        // The planes of a stage share all the work on positions if they name one width.
        let buffers = self.shape.buffers;
        let is_alike = |&other: &usize| {
            [other, at.buffer].iter().all(|&each| buffers[each].home == Home::Scratch)
                && buffers[other].size == buffers[at.buffer].size
        };
        let sized = self.shape.pass.read().into_iter().find(is_alike).unwrap_or(at.buffer);
        let columns = self.wrapped(sized, at.wrap, at.x, Field::Width);
        let last_start = self.field(sized, Field::Width, I32) - WINDOW as i128;
        let window = |lane: usize| {
            let first = ir.lane(columns, ir.int(I32, lane));
            let start = (first & -(REGISTER as i128)).min(last_start);
            (start, (ir.shuffle(columns, columns, lane..lane + REGISTER) - start).cast(U32))
        };
        let windows: Vec<_> = (0..self.shape.lanes).step_by(REGISTER).map(window).collect();
        let bits = windows[1..].iter().fold(windows[0].1, |bits, window| bits | window.1);
        let misses = ir.any(bits.ge(WINDOW as i128)) | last_start.lt(0);
        let permuted = |&(start, indices): &(Term<'a>, Term<'a>)| {
            self.permute(ir.offset(row, start.cast(I64) * WORD as i128), WINDOW * WORD, indices)
        };
        ir.choose(
            misses,
            || vec![self.gather(row, self.byte_in_row(at.buffer, columns, 0), U32, 1, false)],
            || vec![ir.concatenate(windows.iter().map(permuted).collect())],
        )[0]
    }
}

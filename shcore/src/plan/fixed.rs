//! Finds the stages whose width or height is the same in every run, and puts that to use.

use std::collections::HashMap;

use super::draft::Drafts;
use super::{Area, Home};
use crate::bind::Root;
use crate::graph::Axis;
use crate::limits::MAX_SIDE;
use crate::scalar::{Constant, Scalar};
use crate::simplify::{Liberties, Report, simplify};
use crate::ssa::{Function, Node, Writer};
use crate::term::Term;

#[derive(Default)]
pub(super) struct FixedSides(HashMap<(Root, Axis), usize>);

impl FixedSides {
    /// Learns what it can of `root` from the code that stores its width and height.
    pub fn learn(&mut self, root: Root, sides: &Function) {
        let sides = self.substitute(sides, Root::Output);
        let function = simplify(&sides, Liberties::default(), &mut Report::default()).function;
        for (_, instruction) in function.iter() {
            if let Node::Store(channel) = instruction.node
                && let Some(side) = function.as_constant(instruction.args[0])
                && (1..=MAX_SIDE as i128).contains(&side.as_int())
            {
                self.0.insert((root, Axis::BOTH[channel.index]), side.as_int() as usize);
            }
        }
    }

    /// `function`, which covers `own`, with the known sizes and coordinates as constants.
    pub fn substitute(&self, function: &Function, own: Root) -> Function {
        Writer::rewrite(function, |writer, value, _| {
            let known = match function[value].node {
                Node::Size(root, axis) => *self.0.get(&(root, axis))?,
                Node::Coord(axis) if self.0.get(&(own, axis)) == Some(&1) => 0,
                _ => return None,
            };
            Some(Term::from_constant(writer, Constant::int(Scalar::I32, known as i128)))
        })
    }

    /// Turns the stages that are one row of a known width into tables.
    pub fn make_tables(&self, drafts: &mut Drafts) {
        let scratch = drafts.buffers.iter_mut().filter(|buffer| buffer.home == Home::Scratch);
        let passes = drafts.passes.iter_mut().map(|pass| &mut pass.size);
        for area in scratch.map(|buffer| &mut buffer.size).chain(passes) {
            if let Area::Whole(root) = *area
                && let [Some(&width), Some(1)] = Axis::BOTH.map(|axis| self.0.get(&(root, axis)))
            {
                *area = Area::Table(width);
            }
        }
    }
}

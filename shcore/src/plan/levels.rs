//! Classifies values by how often they change, so that each is computed no more often than that.

use slotmap::SecondaryMap;

use crate::graph::Axis;
use crate::ssa::{Function, Node, Value};

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Never.
    Constant,
    /// From run to run.
    Run,
    /// From row to row, or with the images' contents.
    Row,
    /// Within a loop, but alike for all pixels of a row that are still in it.
    Iteration,
    /// From pixel to pixel in a row.
    Pixel,
}

/// The [`Level`] of each instruction. One without a result is at least `Iteration`.
#[derive(Clone, Debug)]
pub struct Levels(SecondaryMap<Value, Level>);

impl Levels {
    /// Classifies the values of `function`.
    pub fn new(function: &Function) -> Self {
        let mut users: SecondaryMap<Value, Vec<Value>> =
            function.order().iter().map(|&value| (value, Vec::new())).collect();
        let mut repeat = None;
        for (value, instruction) in function.iter() {
            instruction.args.iter().for_each(|&arg| users[arg].push(value));
            match instruction.node {
                Node::Next => users[value].push(instruction.args[0]),
                Node::Repeat { .. } => repeat = Some(value),
                // Pixels that leave a loop at different times leave with different values.
                Node::Exit => repeat.into_iter().for_each(|repeat| users[repeat].push(value)),
                _ => {}
            }
        }

        let mut levels: SecondaryMap<Value, Level> =
            function.iter().map(|(value, each)| (value, least_level(each.node))).collect();
        let mut work: Vec<Value> = function.order().iter().rev().copied().collect();
        while let Some(value) = work.pop() {
            for &user in &users[value] {
                if levels[user] < levels[value] {
                    levels[user] = levels[value];
                    work.push(user);
                }
            }
        }
        Self(levels)
    }
}

fn least_level(node: Node) -> Level {
    match node {
        Node::Const(_) => Level::Constant,
        Node::Uniform { .. } | Node::Size(..) | Node::Op(_) | Node::Table(_) | Node::Phi => {
            Level::Run
        }
        Node::Coord(Axis::Y) | Node::Fetch(..) => Level::Row,
        Node::Coord(Axis::X) => Level::Pixel,
        _ => Level::Iteration,
    }
}

impl std::ops::Index<Value> for Levels {
    type Output = Level;

    fn index(&self, value: Value) -> &Level {
        &self.0[value]
    }
}

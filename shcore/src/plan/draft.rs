//! A pipeline whose passes are still being rewritten.

use std::collections::HashSet;
use std::fmt;

use super::{Area, Buffer, Home};
use crate::error::Result;
use crate::limits;
use crate::simplify::remove_dead_code;
use crate::ssa::{Function, Node, Value};

pub(super) struct Draft {
    pub function: Function,
    pub size: Area,
}

pub(super) struct Drafts {
    pub buffers: Vec<Buffer>,
    pub passes: Vec<Draft>,
}

impl Draft {
    /// Its fetches, each with the buffer that it reads.
    pub fn fetches(&self) -> impl Iterator<Item = (Value, usize)> {
        self.function.iter().filter_map(|(value, each)| {
            if let Node::Fetch(channel, _) = each.node {
                Some((value, channel.buffer))
            } else {
                None
            }
        })
    }

    pub fn cost(&self) -> usize {
        self.function.iter().map(|(_, each)| each.node.cost()).sum()
    }
}

impl Drafts {
    pub fn rewrite(&mut self, mut change: impl FnMut(&Function) -> Function) {
        self.passes.iter_mut().for_each(|pass| pass.function = change(&pass.function));
    }

    /// [`rewrite`](Self::rewrite) for a change that adds code. It stops as soon as there is too much.
    pub fn grow(&mut self, mut change: impl FnMut(&Function) -> Function) -> Result<()> {
        let mut total = 0;
        self.passes.iter_mut().try_for_each(|pass| {
            pass.function = change(&pass.function);
            total += pass.cost();
            limits::INSTRUCTIONS.check(total)
        })
    }

    /// Removes the stores to scratch that nothing reads, and the passes that then do nothing.
    pub fn remove_dead_results(&mut self) {
        let mut needed: Vec<bool> =
            self.buffers.iter().map(|buffer| buffer.home != Home::Scratch).collect();
        for pass in self.passes.iter_mut().rev() {
            let is_dead = |node: Node| matches!(node, Node::Store(channel) | Node::Count(channel) if !needed[channel.buffer]);
            let dead: HashSet<Value> = pass
                .function
                .iter()
                .filter(|(_, each)| is_dead(each.node))
                .map(|(value, _)| value)
                .collect();
            if !dead.is_empty() {
                pass.function.retain(|value| !dead.contains(&value));
                pass.function = remove_dead_code(std::mem::take(&mut pass.function));
            }
            pass.fetches().for_each(|(_, buffer)| needed[buffer] = true);
        }
        self.passes.retain(|pass| !pass.function.order().is_empty());
    }
}

impl fmt::Display for Drafts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passes
            .iter()
            .enumerate()
            .try_for_each(|(index, pass)| write!(f, "pass {index}\n{}", pass.function))
    }
}

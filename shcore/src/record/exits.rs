//! Records `break`, `continue` and `return`.
//!
//! An exit that every pixel takes needs no record: the rest is simply not built. Any other sets
//! its label's flag and is then *pending*, until a guard opens for the pixels that did not take it.

use super::{Handle, Recorder, Run};
use crate::graph::{Action, Operand, Statement};
use crate::op::Op;
use crate::scalar::{Constant, Scalar};

/// A position in the stack of open labels.
pub(crate) type LabelId = usize;

#[derive(Default)]
pub(super) struct Exits {
    labels: Vec<Label>,
    /// The labels whose flags may have been set since the innermost guard or loop opened.
    pub pending: Vec<LabelId>,
    /// Whether every pixel that came here has taken an exit.
    pub dead: bool,
}

/// The end of a block, loop, iteration or function.
struct Label {
    /// The position of its first statement in the body.
    start: usize,
    /// The number of regions around it.
    depth: usize,
    reached: bool,
    /// Set by the pixels that have left, if only some may have.
    flag: Option<Operand>,
    /// The value that they left with.
    value: Vec<Operand>,
}

impl Exits {
    pub fn add_pending(&mut self, labels: impl IntoIterator<Item = LabelId>) {
        self.pending.extend(labels);
        self.pending.sort_unstable();
        self.pending.dedup();
    }
}

impl Recorder {
    pub fn open_label(&mut self) -> LabelId {
        let (start, depth) = (self.stage.body.len(), self.depth());
        let labels = &mut self.stage.exits.labels;
        labels.push(Label { start, depth, reached: false, flag: None, value: Vec::new() });
        labels.len() - 1
    }

    /// Whether some pixels may have taken an exit, so that what comes next needs a guard.
    pub fn has_pending_exit(&self) -> bool {
        !self.stage.exits.pending.is_empty()
    }

    /// Whether only some of the pixels that entered `label` are here.
    pub fn is_per_pixel(&self, label: LabelId) -> bool {
        let depth = self.stage.exits.labels.get(label).map(|label| label.depth);
        depth != Some(self.depth()) || self.has_pending_exit()
    }

    /// Leaves for the end of `label`. `value` matters only if the exit is per pixel.
    pub fn exit(&mut self, label: LabelId, value: &[Run<'_>]) {
        if self.is_per_pixel(label) {
            let fresh = self.graph.local(Scalar::Bool, 1);
            let flag = self.stage.exits.labels[label].flag.get_or_insert(fresh).clone();
            self.guarded(|recorder| {
                recorder.write(&flag, &[Handle::constant(Constant::bool(true))]);
                recorder.write_label_value(label, value);
            });
            self.stage.exits.add_pending([label]);
        }
        self.stage.exits.labels[label].reached = true;
        self.dead_end();
    }

    /// Notes that no pixel goes on from here.
    pub fn dead_end(&mut self) {
        self.stage.exits.dead = true;
    }

    fn write_label_value(&mut self, label: LabelId, value: &[Run<'_>]) {
        if self.stage.exits.labels[label].value.is_empty() {
            let variables =
                value.iter().map(|(scalar, handles)| self.graph.local(*scalar, handles.len()));
            self.stage.exits.labels[label].value = variables.collect();
        }
        for (dest, (_, handles)) in self.stage.exits.labels[label].value.clone().iter().zip(value) {
            self.write(dest, handles);
        }
    }

    /// Whether only some pixels have left for `label`, so that its value must be merged.
    pub fn is_flagged(&self, label: LabelId) -> bool {
        self.stage.exits.labels.get(label).is_some_and(|label| label.flag.is_some())
    }

    /// Ends `label`, which the remaining pixels reach with `last`. Returns the merged value, if any.
    pub fn close_label(&mut self, id: LabelId, last: Option<&[Run<'_>]>) -> Vec<Operand> {
        if let Some(last) = last.filter(|last| self.is_flagged(id) && !last.is_empty()) {
            self.guarded(|recorder| recorder.write_label_value(id, last));
        }
        let exits = &mut self.stage.exits;
        let Some(label) = exits.labels.drain(id.min(exits.labels.len())..).next() else {
            return Vec::new();
        };
        exits.pending.retain(|&pending| pending < id);
        exits.dead &= !label.reached;
        if let Some(flag) = label.flag {
            let clear = Statement::copy(flag, self.graph.constant(vec![Constant::bool(false)]));
            self.stage.body.insert(label.start, clear);
        }
        label.value
    }

    /// True for the pixels that took no pending exit. `None` if none is pending.
    pub(super) fn no_exit_taken(&mut self) -> Option<Operand> {
        let Exits { labels, pending, .. } = &self.stage.exits;
        let mut flags: Vec<Operand> =
            pending.iter().filter_map(|&label| labels[label].flag.clone()).collect();
        let taken = match flags.len() {
            0 => return None,
            1 => flags.remove(0),
            _ => self.compute(Scalar::Bool, 1, Action::Fold(Op::Or), flags),
        };
        Some(self.compute(Scalar::Bool, 1, Action::Map(Op::Not), vec![taken]))
    }
}

//! How many pixels and rows the code of a pass computes at once.

use std::collections::HashSet;

use shcore::op::Op;
use shcore::plan::{Area, Band, Buffer, Level, Pass, Pipeline};
use shcore::ssa::{Node, Value};

use super::{Cpu, memory};
use crate::emit::{Shape, has_long_runs};

impl Cpu {
    /// The pixels in a vector: enough to fill several registers with the values that do most of the work.
    fn lanes(&self, pass: &Pass, buffers: &[Buffer]) -> usize {
        let function = pass.function();
        let is_position = |node| matches!(node, Node::Coord(_) | Node::Op(Op::Cast(_)));
        let positions: HashSet<Value> = function
            .iter()
            .filter(|(_, each)| matches!(each.node, Node::Fetch(..)))
            .flat_map(|(_, each)| each.args.iter().copied())
            .collect();
        let work = function.iter().filter(|&(value, each)| {
            pass.levels()[value] == Level::Pixel
                && each.node.has_result()
                && !is_position(each.node)
                && !positions.contains(&value)
        });
        let widest = work.map(|(_, each)| each.ty.bytes()).max().unwrap_or(1).min(4);
        // A short loop waits on its own results, and a long body runs out of registers.
        let in_flight = match pass.cost() {
            // One row takes longer to compile than to run.
            _ if matches!(pass.size(), Area::Row(_) | Area::Column(_)) => 1,
            _ if has_long_runs(&Shape::new(pass, buffers, memory::MOST_LANES, false)) => 1,
            ..48 if pass.loops() => 4,
            // So does a formula, if there are registers for more of it.
            64..400 if widest == 4 && self.vector_bytes() == 64 && !pass.loops() => 4,
            ..600 if pass.waits_in_loop() => 4,
            ..1500 if widest > 1 => 2,
            _ => 1,
        };
        (in_flight * self.vector_bytes() / widest).min(memory::MOST_LANES)
    }

    /// The shape of a pass, and the height of its bands.
    pub(super) fn shape<'a>(
        &self,
        pipeline: &'a Pipeline,
        index: usize,
        wide_offsets: bool,
    ) -> (Shape<'a>, usize) {
        let (pass, buffers) = (&pipeline.passes[index], &pipeline.buffers);
        let shape = Shape::new(pass, buffers, self.lanes(pass, buffers), wide_offsets);
        let height = Band::best_height(pipeline, index, &shape.accesses);
        let narrowest = pass.written().iter().map(|&buffer| buffers[buffer].sample.bytes()).min();
        // The rows of a band keep the processor busy, and wide ones would run out of registers.
        let lanes = (self.vector_bytes() / narrowest.unwrap_or(1).min(4)).max(shape.lanes / 2);
        if height > 1 && lanes < shape.lanes && pass.cost() > 64 {
            return (Shape::new(pass, buffers, lanes, wide_offsets), height);
        }
        (shape, height)
    }
}

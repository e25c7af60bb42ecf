//! The passes that make up one kernel, and the pixels that each of its threads takes.

use shcore::plan::{Accesses, Buffer, Home, Kept, Pass, Pipeline};

use super::launch::{Division, Launch, THREADS};
use crate::emit::Shape;

/// More would need too many registers.
const MOST_LANES: usize = 16;
/// More would have neighbouring threads meet in the banks of shared memory.
const MOST_TILED_LANES: usize = 8;
/// The instructions that a thread's lanes may take together.
const THREAD_COST: usize = 4096;
/// The samples that a thread may hold in registers at once.
const THREAD_BYTES: usize = 512;
/// A thread that counts takes several rows, since each block ends by adding up its counters.
const COUNTED_ROWS: usize = 8;

/// A stored pass, after the passes that are kept on the chip for it.
pub struct Group<'a> {
    pub members: Vec<(usize, Shape<'a>)>,
    pub division: Division,
}

impl<'a> Group<'a> {
    /// The kernels of `pipeline`, for a GPU whose widest access has `widest` bytes.
    pub fn all(pipeline: &'a Pipeline, widest: usize) -> Vec<Self> {
        let mut groups = vec![Vec::new(); pipeline.passes.len()];
        for (number, pass) in pipeline.passes.iter().enumerate() {
            groups[pass.root().unwrap_or(number)].push((number, pass));
        }
        let used = groups.iter().filter(|members| !members.is_empty());
        used.map(|members| Self::new(members, &pipeline.buffers, widest)).collect()
    }

    fn new(members: &[(usize, &'a Pass)], buffers: &'a [Buffer], widest: usize) -> Self {
        let choices = members.iter().map(|member| lanes(member.1, buffers, widest));
        let wanted = choices.clone().map(|choice| choice.0).max().unwrap_or(1);
        let lanes = choices.map(|choice| choice.1).fold(wanted, usize::min);
        let (lanes, division) = match members[0].1.kept() {
            Kept::Tile(tile) => {
                let each = tile.block.iter().product::<usize>() / THREADS;
                (lanes.min(each).min(MOST_TILED_LANES), Division::ByBlock(tile.block))
            }
            Kept::Warp { .. } => (1, Division::OneWarp),
            _ if members[0].1.counted().is_empty() => (lanes, Division::ByThread([lanes, 1])),
            _ => (lanes, Division::ByThread([lanes, COUNTED_ROWS])),
        };
        let shape = |&(number, pass): &(usize, _)| (number, Shape::new(pass, buffers, lanes, true));
        Self { members: members.iter().map(shape).collect(), division }
    }

    pub fn into_launch(self) -> Launch {
        let passes = self.members.into_iter().map(|(number, shape)| (number, shape.slots));
        Launch { passes: passes.collect(), division: self.division }
    }
}

/// The lanes that make every access of `pass` wide, and the most that it can afford.
fn lanes(pass: &Pass, buffers: &[Buffer], widest: usize) -> (usize, usize) {
    let streams = |lanes| Accesses::new(pass, lanes).streams.into_iter();
    let streamed = streams(MOST_LANES).filter(|stream| !stream.extent.is_empty());
    let images =
        streamed.map(|stream| stream.buffer).filter(|&read| buffers[read].home != Home::Scratch);
    let alignment = |buffer: usize| 1 << buffers[buffer].pixel_bytes().trailing_zeros();
    let narrowest = images.chain(pass.written()).map(alignment).min().unwrap_or(widest);
    let held = |lanes: usize| -> usize {
        let read = streams(lanes)
            .map(|stream| stream.extent.count() * buffers[stream.buffer].pixel_bytes());
        read.chain(pass.written().into_iter().map(|buffer| lanes * buffers[buffer].pixel_bytes()))
            .sum()
    };
    // Lanes that share a loop all wait for the slowest.
    let affordable = |&lanes: &usize| {
        !pass.can_give_up() && lanes * pass.cost() <= THREAD_COST && held(lanes) <= THREAD_BYTES
    };
    ((widest / narrowest).max(1), [MOST_LANES, 8, 4, 2].into_iter().find(affordable).unwrap_or(1))
}

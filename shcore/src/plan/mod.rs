//! Turns a program and the formats bound to it into passes over buffers, ready to emit.

mod access;
mod buffers;
mod legal;
mod levels;
mod setup;

use std::fmt;

use crate::bind::Root;
use crate::error::Result;
use crate::graph::Extent;
use crate::library::Features;
use crate::program::Program;
use crate::scalar::Scalar;
use crate::simplify::simplify;
use crate::ssa::{self, Function, Node, Phase, Places};
use crate::storage::Format;
use crate::transform::Transformer;

pub use access::{Access, Accesses, Stream, Window};
pub use legal::check_legal;
pub use levels::{Level, Levels};
pub use setup::Setup;

/// What a backend asks of the code that it is given.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The longest tuple that it takes.
    pub max_tuple: usize,
    /// The instructions that it has.
    pub features: Features,
}

/// The whole compiler up to the backend. `formats` are those of the inputs, then of the outputs.
pub fn lower(program: &Program, formats: &[Format], target: Target) -> Result<Pipeline> {
    let mut transformer = Transformer::new(program)?;
    transformer.convert_input_output();
    // Lookups make tuples of their own, so they go before the split.
    transformer.convert_texture_lookups();
    let unsplit = buffers::Ports::of(transformer.graph());
    let splits = transformer.split_tuples(target.max_tuple)?;
    let legal = transformer.finish();
    let graph = legal.graph()?;
    check_legal(graph, target.max_tuple)?;

    let places = buffers::Buffers::new(graph, &unsplit, &splits, formats)?;
    let cleared = places.clear_owners().map(|(function, size)| Pass::new(function, size));
    let mut passes = cleared.collect::<Result<Vec<_>>>()?;
    for &stage in graph.order.iter().filter(|&&stage| graph.stages[stage].extent != Extent::Once) {
        let scatters = stage == graph.main() && graph.scatter_targets().next().is_some();
        for phase in scatters.then_some(Phase::Claim).into_iter().chain([Phase::Write]) {
            let function = simplify(&ssa::from_stage(graph, stage, &places, phase)?);
            // Library operations stay whole until here, so that constants fold through them exactly.
            let function = simplify(&ssa::expand(&function, graph.math, target.features));
            passes.push(Pass::new(function, places.root(Extent::Stage(stage))?)?);
        }
    }
    Ok(Pipeline { buffers: places.into_buffers(), passes })
}

/// Passes that run in order.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The buffers that [`ssa::Channel`]s name.
    pub buffers: Vec<Buffer>,
    /// The passes.
    pub passes: Vec<Pass>,
}

/// Rows of interleaved pixels. Each plane of a planar image is a buffer of its own.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// Whose memory it is.
    pub home: Home,
    /// The type of a sample; never `bool`.
    pub sample: Scalar,
    /// The samples in a pixel.
    pub channels: usize,
    /// Its size.
    pub size: Root,
}

impl Buffer {
    /// The size of a pixel.
    pub fn pixel_bytes(&self) -> usize {
        self.sample.bytes() * self.channels
    }
}

/// Whose memory a [`Buffer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Home {
    /// A plane of the image that is bound to an input port.
    Input { port: usize, plane: usize },
    /// A plane of the image that is bound to an output port.
    Output { port: usize, plane: usize },
    /// The runtime's, for a stage's result or a scatter's claims.
    Scratch,
}

/// A verified function that runs for every pixel of one size. Only the planner makes one.
#[derive(Clone, Debug)]
pub struct Pass {
    function: Function,
    size: Root,
    levels: Levels,
    setup: Setup,
}

impl Pass {
    fn new(function: Function, size: Root) -> Result<Self> {
        function.verify()?;
        let levels = Levels::new(&function);
        Ok(Self { setup: Setup::new(&function, &levels), function, size, levels })
    }

    /// The code for one pixel.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The size that it covers.
    pub fn size(&self) -> Root {
        self.size
    }

    /// How often each value changes.
    pub fn levels(&self) -> &Levels {
        &self.levels
    }

    /// The values that the host computes once for each run.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The buffers that it writes, in order. It writes every channel of each.
    pub fn written(&self) -> Vec<usize> {
        self.buffers(
            |node| if let Node::Store(channel) = node { Some(channel.buffer) } else { None },
        )
    }

    /// The buffers in which it writes chosen places, in order.
    pub fn scattered(&self) -> Vec<usize> {
        self.buffers(|node| match node {
            Node::Scatter(channel) | Node::Claim(channel) => Some(channel.buffer),
            _ => None,
        })
    }

    /// The buffers that it reads, in order.
    pub fn read(&self) -> Vec<usize> {
        self.buffers(
            |node| if let Node::Fetch(channel, _) = node { Some(channel.buffer) } else { None },
        )
    }

    fn buffers(&self, buffer: impl Fn(Node) -> Option<usize>) -> Vec<usize> {
        let mut buffers: Vec<usize> =
            self.function.iter().filter_map(|(_, each)| buffer(each.node)).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    /// Whether it has a loop.
    pub fn loops(&self) -> bool {
        self.function.iter().any(|(_, each)| each.node == Node::Loop)
    }

    /// A rough count of the instructions that each pixel takes, with each loop run once.
    pub fn cost(&self) -> usize {
        self.function
            .iter()
            .filter(|&(value, _)| self.levels[value] > Level::Row)
            .map(|(_, each)| each.node.cost())
            .sum()
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Buffer { home, sample, channels, .. }) in self.buffers.iter().enumerate() {
            match home {
                Home::Input { port, plane } => {
                    writeln!(f, "b{index}: {channels} x {sample}, input {port} plane {plane}")
                }
                Home::Output { port, plane } => {
                    writeln!(f, "b{index}: {channels} x {sample}, output {port} plane {plane}")
                }
                Home::Scratch => writeln!(f, "b{index}: {channels} x {sample}, scratch"),
            }?;
        }
        self.passes
            .iter()
            .enumerate()
            .try_for_each(|(index, pass)| write!(f, "pass {index}\n{}", pass.function))
    }
}

//! The values that depend only on uniforms and sizes. The host computes them once for each run.

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::{Level, Levels};
use crate::bind::Bindings;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Value};

/// How to compute a pass's parameters.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Instructions whose operands are positions in this list.
    steps: Vec<(Node, Scalar, SmallVec<[usize; 3]>)>,
    /// The values that the kernel reads, each with its step.
    parameters: Vec<(Value, usize)>,
    tables: Function,
}

impl Setup {
    pub(super) fn new(function: &Function, levels: &Levels) -> Self {
        let mut this =
            Self { steps: Vec::new(), parameters: Vec::new(), tables: function.successor() };
        let (mut positions, mut passed) = (SecondaryMap::new(), SecondaryMap::new());
        for (value, instruction) in function.iter() {
            if levels[value] == Level::Run {
                let mut position = |&arg: &Value| {
                    positions.get(arg).copied().unwrap_or_else(|| {
                        this.steps.push((function[arg].node, function[arg].ty, SmallVec::new()));
                        this.steps.len() - 1
                    })
                };
                let args = instruction.args.iter().map(&mut position).collect();
                positions.insert(value, this.steps.len());
                this.steps.push((instruction.node, instruction.ty, args));
                continue;
            }
            for &arg in &instruction.args {
                if levels[arg] == Level::Run && passed.insert(arg, ()).is_none() {
                    this.parameters.push((arg, positions[arg]));
                }
            }
        }
        this
    }

    /// The values that the kernel is given, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Value> {
        self.parameters.iter().map(|parameter| parameter.0)
    }

    /// Appends the bits of each parameter to `slots`.
    pub fn compute(&self, bindings: &Bindings<'_>, slots: &mut Vec<u64>) {
        let mut results: Vec<Constant> = Vec::with_capacity(self.steps.len());
        for (node, ty, args) in &self.steps {
            let args: SmallVec<[Constant; 3]> = args.iter().map(|&arg| results[arg]).collect();
            results.push(match *node {
                Node::Uniform { port, component } => bindings.uniforms()[port][component],
                Node::Size(root, axis) => {
                    Constant::int(*ty, bindings.sizes().of(root)[axis as usize] as i128)
                }
                node => self
                    .tables
                    .fold(node, *ty, &args)
                    .expect("nothing else is the same for a whole run"),
            });
        }
        slots.extend(self.parameters.iter().map(|&(_, step)| results[step].bits()));
    }
}

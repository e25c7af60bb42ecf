//! Checks the invariants of a function:
//!
//! - Every operand is an earlier instruction that has a result and is visible there.
//! - Operand and result types are those that the node takes.
//! - Regions nest as the module's documentation shows, and each `Carry` has one `Next`.
//! - A `Store` stands outside all regions.

use slotmap::SecondaryMap;

use super::{Function, Instruction, Node, Value};
use crate::error::{Error, Result};
use crate::scalar::Scalar::{Bool, I32, U64};

struct Region {
    /// The `If`, `Else` or `Loop`.
    opener: Node,
    id: usize,
    /// The condition, and for an `Else` the id of the first arm.
    branch: Option<(Value, usize)>,
    carries: Vec<Value>,
}

impl Function {
    /// Checks that the function is well formed.
    pub fn verify(&self) -> Result<()> {
        let mut verifier = Verifier {
            function: self,
            homes: SecondaryMap::new(),
            is_open: vec![true],
            open: Vec::new(),
            ended: None,
            previous: None,
        };
        for (position, (value, instruction)) in self.iter().enumerate() {
            verifier.check(value, instruction).ok_or_else(|| {
                Error::Invalid(format!(
                    "instruction {position}, {:?}, is out of place or ill-typed",
                    instruction.node
                ))
            })?;
        }
        if verifier.open.is_empty() {
            Ok(())
        } else {
            Err(Error::Invalid("a region is not closed".into()))
        }
    }
}

struct Verifier<'a> {
    function: &'a Function,
    /// The id of the region that each value is in.
    homes: SecondaryMap<Value, usize>,
    is_open: Vec<bool>,
    open: Vec<Region>,
    /// The region that ended last.
    ended: Option<Region>,
    previous: Option<Node>,
}

impl Verifier<'_> {
    fn check(&mut self, value: Value, Instruction { node, ty, args }: &Instruction) -> Option<()> {
        let previous = self.previous.replace(*node);
        for (position, &arg) in args.iter().enumerate() {
            let home = *self.homes.get(arg)?;
            let from_ended = self.ended.as_ref().and_then(|ended| match (node, position) {
                (Node::Phi, 1) => Some(ended.branch?.1),
                (Node::Phi, 2) | (Node::Exit, 0) => Some(ended.id),
                _ => None,
            });
            (self.is_open[home] || from_ended == Some(home)).then_some(())?;
        }

        let types: Vec<_> = args.iter().map(|&arg| self.function[arg].ty).collect();
        let after_nexts =
            previous == Some(Node::Next) && !matches!(node, Node::Next | Node::Repeat { .. });
        let fits = match *node {
            Node::Const(_) | Node::Uniform { .. } | Node::Else | Node::EndIf | Node::Loop => {
                args.is_empty()
            }
            Node::Size(..) | Node::Coord(_) => args.is_empty() && *ty == I32,
            Node::Op(op) => op.result(&types) == Some(*ty),
            Node::Fetch(..) => types == [I32, I32],
            Node::Table(table) => {
                types == [I32] && self.function.tables.get(table)?.first()?.ty() == *ty
            }
            Node::Store(_) => args.len() == 1 && self.open.is_empty(),
            Node::Scatter(_) => matches!(types[..], [I32, I32, _]),
            Node::Count(_) => types == [I32],
            Node::Claim(_) => types == [I32, I32, U64],
            Node::If | Node::Repeat { .. } => types == [Bool],
            Node::Phi => {
                let condition = self.ended.as_ref()?.branch?.0;
                matches!(previous?, Node::EndIf | Node::Phi)
                    && types == [Bool, *ty, *ty]
                    && args[0] == condition
            }
            Node::Exit => matches!(previous?, Node::Repeat { .. } | Node::Exit) && types == [*ty],
            Node::Carry => {
                self.open.last_mut()?.carries.push(value);
                matches!(previous?, Node::Loop | Node::Carry) && types == [*ty]
            }
            Node::Next => {
                let carries = &mut self.open.last_mut()?.carries;
                carries.swap_remove(carries.iter().rposition(|carry| Some(carry) == args.first())?);
                types.len() == 2 && types[0] == types[1]
            }
        };
        (fits && !after_nexts).then_some(())?;
        if node.has_result() {
            self.homes.insert(value, self.open.last().map_or(0, |region| region.id));
        }
        self.bracket(*node, args.first().copied())
    }

    fn bracket(&mut self, node: Node, operand: Option<Value>) -> Option<()> {
        let mut branch = operand.map(|condition| (condition, 0));
        if node.closes() {
            let region = self.open.pop()?;
            let pairs = matches!(
                (region.opener, node),
                (Node::If, Node::Else)
                    | (Node::Else, Node::EndIf)
                    | (Node::Loop, Node::Repeat { .. })
            );
            (pairs && region.carries.is_empty()).then_some(())?;
            self.is_open[region.id] = false;
            branch = region.branch.map(|(condition, _)| (condition, region.id));
            self.ended = Some(region);
        }
        if node.opens() {
            self.open.push(Region {
                opener: node,
                id: self.is_open.len(),
                branch,
                carries: Vec::new(),
            });
            self.is_open.push(true);
        }
        Some(())
    }
}

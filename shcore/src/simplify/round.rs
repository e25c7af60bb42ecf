//! One round: copies a function's control flow, and hands its pure instructions to the rewriter.

use std::collections::{HashMap, HashSet};

use slotmap::SecondaryMap;

use super::loops::{self, Loops};
use super::rewriter::Rewriter;
use super::{Fact, Liberties, Report, Simplified};
use crate::op::Op;
use crate::scalar::Scalar;
use crate::ssa::{Args, Function, Instruction, Node, Value};

/// A branch that costs no more than this is cheaper to run than to test.
const FLATTEN_COST: usize = 24;

/// What is being done with an open construct.
enum Treatment {
    Branch(Value),
    /// Both arms run, and selects choose.
    Flattened(Value),
    /// Only this arm is copied.
    Decided(bool),
    /// With the carries that are kept, as `(old, new)`.
    Loop(Vec<(Value, Value)>),
    /// With the number of iterations after this one.
    Unrolled(usize),
}

struct Round<'a> {
    old: &'a Function,
    new: Rewriter<'a>,
    renamed: SecondaryMap<Value, Value>,
    partners: Vec<usize>,
    /// The cost of everything up to each position.
    costs: Vec<usize>,
    loops: Loops,
    open: Vec<Treatment>,
}

pub(super) fn run(old: &Function, liberties: Liberties, report: &mut Report) -> Simplified {
    // A loop or an effect must never run for pixels that skip it.
    let cost = |node: Node| {
        if node == Node::Loop || node.has_effect() { FLATTEN_COST + 1 } else { node.cost() }
    };
    let add_cost = |total: &mut usize, (_, each): (_, &Instruction)| {
        *total += cost(each.node);
        Some(*total)
    };
    let costs = old.iter().scan(0, add_cost).collect();
    let partners = old.partners();
    let loops = Loops::new(old, &partners);
    let mut round = Round {
        old,
        new: Rewriter::new(old, liberties, report),
        renamed: SecondaryMap::new(),
        partners,
        costs,
        loops,
        open: Vec::new(),
    };
    let mut position = 0;
    while position < old.order().len() {
        position = round.copy(position) + 1;
    }
    round.new.finish()
}

impl Round<'_> {
    /// Copies the instruction at `position`, and returns the position to go on after.
    fn copy(&mut self, position: usize) -> usize {
        let value = self.old.order()[position];
        let instruction = &self.old[value];
        match instruction.node {
            Node::If => return self.start_branch(position, self.renamed[instruction.args[0]]),
            Node::Else => return self.switch_arm(position),
            Node::EndIf => self.end_branch(position),
            Node::Loop => self.start_loop(position),
            Node::Repeat { .. } => return self.end_loop(position),
            Node::Phi | Node::Carry | Node::Next | Node::Exit => {}
            node => {
                let args: Args = instruction.args.iter().map(|&arg| self.renamed[arg]).collect();
                let new = if node.is_pure() {
                    self.new.add(node, instruction.ty, &args)
                } else {
                    self.mark(node, &args)
                };
                self.renamed.insert(value, new);
            }
        }
        position
    }

    fn mark(&mut self, node: Node, args: &[Value]) -> Value {
        self.new.push(node, Scalar::Bool, args, Fact::any(Scalar::Bool))
    }

    fn start_branch(&mut self, position: usize, condition: Value) -> usize {
        let middle = self.partners[position];
        if let Some(taken) = self.new.truth(condition) {
            self.open.push(Treatment::Decided(taken));
            return if taken { position } else { middle };
        }
        if self.costs[self.partners[middle]] - self.costs[position] <= FLATTEN_COST {
            self.open.push(Treatment::Flattened(condition));
        } else {
            self.open.push(Treatment::Branch(condition));
            self.mark(Node::If, &[condition]);
            self.new.open_scope();
            self.new.assume(condition, true);
        }
        position
    }

    fn switch_arm(&mut self, position: usize) -> usize {
        match self.open.last() {
            Some(Treatment::Decided(_)) => return self.partners[position] - 1,
            Some(&Treatment::Branch(condition)) => {
                self.new.close_scope();
                self.mark(Node::Else, &[]);
                self.new.open_scope();
                self.new.assume(condition, false);
            }
            _ => {}
        }
        position
    }

    fn end_branch(&mut self, position: usize) {
        let (old, phis) = (self.old, self.old.following(position, Node::Phi));
        let condition = match self.open.pop() {
            Some(Treatment::Decided(taken)) => {
                return phis.iter().for_each(|&phi| {
                    _ = self
                        .renamed
                        .insert(phi, self.renamed[old[phi].args[if taken { 1 } else { 2 }]])
                });
            }
            Some(Treatment::Flattened(condition)) => condition,
            Some(Treatment::Branch(condition)) => {
                self.new.close_scope();
                self.mark(Node::EndIf, &[]);
                condition
            }
            _ => unreachable!("verified"),
        };
        // A choice between values from outside the arms is a select, which must come after the phis.
        let choices = phis.iter().map(|&phi| {
            (phi, [condition, self.renamed[old[phi].args[1]], self.renamed[old[phi].args[2]]])
        });
        let (selects, kept): (Vec<_>, Vec<_>) =
            choices.partition(|(_, args)| args.iter().all(|&arg| self.new.is_visible(arg)));
        for (phi, args) in kept {
            let fact = self.new.fact(args[1]).union(self.new.fact(args[2]));
            self.renamed.insert(phi, self.new.push(Node::Phi, old[phi].ty, &args, fact));
        }
        for (phi, args) in selects {
            self.renamed.insert(phi, self.new.add(Node::Op(Op::Select), old[phi].ty, &args));
        }
    }

    fn start_loop(&mut self, position: usize) {
        let (old, carries) = (self.old, self.old.following(position, Node::Carry));
        self.renamed.extend(
            carries
                .iter()
                .map(|&carry| (carry, self.renamed[old[carry].args[0]]))
                .collect::<Vec<_>>(),
        );
        if let Some(trips) = self.loops.unrolled_trips(position) {
            return self.open.push(Treatment::Unrolled(trips - 1));
        }
        self.mark(Node::Loop, &[]);
        self.new.open_scope();
        let mut kept = Vec::new();
        for &carry in carries.iter().filter(|&&carry| self.loops.next(carry) != carry) {
            let outer_fact = |value: Value| {
                old.as_constant(value).map(Fact::of).or_else(|| {
                    self.loops
                        .is_before(value, position)
                        .then(|| self.new.fact(self.renamed[value]))
                })
            };
            let (initial, repeat) = (self.renamed[carry], old.order()[self.partners[position]]);
            let fact = loops::induction_fact(
                old,
                carry,
                self.loops.next(carry),
                old[repeat].args[0],
                self.new.fact(initial),
                outer_fact,
            );
            kept.push((
                carry,
                self.new.push(
                    Node::Carry,
                    old[carry].ty,
                    &[initial],
                    fact.unwrap_or(Fact::any(old[carry].ty)),
                ),
            ));
        }
        self.renamed.extend(kept.iter().copied());
        self.open.push(Treatment::Loop(kept));
    }

    fn end_loop(&mut self, position: usize) -> usize {
        let (old, start) = (self.old, self.partners[position]);
        let (repeat, exits) = (&old[old.order()[position]], old.following(position, Node::Exit));
        let mut lasts: Vec<Value> =
            exits.iter().map(|&exit| self.renamed[old[exit].args[0]]).collect();
        match self.open.pop() {
            Some(Treatment::Unrolled(left)) if left > 0 => {
                let carries = old.following(start, Node::Carry).iter();
                self.renamed.extend(
                    carries
                        .map(|&carry| (carry, self.renamed[self.loops.next(carry)]))
                        .collect::<Vec<_>>(),
                );
                self.open.push(Treatment::Unrolled(left - 1));
                return start;
            }
            Some(Treatment::Loop(carries)) => {
                let condition = self.renamed[repeat.args[0]];
                // The next values matter only if the loop goes on, and the last only if it does not.
                let nexts = carries.iter().map(|carry| self.renamed[self.loops.next(carry.0)]);
                let nexts = self.decided(nexts.collect(), condition, true);
                lasts = self.decided(lasts, condition, false);
                for (carry, next) in carries.iter().zip(nexts) {
                    self.mark(Node::Next, &[carry.1, next]);
                }
                self.new.close_scope();
                self.mark(repeat.node, &[condition]);
            }
            _ => {}
        }
        self.leave_loop(exits, &lasts);
        position
    }

    /// Renames `exits`, whose values in the last iteration are `lasts`.
    fn leave_loop(&mut self, exits: &[Value], lasts: &[Value]) {
        // An operation on what leaves the loop anyway is done once, after it.
        let leaving: HashSet<Value> = lasts.iter().copied().collect();
        let can_wait = |last: &Value| {
            let Instruction { node, args, .. } = &self.new.function[*last];
            matches!(node, Node::Op(_))
                && !self.new.is_visible(*last)
                && args.iter().all(|arg| self.new.is_visible(*arg) || leaving.contains(arg))
        };
        let waiting: HashSet<Value> = lasts.iter().copied().filter(can_wait).collect();
        let mut in_order = lasts.to_vec();
        in_order.sort_by_key(|last| (waiting.contains(last), self.new.rank(*last)));
        in_order.dedup();
        let mut outside: HashMap<Value, Value> = HashMap::new();
        for last in in_order {
            let Instruction { node, ty, args } = self.new.function[last].clone();
            let value = if self.new.is_visible(last) {
                last
            } else if waiting.contains(&last) {
                let args: Args = args.iter().map(|arg| *outside.get(arg).unwrap_or(arg)).collect();
                self.new.add(node, ty, &args)
            } else {
                self.new.push(Node::Exit, ty, &[last], self.new.fact(last))
            };
            outside.insert(last, value);
        }
        self.renamed.extend(exits.iter().zip(lasts).map(|(&exit, last)| (exit, outside[last])));
    }

    /// `values` without the selects that are decided if `condition` is `outcome`.
    fn decided(&mut self, mut values: Vec<Value>, condition: Value, outcome: bool) -> Vec<Value> {
        self.new.open_scope();
        self.new.assume(condition, outcome);
        for value in &mut values {
            while let Instruction { node: Node::Op(Op::Select), args, .. } =
                &self.new.function[*value]
                && let Some(taken) = self.new.truth(args[0]).or_else(|| self.new.compares(args[0]))
            {
                *value = args[if taken { 1 } else { 2 }];
            }
        }
        self.new.close_scope();
        values
    }
}

//! Branches and loops under masks.

use std::collections::{BTreeMap, HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use shcore::Scalar;
use shcore::op::Op;
use shcore::plan::Level;
use shcore::ssa::{Node, Value};
use shcore::term::Term;

use super::blocks::Phi;
use super::{Emitter, Memory};
use crate::slots::Slots;

pub(super) struct Region<'a, 'c> {
    outer_mask: Option<Term<'a>>,
    kind: Kind<'a, 'c>,
}

enum Kind<'a, 'c> {
    /// One arm of a branch, which `from` skips by going to `end`. It starts at `start` in the order.
    Arm { from: BasicBlock<'c>, end: BasicBlock<'c>, start: usize },
    Loop {
        before: BasicBlock<'c>,
        header: BasicBlock<'c>,
        carries: BTreeMap<Value, Phi<'a, 'c>>,
        /// The lanes that are still in the loop, if they can leave it at different times.
        active: Option<Phi<'a, 'c>>,
        /// The iterations that the limit still allows, this one included.
        fuel: Phi<'a, 'c>,
    },
}

impl<'a, 'c> Emitter<'a, 'c> {
    /// Emits the bracket at `position`, with the instructions that belong to it.
    pub(super) fn control(
        &mut self,
        position: usize,
        partners: &[usize],
        memory: &dyn Memory<'a, 'c>,
    ) {
        let function = self.shape.pass.function();
        let at = |position: usize| &function[function.order()[position]];
        match at(position).node {
            Node::If => self.open_arm(self.values[at(position).args[0]], position),
            Node::Else => {
                let end = partners[position];
                self.close_arm(position, function.following(end, Node::Phi), 1);
                if end > position + 1 {
                    self.open_arm(!self.values[at(partners[end]).args[0]], position);
                }
            }
            Node::EndIf if at(position - 1).node == Node::Else => {}
            Node::EndIf => self.close_arm(position, function.following(position, Node::Phi), 2),
            Node::Loop => self.open_loop(
                function.following(position, Node::Carry),
                function.order()[partners[position]],
            ),
            Node::Repeat { limited } => self.close_loop(position, limited.then_some(memory)),
            _ => {}
        }
    }

    /// Starts a new basic block, since LLVM's time grows with the square of a block's length.
    ///
    /// LLVM would join plain blocks again, so a branch that is never taken stands between them.
    pub(super) fn cut_block(&self) {
        let (ir, width) = (self.ir, self.slot(Slots::WIDTH, Scalar::I32));
        let never = || {
            ir.call("llvm.sideeffect", &[], &[]);
            Vec::new()
        };
        ir.rarely(width.equals(0), never, Vec::new);
    }

    fn enter(&mut self, kind: Kind<'a, 'c>, mask: Option<Term<'a>>) {
        self.regions.push(Region { outer_mask: std::mem::replace(&mut self.mask, mask), kind });
        self.loaded.push(HashMap::new());
    }

    fn leave(&mut self) -> Kind<'a, 'c> {
        let region = self.regions.pop().expect("verified");
        self.loaded.pop();
        self.mask = region.outer_mask;
        region.kind
    }

    fn open_arm(&mut self, condition: Term<'a>, start: usize) {
        let ir = self.ir;
        let (mask, needed) = if ir.lanes(condition).is_some() {
            let mask = self.mask.map_or(condition, |outer| outer & condition);
            (Some(mask), ir.any(mask))
        } else {
            (self.mask, condition)
        };
        let end = ir.new_block("skip");
        let from = ir.fork(needed, ir.new_block("arm"), end);
        self.enter(Kind::Arm { from, end, start }, mask);
    }

    /// Ends the arm before `position`. What `phis` take from it as their `operand` is zero if it was skipped.
    fn close_arm(&mut self, position: usize, phis: &[Value], operand: usize) {
        let Kind::Arm { from, end, start } = self.leave() else { unreachable!("verified") };
        let (ir, pass) = (self.ir, self.shape.pass);
        let taken: HashSet<Value> =
            phis.iter().map(|&phi| pass.function()[phi].args[operand]).collect();
        let last = ir.jump(end);
        for &value in &pass.function().order()[start..position] {
            if taken.contains(&value) && pass.levels()[value] > Level::Row {
                let inside = self.values[value];
                let zero = ir.term(inside.ty(), ir.value(inside).get_type().const_zero());
                self.values[value] = ir.phi(end, inside, last).add(zero, from);
            }
        }
    }

    fn lanes_of(&self, value: Value) -> Option<usize> {
        (self.shape.pass.levels()[value] == Level::Pixel).then_some(self.shape.lanes)
    }

    fn open_loop(&mut self, carries: &[Value], repeat: Value) {
        let (ir, function) = (self.ir, self.shape.pass.function());
        let initial: Vec<Term<'a>> = carries
            .iter()
            .map(|&carry| ir.spread(self.values[function[carry].args[0]], self.lanes_of(carry)))
            .collect();
        let limit = self.slot(Slots::ITERATION_LIMIT, Scalar::U32);
        let header = ir.new_block("loop");
        let before = ir.jump(header);
        let carries: BTreeMap<Value, Phi<'a, 'c>> = carries
            .iter()
            .zip(initial)
            .map(|(&carry, initial)| (carry, ir.phi(header, initial, before)))
            .collect();
        self.values.extend(carries.iter().map(|(&carry, phi)| (carry, phi.term)));
        let active = self.lanes_of(repeat).and(self.mask).map(|mask| ir.phi(header, mask, before));
        let fuel = ir.phi(header, limit, before);
        self.enter(
            Kind::Loop { before, header, carries, active, fuel },
            active.map(|active| active.term).or(self.mask),
        );
    }

    /// Two conditions that make up `condition`: one that all lanes share, and the rest.
    fn conjuncts(&self, condition: Value) -> (Term<'a>, Term<'a>) {
        const MOST_PARTS: usize = 8;
        let (function, truth) = (self.shape.pass.function(), self.ir.int(Scalar::Bool, 1));
        let (mut shared, mut own, mut parts, mut count) = (truth, truth, vec![condition], 1);
        while let Some(part) = parts.pop() {
            if self.lanes_of(part).is_none() {
                shared = shared & self.values[part];
            } else if function[part].node == Node::Op(Op::And) && count < MOST_PARTS {
                parts.extend(&function[part].args);
                count += 1;
            } else {
                own = own & self.values[part];
            }
        }
        (shared, own)
    }

    fn close_loop(&mut self, position: usize, limited: Option<&dyn Memory<'a, 'c>>) {
        let Kind::Loop { before, header, carries, active, fuel } = self.leave() else {
            unreachable!("verified")
        };
        let (ir, function) = (self.ir, self.shape.pass.function());
        let nexts = function.order()[position - carries.len()..position]
            .iter()
            .map(|&next| &function[next].args);
        let mut incoming: Vec<_> = nexts
            .map(|args| {
                (carries[&args[0]], ir.spread(self.values[args[1]], self.lanes_of(args[0])))
            })
            .collect();
        let (together, mut again) = self.conjuncts(function[function.order()[position]].args[0]);
        for &exit in function.following(position, Node::Exit) {
            let mut last = self.values[function[exit].args[0]];
            if let Some(active) = active {
                // A lane keeps the value that it had when it left.
                let kept = ir.phi(
                    header,
                    ir.term(last.ty(), ir.ty(last.ty(), Some(self.shape.lanes)).const_zero()),
                    before,
                );
                last = active.term.select(last, kept.term);
                incoming.push((kept, last));
            }
            self.values.insert(exit, last);
        }
        if let Some(active) = active {
            again = active.term & again;
            incoming.push((active, again));
        }
        incoming.push((fuel, fuel.term - 1));

        let (again, done) = (ir.any(again) & together, ir.new_block("done"));
        let mut latch = ir.current();
        if let Some(memory) = limited {
            let [check, stop] = ["check", "limit"].map(|name| ir.new_block(name));
            ir.fork(again, check, done);
            latch = ir.fork(fuel.term.le(1), stop, header);
            memory.give_up();
        } else {
            ir.fork(again, header, done);
        }
        incoming.into_iter().for_each(|(phi, value)| _ = phi.add(value, latch));
        ir.builder.position_at_end(done);
    }
}

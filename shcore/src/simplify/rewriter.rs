//! Builds a function in which each pure instruction is simplified as it is added.

use std::collections::HashMap;

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::pattern::{Match, Pattern, Rule, TypeName, Wildcard, commutes};
use super::{Fact, Liberties, Report, Simplified, remove_dead_code, rules};
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Args, Function, Instruction, Node, Value};

/// How many rules may fire, each on the result of the last, for one instruction.
const FUEL: usize = 48;

/// How many parts of a condition are learned from.
const ASSUMPTIONS: usize = 16;

struct Known {
    /// What holds wherever the value is computed.
    fact: Fact,
    /// What holds in the current region.
    here: Fact,
    /// The scope that it belongs to.
    scope: usize,
    /// Its age, by which operands that commute are ordered.
    rank: usize,
}

/// What must be forgotten when a region ends.
#[derive(Default)]
struct Scope {
    id: usize,
    shared: Vec<Instruction>,
    learned: Vec<(Value, Fact)>,
}

pub(super) struct Rewriter<'a> {
    pub function: Function,
    known: SecondaryMap<Value, Known>,
    /// The visible pure instructions.
    shared: HashMap<Instruction, Value>,
    scopes: Vec<Scope>,
    is_open: Vec<bool>,
    liberties: Liberties,
    fuel: usize,
    report: &'a mut Report,
}

/// What a rule's wildcards and type names stand for so far.
#[derive(Clone, Copy, Default)]
struct Bound {
    values: [Option<Value>; Wildcard::COUNT],
    types: [Option<Scalar>; 3],
}

impl Bound {
    fn with_type(mut self, name: TypeName, ty: Scalar) -> Option<Self> {
        (*self.types[name as usize].get_or_insert(ty) == ty).then_some(self)
    }
}

impl<'a> Rewriter<'a> {
    pub fn new(old: &Function, liberties: Liberties, report: &'a mut Report) -> Self {
        let (known, shared) = (SecondaryMap::new(), HashMap::new());
        Self {
            function: old.successor(),
            known,
            shared,
            scopes: Vec::new(),
            is_open: vec![true],
            liberties,
            fuel: FUEL,
            report,
        }
    }

    pub fn finish(mut self) -> Simplified {
        self.function.gather_constants();
        let function = remove_dead_code(self.function);
        Simplified {
            facts: function.order().iter().map(|&value| (value, self.known[value].fact)).collect(),
            function,
        }
    }

    pub fn fact(&self, value: Value) -> Fact {
        self.known[value].here
    }

    /// The value of a `bool`, if it is known here.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.fact(condition).only(Scalar::Bool).map(Constant::is_true)
    }

    /// The outcome of a comparison, if what has been learned of its operands decides it.
    pub fn compares(&self, condition: Value) -> Option<bool> {
        match &self.function[condition] {
            Instruction { node: Node::Op(op), args, .. } if op.is_comparison() => {
                self.fact(args[0]).compare(*op, self.fact(args[1]))
            }
            _ => None,
        }
    }

    /// How many values are older.
    pub fn rank(&self, value: Value) -> usize {
        self.known[value].rank
    }

    pub fn is_visible(&self, value: Value) -> bool {
        self.is_open[self.known[value].scope]
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Scope { id: self.is_open.len(), ..Scope::default() });
        self.is_open.push(true);
    }

    pub fn close_scope(&mut self) {
        let Some(Scope { id, shared, learned }) = self.scopes.pop() else { return };
        self.is_open[id] = false;
        shared.iter().for_each(|instruction| _ = self.shared.remove(instruction));
        learned.into_iter().rev().for_each(|(value, before)| self.known[value].here = before);
    }

    /// Learns that `condition` is `outcome`, until the current scope closes.
    pub fn assume(&mut self, condition: Value, outcome: bool) {
        let mut work = vec![(condition, outcome)];
        for _ in 0..ASSUMPTIONS {
            let Some((condition, outcome)) = work.pop() else { return };
            self.learn(condition, Fact::of(Constant::bool(outcome)));
            let Instruction { node, args, .. } = self.function[condition].clone();
            match (node, outcome) {
                (Node::Op(Op::Not), _) => work.push((args[0], !outcome)),
                (Node::Op(Op::And), true) | (Node::Op(Op::Or), false) => {
                    work.extend(args.iter().map(|&part| (part, outcome)))
                }
                (Node::Op(op), _) if op.is_comparison() => {
                    let (a, b) = self.fact(args[0]).assuming(op, self.fact(args[1]), outcome);
                    self.learn(args[0], a);
                    self.learn(args[1], b);
                }
                _ => {}
            }
        }
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        if let Some(scope) =
            self.scopes.last_mut().filter(|_| self.function.as_constant(value).is_none())
        {
            scope.learned.push((value, std::mem::replace(&mut self.known[value].here, fact)));
        }
    }

    /// Appends an instruction as it is.
    pub fn push(&mut self, node: Node, ty: Scalar, args: &[Value], fact: Fact) -> Value {
        let value = self.function.push(node, ty, args);
        let scope = self
            .scopes
            .last()
            .filter(|_| !matches!(node, Node::Const(_)))
            .map_or(0, |scope| scope.id);
        self.known.insert(value, Known { fact, here: fact, scope, rank: self.known.len() });
        value
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        let instruction = Instruction {
            node: Node::Const(constant.bits()),
            ty: constant.ty(),
            args: Args::new(),
        };
        self.shared.get(&instruction).copied().unwrap_or_else(|| {
            let value = self.push(instruction.node, instruction.ty, &[], Fact::of(constant));
            self.shared.insert(instruction, value);
            value
        })
    }

    /// `value`, or the constant that it is known to be here.
    pub fn sharpen(&mut self, value: Value) -> Value {
        let only = self
            .fact(value)
            .only(self.function[value].ty)
            .filter(|_| self.function.as_constant(value).is_none());
        only.map_or(value, |constant| self.constant(constant))
    }

    /// The simplest value that equals this pure instruction.
    pub fn add(&mut self, node: Node, ty: Scalar, args: &[Value]) -> Value {
        self.fuel = FUEL;
        self.simplest(node, ty, args)
    }

    fn simplest(&mut self, node: Node, ty: Scalar, args: &[Value]) -> Value {
        let mut args: Args = args.iter().map(|&arg| self.sharpen(arg)).collect();
        let constants: Option<SmallVec<[Constant; 3]>> =
            args.iter().map(|&arg| self.function.as_constant(arg)).collect();
        if let Some(folded) =
            constants.and_then(|constants| self.function.fold(node, ty, &constants))
        {
            return self.constant(folded);
        }
        let from = args.first().map_or(ty, |&arg| self.function[arg].ty);
        let facts: SmallVec<[Fact; 3]> = args.iter().map(|&arg| self.fact(arg)).collect();
        let fact = Fact::of_instruction(
            &self.function,
            node,
            ty,
            &facts,
            from,
            args.len() > 1 && args[0] == args[1],
        );
        if let Some(only) = fact.only(ty) {
            return self.constant(only);
        }

        if let Node::Op(op) = node {
            if commutes(op, from) {
                args.sort_by_key(|&arg| {
                    (self.function.as_constant(arg).is_some(), self.known[arg].rank)
                });
            }
            if let Some(rewritten) = self.rewrite(op, ty, &args) {
                return rewritten;
            }
        }
        let instruction = Instruction { node, ty, args };
        if let Some(&equal) = self.shared.get(&instruction) {
            return self.sharpen(equal);
        }
        let value = self.push(node, ty, &instruction.args, fact);
        self.scopes.last_mut().into_iter().for_each(|scope| scope.shared.push(instruction.clone()));
        self.shared.insert(instruction, value);
        value
    }

    fn rewrite(&mut self, op: Op, ty: Scalar, args: &[Value]) -> Option<Value> {
        let mut candidates =
            rules::rooted_at(op).iter().filter(|rule| self.liberties.fast || !rule.fast);
        let (rule, (bound, matched)) =
            candidates.find_map(|rule| Some((rule, self.try_rule(rule, op, ty, args)?)))?;
        self.report.ran_out |= self.fuel == 0;
        self.fuel = self.fuel.checked_sub(1)?;
        *self.report.fired.entry(rule.name).or_default() += 1;
        Some(self.instantiate(&rule.to, ty, &bound, &matched))
    }

    fn try_rule(&self, rule: &Rule, op: Op, ty: Scalar, args: &[Value]) -> Option<(Bound, Match)> {
        let mut found = None;
        self.match_operation(&rule.from, op, ty, args, Bound::default(), &mut |bound| {
            let mut matched =
                Match::new(bound.types.map(|ty| ty.unwrap_or(Scalar::Bool)), self.liberties.fma);
            if bound.types[0].is_some_and(|ty| !rule.class.contains(ty)) {
                return false;
            }
            for (index, value) in bound
                .values
                .iter()
                .enumerate()
                .filter_map(|(index, value)| Some((index, (*value)?)))
            {
                matched.facts[index] = self.fact(value);
                matched.constants[index] =
                    self.function.as_constant(value).unwrap_or(matched.constants[index]);
            }
            found = (rule.condition)(&matched).then_some((bound, matched));
            found.is_some()
        });
        found
    }

    /// Offers each way that `pattern` matches `value` to `accept`, until it takes one.
    fn match_value(
        &self,
        pattern: &Pattern,
        value: Value,
        mut bound: Bound,
        accept: &mut dyn FnMut(Bound) -> bool,
    ) -> bool {
        let Instruction { node, ty, ref args } = self.function[value];
        match (pattern, node) {
            (&Pattern::Wildcard(wildcard), _) => {
                let fits = *bound.values[wildcard as usize].get_or_insert(value) == value
                    && (!wildcard.is_constant() || matches!(node, Node::Const(_)));
                let typed = wildcard.ty().map_or((ty == Scalar::Bool).then_some(bound), |name| {
                    bound.with_type(name, ty)
                });
                fits && typed.is_some_and(accept)
            }
            (&Pattern::Literal(number), Node::Const(bits)) => {
                Pattern::literal(number, ty).bits() == bits && accept(bound)
            }
            (_, Node::Op(op)) => self.match_operation(pattern, op, ty, args, bound, accept),
            _ => false,
        }
    }

    fn match_operation(
        &self,
        pattern: &Pattern,
        op: Op,
        ty: Scalar,
        args: &[Value],
        bound: Bound,
        accept: &mut dyn FnMut(Bound) -> bool,
    ) -> bool {
        match pattern {
            Pattern::Apply(wanted, operands) if *wanted == op => {
                self.match_all(operands, args, bound, accept)
                    || (commutes(op, self.function[args[0]].ty)
                        && self.match_all(operands, &[args[1], args[0]], bound, accept))
            }
            Pattern::Convert(convert, to, operand) if convert(ty) == op => bound
                .with_type(*to, ty)
                .is_some_and(|bound| self.match_value(operand, args[0], bound, accept)),
            _ => false,
        }
    }

    fn match_all(
        &self,
        patterns: &[Pattern],
        values: &[Value],
        bound: Bound,
        accept: &mut dyn FnMut(Bound) -> bool,
    ) -> bool {
        match patterns.split_first() {
            Some((first, rest)) => self.match_value(first, values[0], bound, &mut |bound| {
                self.match_all(rest, &values[1..], bound, accept)
            }),
            None => accept(bound),
        }
    }

    /// Builds a rule's result, which has type `ty`.
    fn instantiate(
        &mut self,
        pattern: &Pattern,
        ty: Scalar,
        bound: &Bound,
        matched: &Match,
    ) -> Value {
        let (op, operands) = match pattern {
            Pattern::Wildcard(wildcard) => {
                return bound.values[*wildcard as usize]
                    .expect("a result uses only what was matched");
            }
            Pattern::Literal(number) => return self.constant(Pattern::literal(*number, ty)),
            Pattern::Computed(compute) => return self.constant(compute(matched)),
            Pattern::Apply(op, operands) => (*op, &operands[..]),
            Pattern::Convert(convert, _, operand) => {
                (convert(ty), std::slice::from_ref(&**operand))
            }
        };
        let beside = Pattern::operand_type(op, operands, matched).unwrap_or(ty);
        let args: Args = operands
            .iter()
            .map(|operand| {
                self.instantiate(operand, operand.ty(matched).unwrap_or(beside), bound, matched)
            })
            .collect();
        self.simplest(Node::Op(op), ty, &args)
    }
}

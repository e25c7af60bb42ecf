//! Random functions: facts hold, every pass keeps the bits, and simplifying twice changes nothing.
//!
//! `SHPIX_PROGRAMS` sets how many are tried.

use super::super::*;
use super::Random;
use crate::graph::{Axis, Math};
use crate::library::Features;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::Constant;
use crate::scalar::Scalar::{self, *};
use crate::ssa::{self, Channel, Node};

struct Generator {
    function: Function,
    random: Random,
    /// The visible values.
    pool: Vec<Value>,
    /// The few types that this function uses, so that its values meet.
    types: [Scalar; 3],
    ops: Vec<Op>,
}

impl Generator {
    fn add(&mut self, node: Node, ty: Scalar, args: &[Value]) -> Value {
        *self.pool.push_mut(self.function.push(node, ty, args))
    }

    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty =
            op.result(&args.iter().map(|&arg| self.function[arg].ty).collect::<Vec<_>>()).unwrap();
        self.add(Node::Op(op), ty, args)
    }

    fn operand(&mut self, ty: Scalar) -> Value {
        let recent: Vec<Value> = self
            .pool
            .iter()
            .rev()
            .copied()
            .filter(|&value| self.function[value].ty == ty)
            .take(5)
            .collect();
        if ty == Bool && (recent.is_empty() || self.random.below(2) == 0) {
            let (ty, op) = (
                self.random.pick(&self.types),
                self.random.pick(&[Op::Lt, Op::Lt, Op::Le, Op::Eq, Op::Ne]),
            );
            let args = [self.operand(ty), self.operand(ty)];
            return self.op(op, &args);
        }
        match self.random.below(10) {
            ..6 if !recent.is_empty() => self.random.pick(&recent),
            ..8 => self.function.constant(self.random.constant(ty)),
            _ => {
                let source = self.random.pick(&[ty, ty, U8, U8, I8, U16]);
                let input = self.add(
                    Node::Uniform { port: source as usize, component: self.random.0 as usize % 3 },
                    source,
                    &[],
                );
                if ty == Bool { self.operand(ty) } else { self.op(Op::Cast(ty), &[input]) }
            }
        }
    }

    fn operation(&mut self) {
        let ty =
            self.random.pick(&[self.types[0], self.types[0], self.types[1], self.types[2], Bool]);
        let op = match self.random.below(12) {
            0 => Op::Cast(self.random.pick(&self.types)),
            1..5 => self.random.pick(&[Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max, Op::Select]),
            _ => self.random.pick(&self.ops),
        };
        let types = &[if op == Op::Select { Bool } else { ty }, ty, ty][..op.arity()];
        if op.result(types).is_some() {
            let args: Vec<Value> = types.iter().map(|&ty| self.operand(ty)).collect();
            self.op(op, &args);
        }
    }

    fn block(&mut self, length: usize, depth: usize) {
        for _ in 0..length {
            match self.random.below(16) {
                0 if depth < 3 => self.branch(depth),
                1 if depth < 2 => self.repeat(depth),
                _ => self.operation(),
            }
        }
    }

    fn branch(&mut self, depth: usize) {
        let (condition, ty, outside) =
            (self.operand(Bool), self.random.pick(&self.types), self.pool.len());
        let [then, otherwise] = [Node::If, Node::Else].map(|node| {
            self.function.mark(node, &[condition][..usize::from(node == Node::If)]);
            let length = self.random.pick(&[0, 3, 8, 30]) >> depth;
            self.block(length, depth + 1);
            let value = self.operand(ty);
            self.pool.truncate(outside);
            value
        });
        self.function.mark(Node::EndIf, &[]);
        self.add(Node::Phi, ty, &[condition, then, otherwise]);
    }

    fn repeat(&mut self, depth: usize) {
        let (counted, ty) = (self.random.pick(&[I32, U8, I8]), self.random.pick(&self.types));
        let [first, limit, initial] =
            [self.operand(counted), self.operand(counted), self.operand(ty)];
        let (step, outside) = (self.random.pick(&[1, 1, 2, 3, -1, -2]), self.pool.len());
        self.function.mark(Node::Loop, &[]);
        let (counter, carry) =
            (self.add(Node::Carry, counted, &[first]), self.add(Node::Carry, ty, &[initial]));
        self.op(Op::Cast(ty), &[counter]);
        self.block(4, depth + 1);
        let step_value = self.function.constant(Constant::int(counted, step));
        let stepped = self.op(Op::Add, &[counter, step_value]);
        let (tested, op) =
            (self.random.pick(&[counter, stepped]), self.random.pick(&[Op::Lt, Op::Le]));
        let mut again = self.op(op, &if step > 0 { [tested, limit] } else { [limit, tested] });
        let (mut next, last) = (self.operand(ty), self.operand(ty));
        if self.random.below(2) == 0 {
            let also = self.operand(Bool);
            (again, next) =
                (self.op(Op::And, &[again, also]), self.op(Op::Select, &[also, next, carry]));
        }
        self.function.mark(Node::Next, &[counter, stepped]);
        self.function.mark(Node::Next, &[carry, next]);
        self.function.mark(Node::Repeat { limited: true }, &[again]);
        self.pool.truncate(outside);
        self.add(Node::Exit, ty, &[last]);
        self.add(Node::Exit, counted, &[counter]);
    }
}

fn generate(seed: u64) -> Function {
    let mut random = Random::new(seed);
    let types = [
        random.pick(&[F32, F32, F32, I32, I32, U8, I64, F64]),
        random.pick(&Scalar::ALL[1..]),
        random.pick(&[F32, I32, U8, I16]),
    ];
    // A NaN's bits are not defined, and the library's formulas have tests of their own.
    let ops = Op::all()
        .filter(|op| {
            !matches!(op, Op::Cast(_) | Op::CastInRange(_) | Op::Bitcast(_)) && !op.is_library()
        })
        .collect();
    let mut generator =
        Generator { function: Function::default(), random, pool: Vec::new(), types, ops };
    let x = generator.add(Node::Coord(Axis::X), I32, &[]);
    generator.add(Node::Fetch(Channel { buffer: 0, index: 0 }, Wrap::Clamp), U8, &[x, x]);
    let length = 4 + generator.random.below(24);
    generator.block(length, 0);
    for (index, value) in generator.pool.clone().into_iter().rev().step_by(2).take(4).enumerate() {
        generator.function.mark(Node::Store(Channel { buffer: 1, index }), &[value]);
    }
    generator.function
}

/// What `function` stores for the inputs of `seed`, unless it runs too long. `facts` are checked on the way.
fn run(
    function: &Function,
    facts: Option<&SecondaryMap<Value, Fact>>,
    seed: u64,
    steps: usize,
) -> Option<Vec<Constant>> {
    let inputs = |node, ty, _: &[Constant]| match node {
        Node::Uniform { port, component } => {
            Random::new(seed * 64 + (port * 3 + component) as u64).constant(ty)
        }
        _ => Constant::int(ty, Random::new(seed).below(200) as i128),
    };
    let mut stored = Vec::new();
    let ended = ssa::evaluate(function, &inputs, steps, |value, result| {
        if function[value].node.has_effect() {
            stored.push(result);
        } else if let Some(fact) = facts.map(|facts| facts[value]) {
            assert!(
                fact.contains(result),
                "{:?} gave {result:?}, outside {fact:?}, in\n{function}",
                function[value].node
            );
        }
    });
    ended.then_some(stored)
}

fn check(seed: u64) {
    let original = generate(seed);
    original.verify().unwrap();
    let mut report = Report::default();
    let mut simplified = |function: &Function| {
        let result = simplify(function, Liberties::default(), &mut report);
        result.function.verify().unwrap();
        result
    };
    let once = simplified(&original);
    assert!(
        simplified(&once.function).function.is_same_as(&once.function),
        "simplifying again changed\n{}",
        once.function
    );
    let expanded = simplified(&ssa::expand(&once.function, Math::Exact, Features::ALL));
    let narrowed = simplified(&narrow(&expanded));
    let divided = simplified(&replace_divisions(&narrowed, true));
    assert!(!report.ran_out, "rewriting did not end by itself for\n{original}");

    for inputs in (0..6).map(|case| seed * 8 + case) {
        let Some(expected) = run(&original, None, inputs, 3000) else { continue };
        for (pass, result) in [
            ("simplify", &once),
            ("expand", &expanded),
            ("narrow", &narrowed),
            ("divide", &divided),
        ] {
            let actual = run(&result.function, Some(&result.facts), inputs, 10_000_000).unwrap();
            let same = actual.len() == expected.len()
                && actual.iter().zip(&expected).all(|(a, b)| a.same_as(*b));
            assert!(
                same,
                "{pass} gave {actual:?} for {expected:?}\n{}\nbecame\n{}",
                remove_dead_code(original.clone()),
                result.function
            );
        }
    }
}

#[test]
fn random_programs_keep_their_bits_and_facts() {
    let count = std::env::var("SHPIX_PROGRAMS").map_or(5000, |count| count.parse().unwrap());
    let failed: Vec<u64> = (0..count)
        .filter(|&seed| std::panic::catch_unwind(|| check(seed)).is_err())
        .take(3)
        .collect();
    assert!(failed.is_empty(), "the seeds {failed:?} fail");
}

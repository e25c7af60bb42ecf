//! Checks every rule: on all 8-bit values, and on edge and random values of the other types.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::super::pattern::{Match, Pattern, Rule, TypeName, Wildcard};
use super::super::{Fact, rules};
use super::Random;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};

const SAMPLES: usize = 3000;

/// One side of a rule at given types. Operands are positions in the list.
struct Steps(Vec<(Step, Scalar)>);

enum Step {
    Wildcard(Wildcard),
    Constant(Constant),
    Computed(fn(&Match) -> Constant),
    Apply(Op, Vec<usize>),
    /// The same on one or two operands of at most 8 bits, by a table of all results.
    Lookup(Rc<[u8]>, usize, usize),
}

type Tables = HashMap<(Op, Scalar), Rc<[u8]>>;

impl Steps {
    /// `None` if the pattern is ill-typed.
    fn add(
        &mut self,
        pattern: &Pattern,
        expected: Scalar,
        matched: &Match,
        tables: &mut Tables,
    ) -> Option<usize> {
        let ty = pattern.ty(matched).unwrap_or(expected);
        let (op, operands) = match pattern {
            Pattern::Wildcard(wildcard) => return self.push(Step::Wildcard(*wildcard), ty),
            Pattern::Literal(number) => {
                return self.push(Step::Constant(Pattern::literal(*number, ty)), ty);
            }
            Pattern::Computed(compute) => return self.push(Step::Computed(*compute), ty),
            Pattern::Apply(op, operands) => (*op, &operands[..]),
            Pattern::Convert(convert, _, operand) => {
                (convert(ty), std::slice::from_ref(&**operand))
            }
        };
        let beside = Pattern::operand_type(op, operands, matched)
            .unwrap_or(if op.is_comparison() { matched.ty(TypeName::T) } else { ty });
        let expected =
            |position| if op == Op::Select && position == 0 { Scalar::Bool } else { beside };
        let args: Vec<usize> = operands
            .iter()
            .enumerate()
            .map(|(at, each)| self.add(each, expected(at), matched, tables))
            .collect::<Option<_>>()?;
        let types: Vec<Scalar> = args.iter().map(|&arg| self.0[arg].1).collect();
        (op.result(&types)? == ty).then_some(())?;
        if args.len() > 2 || types[0].bits() > 8 || ty.bits() > 8 {
            return self.push(Step::Apply(op, args), ty);
        }
        let result = |index: u64| {
            op.evaluate(
                &[index >> 8, index].map(|bits| Constant::from_bits(types[0], bits))[..args.len()],
            )
            .bits() as u8
        };
        let table = tables
            .entry((op, types[0]))
            .or_insert_with(|| (0..1 << 16).map(result).collect())
            .clone();
        self.push(Step::Lookup(table, args[0], args[args.len() - 1]), ty)
    }

    fn push(&mut self, step: Step, ty: Scalar) -> Option<usize> {
        self.0.push((step, ty));
        Some(self.0.len() - 1)
    }

    fn evaluate(&self, matched: &Match, results: &mut [u64]) {
        for (at, (step, _)) in self.0.iter().enumerate() {
            results[at] = match step {
                Step::Wildcard(wildcard) => matched.constants[*wildcard as usize].bits(),
                Step::Constant(constant) => constant.bits(),
                Step::Computed(compute) => compute(matched).bits(),
                Step::Lookup(table, a, b) => {
                    table[(results[*a] << 8 | results[*b]) as usize].into()
                }
                Step::Apply(Op::Select, args) => {
                    results[args[if results[args[0]] != 0 { 1 } else { 2 }]]
                }
                Step::Apply(op, args) => {
                    let operands: smallvec::SmallVec<[_; 3]> = args
                        .iter()
                        .map(|&arg| Constant::from_bits(self.0[arg].1, results[arg]))
                        .collect();
                    op.evaluate(&operands).bits()
                }
            };
        }
    }
}

fn mentions(pattern: &Pattern, name: TypeName) -> bool {
    match pattern {
        Pattern::Wildcard(wildcard) => wildcard.ty() == Some(name),
        Pattern::Apply(_, operands) => operands.iter().any(|operand| mentions(operand, name)),
        Pattern::Convert(_, to, operand) => *to == name || mentions(operand, name),
        _ => false,
    }
}

/// Returns a case in which `rule` is wrong, or that it never applies.
fn check(rule: &Rule, tables: &mut Tables) -> Result<(), String> {
    let choices =
        |name| if mentions(&rule.from, name) { &Scalar::ALL[..] } else { &[Scalar::I64][..] };
    let mut applies = false;
    for &t in choices(TypeName::T).iter().filter(|&&ty| rule.class.contains(ty)) {
        for (&u, &v) in choices(TypeName::U)
            .iter()
            .flat_map(|u| choices(TypeName::V).iter().map(move |v| (u, v)))
        {
            applies |= check_at(rule, Match::new([t, u, v], true), tables)?;
        }
    }
    if applies { Ok(()) } else { Err(format!("{} never applies", rule.name)) }
}

fn check_at(rule: &Rule, mut matched: Match, tables: &mut Tables) -> Result<bool, String> {
    let mut steps = Steps(Vec::new());
    let Some(from) = steps.add(&rule.from, matched.ty(TypeName::T), &matched, tables) else {
        return Ok(false);
    };
    let mut wildcards: Vec<(Wildcard, Scalar)> = Vec::new();
    for (step, ty) in &steps.0 {
        wildcards.extend(
            if let Step::Wildcard(wildcard) = step { Some((*wildcard, *ty)) } else { None }
                .filter(|new| !wildcards.contains(new)),
        );
    }
    let ty = steps.0[from].1;
    let to = steps.add(&rule.to, ty, &matched, tables).filter(|&to| steps.0[to].1 == ty);

    let bits: u32 = wildcards.iter().map(|(_, ty)| ty.bits()).sum();
    let exhaustive = wildcards.iter().all(|(_, ty)| ty.bits() <= 8);
    let (mut random, mut results, mut applies) =
        (Random::new(bits.into()), vec![0; steps.0.len()], false);
    for case in 0..if exhaustive { 1 << bits } else { SAMPLES as u64 } {
        let mut rest = case;
        for &(wildcard, ty) in &wildcards {
            matched.constants[wildcard as usize] =
                if exhaustive { Constant::from_bits(ty, rest) } else { random.constant(ty) };
            rest >>= ty.bits().min(8);
        }
        steps.evaluate(&matched, &mut results);
        let agrees = to.is_some_and(|to| {
            let [a, b] = [from, to].map(|side| Constant::from_bits(ty, results[side]));
            a == b || a.same_as(b) || (rule.fast && is_close(a, b, &wildcards, &matched))
        });
        if !agrees || !applies {
            // The tightest facts let a condition hold wherever any facts would.
            wildcards.iter().for_each(|&(wildcard, _)| {
                matched.facts[wildcard as usize] = Fact::of(matched.constant(wildcard))
            });
            let holds = (rule.condition)(&matched);
            if holds && !agrees {
                let values: Vec<_> = wildcards
                    .iter()
                    .map(|&(wildcard, _)| (wildcard, matched.constant(wildcard)))
                    .collect();
                return Err(format!(
                    "{} is wrong at {:?} for {values:?}",
                    rule.name, matched.types
                ));
            }
            applies |= holds;
        }
    }
    Ok(applies)
}

/// A fast rule may differ by a few roundings of its largest term, unless a value is extreme.
fn is_close(a: Constant, b: Constant, wildcards: &[(Wildcard, Scalar)], matched: &Match) -> bool {
    let sizes =
        || wildcards.iter().map(|&(wildcard, _)| matched.constant(wildcard).as_float().abs());
    let largest = sizes().chain([a.as_float().abs()]).fold(0.0, f64::max);
    let ordinary = sizes().all(|size| size == 0.0 || (1e-9..1e9).contains(&size));
    !ordinary
        || (a.as_float() - b.as_float()).abs() <= largest * 2f64.powi(3 - a.ty().precision() as i32)
}

fn check_share(share: usize) {
    let mut tables = Tables::new();
    let failures: Vec<String> = rules::all()
        .iter()
        .skip(share)
        .step_by(2)
        .filter_map(|rule| check(rule, &mut tables).err())
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_even_rule_is_sound() {
    check_share(0);
}

#[test]
fn every_odd_rule_is_sound() {
    check_share(1);
}

#[test]
fn names_are_unique() {
    assert_eq!(
        rules::all().iter().map(|rule| rule.name).collect::<HashSet<_>>().len(),
        rules::all().len()
    );
}

#[test]
fn wrong_rules_are_caught() {
    use super::super::pattern::Wildcard::*;
    use super::super::pattern::*;
    use crate::op::Class::{Float, Int};
    let wrong = [
        rule("assumes no overflow", Int, lt(X, add(X, 1)), 1),
        rule("assumes no overflow in a product", Int, div(mul(X, 2), 2), X),
        rule("rounds down", Int, div(X, 2), shr(X, 1)),
        rule("forgets minus zero", Float, add(X, 0), X),
        rule("forgets NaN", Float, not(lt(X, Y)), le(Y, X)),
        rule("forgets infinity", Float, sub(X, X), 0).when(|m| !m.float(X).nan),
        rule("reassociates", Float, add(add(X, A), B), add(X, add(A, B))),
        rule("is far off", Float, div(X, A), mul(X, A)).fast(),
        rule("is idle", Int, add(X, 0), X).when(|_| false),
    ];
    for rule in wrong {
        assert!(check(&rule, &mut Tables::new()).is_err(), "a rule that {} passed", rule.name);
    }
}

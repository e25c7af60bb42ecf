//! Costly functions of one value, and how far their results move when that value does.

use std::collections::{BinaryHeap, HashMap};

use smallvec::SmallVec;

use super::bound::Error;
use super::enclosure::Enclosure;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Value};
use crate::term::{Evaluator, Term};

const MOST_STEPS: usize = 256;
/// The intervals into which the domain of a curve is cut.
const CELLS: usize = 400;
/// Each takes about a millisecond, so any further curves stay exact.
const MOST_PROFILES: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Input,
    Constant(Constant),
    /// Its operands are earlier steps.
    Op(Op, SmallVec<[usize; 3]>),
}

/// The code of a curve.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Formula(Vec<Step>);

impl Formula {
    /// The code that gets from `source` to `result`, which depends on nothing else.
    pub fn extract(function: &Function, source: Value, result: Value) -> Option<Self> {
        let (mut steps, mut known) = (vec![Step::Input], HashMap::from([(source, 0)]));
        let mut work = vec![result];
        while let Some(&value) = work.last() {
            let (node, args) = (function[value].node, &function[value].args);
            match args.iter().find(|arg| !known.contains_key(arg)) {
                _ if known.contains_key(&value) => _ = work.pop(),
                _ if steps.len() == MOST_STEPS => return None,
                Some(&missing) => work.push(missing),
                None => {
                    let op = if let Node::Op(op) = node { op } else { Op::Select };
                    let applied = || Step::Op(op, args.iter().map(|arg| known[arg]).collect());
                    steps.push(function.as_constant(value).map_or_else(applied, Step::Constant));
                    known.insert(value, steps.len() - 1);
                }
            }
        }
        Some(Self(steps))
    }

    fn run<T: Copy>(
        &self,
        input: T,
        constant: impl Fn(Constant) -> T,
        apply: impl Fn(Op, &[T]) -> T,
    ) -> T {
        let mut values: SmallVec<[T; 32]> = SmallVec::new();
        for step in &self.0 {
            values.push(match step {
                Step::Input => input,
                Step::Constant(value) => constant(*value),
                Step::Op(op, args) => {
                    apply(*op, &args.iter().map(|&arg| values[arg]).collect::<SmallVec<[T; 3]>>())
                }
            });
        }
        values[values.len() - 1]
    }

    /// The exact code, applied to `input`.
    pub fn build<'a>(&self, input: Term<'a>) -> Term<'a> {
        self.run(input, |value| input.constant(value), Term::apply)
    }

    /// Bounds on the results for the inputs from `low` to `high`.
    pub fn enclose(&self, low: f64, high: f64) -> Option<Enclosure> {
        let constant = |value: Constant| {
            let number =
                if value.ty() == Scalar::Bool { value.is_true().into() } else { value.as_float() };
            number.is_finite().then(|| Enclosure::between(number, number))
        };
        self.run(Some(Enclosure::rising(low, high)), constant, Enclosure::apply)
    }

    /// The result for NaN, unless that is NaN.
    pub fn of_nan(&self) -> Option<f64> {
        let nan = Evaluator::term(Constant::float(Scalar::F32, f64::NAN));
        Some(Evaluator::value(self.build(nan)).as_float()).filter(|result| !result.is_nan())
    }

    /// Roughly its instructions.
    pub fn cost(&self) -> usize {
        self.0
            .iter()
            .map(|step| if let Step::Op(op, _) = step { Node::Op(*op).cost() } else { 0 })
            .sum()
    }
}

/// The uses of one formula, which share a stand-in.
pub struct Family {
    pub formula: Formula,
    /// The least and greatest input of any use.
    pub domain: [f64; 2],
    /// What a stand-in must cost less than.
    pub cost: usize,
}

/// An interval of a curve's domain. The curves of all cells stay near one line without gaps.
struct Cell {
    start: f64,
    end: f64,
    /// The least and greatest result.
    range: [f64; 2],
    steepness: f64,
    /// How far the results are from the line.
    rest: f64,
}

/// A formula over one domain.
pub struct Profile {
    pub family: usize,
    pub domain: [f64; 2],
    pub range: [f64; 2],
    cells: Vec<Cell>,
}

#[derive(Default)]
pub struct Curves {
    pub families: Vec<Family>,
    pub profiles: Vec<Profile>,
    known: HashMap<(Formula, [u64; 2]), Option<usize>>,
}

impl Curves {
    /// The number of the profile of `formula`, unless it may give NaN or a huge number in `domain`.
    pub fn profile(&mut self, formula: Formula, domain: [f64; 2], cost: usize) -> Option<usize> {
        let key = (formula, domain.map(f64::to_bits));
        if self.known.len() == MOST_PROFILES || self.known.contains_key(&key) {
            return *self.known.get(&key)?;
        }
        let profile = cells(&key.0, domain).map(|cells| {
            let same = self.families.iter().position(|family| family.formula == key.0);
            let family = same.unwrap_or(self.families.len());
            self.families.extend(same.is_none().then(|| Family {
                formula: key.0.clone(),
                domain,
                cost,
            }));
            let shared = &mut self.families[family];
            (shared.domain, shared.cost) = (hull([shared.domain, domain]), shared.cost.min(cost));
            let [low, high] = hull(cells.iter().map(|cell| cell.range));
            self.profiles.push(Profile { family, domain, range: [low, high], cells });
            self.profiles.len() - 1
        });
        *self.known.entry(key).or_insert(profile)
    }
}

fn hull(ranges: impl IntoIterator<Item = [f64; 2]>) -> [f64; 2] {
    ranges
        .into_iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// Cuts `domain` up, most finely where the curve is least like a line.
fn cells(formula: &Formula, domain: [f64; 2]) -> Option<Vec<Cell>> {
    let (mut pieces, mut roughest) = (Vec::new(), BinaryHeap::new());
    let mut halves = vec![domain];
    loop {
        for [start, end] in halves {
            let enclosure = formula.enclose(start, end);
            // At a jump, halving soon stops helping.
            let can_help = (end - start) > 1e-8 * end.abs().max(start.abs()).max(1e-12);
            let roughness = enclosure.map_or(f64::INFINITY, |enclosure| enclosure.rest);
            roughest.extend(can_help.then_some((roughness.to_bits(), pieces.len())));
            pieces.push(Some((start, end, enclosure)));
        }
        let Some((_, index)) = roughest.pop().filter(|_| pieces.len() < 2 * CELLS) else { break };
        let (start, end, _) = pieces[index].take()?;
        halves = vec![[start, (start + end) / 2.0], [(start + end) / 2.0, end]];
    }
    let pieces =
        pieces.into_iter().flatten().map(|(start, end, enclosure)| Some((start, end, enclosure?)));
    let mut pieces: Vec<(f64, f64, Enclosure)> = pieces.collect::<Option<_>>()?;
    pieces.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The line goes through the left end of each enclosure.
    let cell = |(index, &(start, end, own)): (usize, &(f64, f64, Enclosure))| {
        let (left, right) = (own.centre - own.slope, own.centre + own.slope);
        let next = pieces.get(index + 1).map_or(right, |next| next.2.centre - next.2.slope);
        let steepness = if end > start { (next - left).abs() / (end - start) } else { 0.0 };
        Cell {
            start,
            end,
            range: [own.low, own.high],
            steepness,
            rest: own.rest + (next - right).abs(),
        }
    };
    Some(pieces.iter().enumerate().map(cell).collect())
}

impl Profile {
    /// The most that the result moves if the input moves by `error`, and stays in the domain.
    pub fn moves(&self, error: Error) -> f64 {
        if error == Error::NONE {
            return 0.0;
        }
        let from = |cell: &Cell| {
            let distance = error.at(cell.end.max(-cell.start));
            let first = self.cells.partition_point(|other| other.end < cell.start - distance);
            let reached =
                self.cells[first..].iter().take_while(|other| other.start <= cell.end + distance);
            let (mut steepness, mut rest, [mut low, mut high]) = (0f64, 0f64, cell.range);
            for other in reached {
                (steepness, rest) = (steepness.max(other.steepness), rest.max(other.rest));
                (low, high) = (low.min(other.range[0]), high.max(other.range[1]));
            }
            (steepness * distance + cell.rest + rest)
                .min((high - cell.range[0]).max(cell.range[1] - low))
        };
        self.cells.iter().map(from).fold(0.0, f64::max)
    }
}

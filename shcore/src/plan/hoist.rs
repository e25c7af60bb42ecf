//! Moves costly functions of the column, the row, or of one 8-bit sample, into tables made once for each run.

use std::collections::HashMap;

use slotmap::{SecondaryMap, SparseSecondaryMap};

use super::draft::{Draft, Drafts};
use super::offsets::base_and_offset;
use super::roll::roll;
use super::{Area, Buffer};
use crate::graph::Axis;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::{Constant, Scalar};
use crate::simplify::remove_dead_code;
use crate::ssa::{Channel, Function, Node, Value, Writer};
use crate::term::Term;

/// The least cost that a plain vector load beats, with the pass that fills the table counted in.
const COLUMN_COST: usize = 9;
/// The least cost that a gather beats.
const SAMPLE_COST: usize = 24;
/// The same for what a thread would otherwise compute once for a whole row.
const ROW_COST: usize = 32;
/// The most sources of one pass that get tables of their own. Each takes a pass to fill them.
const MOST_SOURCES: usize = 64;
/// The most tables of one source. LLVM's time grows with the square of a pass's stores.
const MOST_TABLES: usize = 128;

/// What a value changes with, within one run.
#[derive(Clone, Copy, PartialEq)]
enum Depends {
    OnNothing,
    /// With the cost of computing it from there.
    On(Value, usize),
    OnMore,
}

pub(super) fn hoist(drafts: &mut Drafts, by_rows: bool) {
    for mut draft in std::mem::take(&mut drafts.passes) {
        if let Area::Whole(root) = draft.size {
            let mut tables: HashMap<Value, Vec<(Value, Channel)>> = HashMap::new();
            let mut made: Vec<(Area, Function, Vec<Channel>)> = Vec::new();
            for (source, mut values) in candidates(&draft.function, by_rows) {
                values.truncate(MOST_TABLES);
                let size = match draft.function[source].node {
                    Node::Coord(Axis::X) => Area::Row(root),
                    Node::Coord(Axis::Y) => Area::Column(root),
                    _ => Area::Table(256),
                };
                let (mut function, results) = extract(&draft.function, source, &values);
                // The channels of a colour often go through one curve.
                let equal = made.iter().position(|(area, other, channels)| {
                    *area == size && channels.len() == results.len() && other.is_same_as(&function)
                });
                if equal.is_none() && made.len() >= MOST_SOURCES && matches!(size, Area::Table(_)) {
                    continue;
                }
                let position = equal.unwrap_or_else(|| {
                    let unstored = function.clone();
                    let plane = |&result: &Value| {
                        Buffer::add_plane(&mut drafts.buffers, function[result].ty, size)
                    };
                    let channels: Vec<Channel> = results.iter().map(plane).collect();
                    for (&result, &channel) in results.iter().zip(&channels) {
                        function.mark(Node::Store(channel), &[result]);
                    }
                    let function = remove_dead_code(function);
                    // A GPU's thread has too few registers for the loop's values.
                    let function = if by_rows { roll(&function) } else { function };
                    drafts.passes.push(Draft { function, size });
                    made.push((size, unstored, channels));
                    made.len() - 1
                });
                tables.insert(
                    source,
                    values.into_iter().zip(made[position].2.iter().copied()).collect(),
                );
            }
            if !tables.is_empty() {
                draft.function = look_up(&draft.function, &tables);
            }
        }
        drafts.passes.push(draft);
    }
}

/// For each source, the costly values that depend on it alone and are used by ones that do not.
fn candidates(function: &Function, by_rows: bool) -> Vec<(Value, Vec<Value>)> {
    let least_cost = |source: Value| match function[source].node {
        Node::Coord(Axis::X) if by_rows => COLUMN_COST,
        Node::Coord(Axis::Y) if by_rows => ROW_COST,
        _ => SAMPLE_COST,
    };
    let mut depends: SecondaryMap<Value, Depends> = SecondaryMap::new();
    let (mut found, mut taken, mut depth): (Vec<(Value, Vec<Value>)>, _, usize) =
        (Vec::new(), SecondaryMap::new(), 0);
    let mut places = HashMap::new();
    for (value, instruction) in function.iter() {
        depth =
            depth + usize::from(instruction.node.opens()) - usize::from(instruction.node.closes());
        let join = |so_far, &arg: &Value| match (so_far, depends[arg]) {
            (Depends::OnNothing, other) | (other, Depends::OnNothing) => other,
            (Depends::On(a, cost), Depends::On(b, more)) if a == b => {
                Depends::On(a, cost.max(more))
            }
            _ => Depends::OnMore,
        };
        let result = match instruction.node {
            Node::Const(_) | Node::Uniform { .. } | Node::Size(..) => Depends::OnNothing,
            Node::Coord(_) if depth == 0 => Depends::On(value, 0),
            Node::Fetch(..) => match instruction.args.iter().fold(Depends::OnNothing, join) {
                Depends::OnNothing => Depends::OnNothing,
                Depends::On(source, cost) if !is_position(function, source) => {
                    Depends::On(source, cost + SAMPLE_COST)
                }
                _ if depth == 0 && instruction.ty == Scalar::U8 => Depends::On(value, 0),
                _ => Depends::OnMore,
            },
            node @ (Node::Op(_) | Node::Table(_) | Node::Phi) => {
                match instruction.args.iter().fold(Depends::OnNothing, join) {
                    Depends::On(source, cost) => Depends::On(source, cost + node.cost()),
                    other => other,
                }
            }
            _ => Depends::OnMore,
        };
        depends.insert(value, result);
        for &arg in instruction
            .args
            .iter()
            .filter(|_| result == Depends::OnMore || result == Depends::On(value, 0))
        {
            // Taps at fixed distances share an entry, and are still seen to be neighbours.
            let arg = match instruction.node {
                Node::Fetch(..) => base_and_offset(function, arg).0,
                _ => arg,
            };
            let Depends::On(source, cost) = depends[arg] else { continue };
            if cost >= least_cost(source)
                && function[arg].ty != Scalar::Bool
                && taken.insert(arg, ()).is_none()
            {
                let place = *places.entry(source).or_insert(found.len());
                found.extend((place == found.len()).then(|| (source, Vec::new())));
                found[place].1.push(arg);
            }
        }
    }
    // Several products of one curve, say, are cheaper than a lookup for each.
    for (_, values) in found
        .iter_mut()
        .filter(|(source, values)| values.len() > 1 && !is_position(function, *source))
    {
        let behind = |value: Value| {
            let mut varying =
                function[value].args.iter().filter(|&&arg| depends[arg] != Depends::OnNothing);
            let (&only, None) = (varying.next()?, varying.next()) else { return None };
            (function[value].node.cost() <= 1
                && matches!(depends[only], Depends::On(_, SAMPLE_COST..)))
            .then_some(only)
        };
        let mut seen = SparseSecondaryMap::new();
        let earliest = values.iter().filter_map(|&value| {
            std::iter::successors(Some(value), |&value| behind(value)).take(3).last()
        });
        let earliest: Vec<Value> =
            earliest.filter(|&value| seen.insert(value, ()).is_none()).collect();
        if earliest.len() < values.len()
            && earliest.iter().all(|&value| function[value].ty != Scalar::Bool)
        {
            *values = earliest;
        }
    }
    found
}

fn is_position(function: &Function, source: Value) -> bool {
    matches!(function[source].node, Node::Coord(_))
}

/// The code for `values` with the column in place of `source`, and their names in it.
fn extract(function: &Function, source: Value, values: &[Value]) -> (Function, Vec<Value>) {
    let writer = Writer::new(function.successor());
    let mut renamed = SparseSecondaryMap::new();
    renamed.insert(
        source,
        writer.push(Node::Coord(Axis::X), Scalar::I32, &[]).cast(function[source].ty),
    );
    // Operands go first, in an order that does not depend on where the instructions stood.
    let mut work = values.to_vec();
    while let Some(&value) = work.last() {
        let instruction = &function[value];
        match instruction.args.iter().find(|&&arg| !renamed.contains_key(arg)) {
            _ if renamed.contains_key(value) => _ = work.pop(),
            Some(&missing) => work.push(missing),
            None => {
                let node = if instruction.node == Node::Phi {
                    Node::Op(Op::Select)
                } else {
                    instruction.node
                };
                let operands: Vec<Term<'_>> =
                    instruction.args.iter().map(|&arg| renamed[arg]).collect();
                renamed.insert(value, writer.push(node, instruction.ty, &operands));
            }
        }
    }
    // Copies at the end make the choice of results part of what functions are compared by.
    let copy = |&value: &Value| {
        writer.value(writer.push(
            Node::Op(Op::Bitcast(function[value].ty)),
            function[value].ty,
            &[renamed[value]],
        ))
    };
    let results = values.iter().map(copy).collect();
    (writer.finish(), results)
}

/// `function` with the values in `tables` fetched.
fn look_up(function: &Function, tables: &HashMap<Value, Vec<(Value, Channel)>>) -> Function {
    let (mut fetched, mut later) = (HashMap::new(), HashMap::new());
    remove_dead_code(Writer::rewrite(function, |writer, value, operands| {
        let fetch = |source, value: Value, channel| {
            let source = Term::new(writer, source);
            let at = [source.cast(Scalar::I32), source.constant(Constant::zero(Scalar::I32))];
            writer.push(Node::Fetch(channel, Wrap::Clamp), function[value].ty, &at)
        };
        if let Some(&(source, channel)) = later.get(&value) {
            return Some(fetch(source, value, channel));
        }
        let Some(entries) = tables.get(&value) else {
            return fetched.get(&value).map(|&raw| Term::new(writer, raw));
        };
        let source = writer.push(function[value].node, function[value].ty, operands);
        for &(entry, channel) in entries {
            // A plain load stands where its value did, so that it takes no register until then.
            if is_position(function, value) && function[entry].node != Node::Phi {
                later.insert(entry, (source.raw(), channel));
            } else {
                fetched.insert(entry, fetch(source.raw(), entry, channel).raw());
            }
        }
        Some(source)
    }))
}

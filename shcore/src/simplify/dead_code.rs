//! Removes what no store depends on.

use slotmap::SecondaryMap;

use crate::ssa::{Function, Node, Value};

/// `function` without the instructions that no effect depends on.
pub fn remove_dead_code(mut function: Function) -> Function {
    // What each instruction needs besides its operands: its region, and the rest of its construct.
    let mut needs: SecondaryMap<Value, [Option<Value>; 2]> = SecondaryMap::new();
    let (partners, order) = (function.partners(), function.order());
    let (mut open, mut ended) = (Vec::new(), None);
    for (position, (value, instruction)) in function.iter().enumerate() {
        let node = instruction.node;
        if node.closes() {
            ended = open.pop();
        }
        let related = match node {
            Node::Phi | Node::Exit => ended,
            _ if node.opens() || node.closes() => Some(order[partners[position]]),
            _ => None,
        };
        needs.insert(value, [open.last().copied(), related]);
        if node == Node::Next {
            needs[instruction.args[0]][1] = Some(value);
        }
        if node.opens() {
            open.push(value);
        }
    }

    let mut live = SecondaryMap::new();
    let mut work: Vec<Value> = function
        .iter()
        .filter(|(_, each)| each.node.has_effect())
        .map(|(value, _)| value)
        .collect();
    while let Some(value) = work.pop() {
        if live.insert(value, ()).is_none() {
            work.extend(function[value].args.iter().chain(needs[value].iter().flatten()));
        }
    }
    function.retain(|value| live.contains_key(value));
    function
}

//! Follows every path, to check the stack's depth and that names are set before they are used.

use std::collections::{HashMap, HashSet};

use crate::error::Problem;
use crate::flow::Block;
use crate::token::{Token, Word};

/// The stack's depth at the start of each block, or `None` for one that no path reaches.
/// It must be `results` at the end.
pub fn paths(
    tokens: &[Token<'_>],
    blocks: &[Block],
    results: usize,
) -> Result<Vec<Option<usize>>, Problem> {
    let depths = depths(tokens, blocks, results)?;
    names(tokens, blocks)?;
    Ok(depths)
}

fn values(count: usize) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}

fn depths(
    tokens: &[Token<'_>],
    blocks: &[Block],
    results: usize,
) -> Result<Vec<Option<usize>>, Problem> {
    let mut depths = vec![None; blocks.len()];
    depths[0] = Some(0);
    let (mut pending, mut left) = (vec![(0, 0)], None);
    while let Some((number, mut depth)) = pending.pop() {
        for token in &tokens[blocks[number].tokens.clone()] {
            let (needs, leaves) = token.word.stack_effect();
            if depth < needs {
                let needs = values(needs);
                return Err(token.problem(format!("it needs {needs}, but the stack has {depth}")));
            }
            depth = depth - needs + leaves;
        }
        if number + 1 == blocks.len() {
            left = Some(depth);
        }
        for &next in &blocks[number].successors {
            match depths[next].replace(depth) {
                None => pending.push((next, depth)),
                Some(other) if other == depth => {}
                Some(other) => {
                    return Err(tokens[blocks[next].tokens.start].problem(format!(
                        "one path arrives with {} on the stack, and another with {depth}",
                        values(other)
                    )));
                }
            }
        }
    }
    match left {
        Some(left) if left == results => Ok(depths),
        Some(left) => {
            Err(Problem::at_end(format!("the stack has {}, but must have {results}", values(left))))
        }
        None => Err(Problem::at_end("no path leads here, so the expression never ends")),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'t> {
    Variable(&'t str),
    Array(&'t str),
}

fn names(tokens: &[Token<'_>], blocks: &[Block]) -> Result<(), Problem> {
    let mut setters: HashMap<Name<'_>, HashSet<usize>> = HashMap::new();
    let mut inherited = Vec::new();
    for (number, block) in blocks.iter().enumerate() {
        for token in &tokens[block.tokens.clone()] {
            let (name, sets) = match token.word {
                Word::Store(name) => (Name::Variable(name), true),
                Word::Load(name) => (Name::Variable(name), false),
                Word::Declare(name, _) | Word::Resize(name) => (Name::Array(name), true),
                Word::StoreItem(name) | Word::LoadItem(name) => (Name::Array(name), false),
                _ => continue,
            };
            let setters = setters.entry(name).or_default();
            if matches!(token.word, Word::Declare(..)) && !setters.is_empty() {
                return Err(token.problem("this array is declared twice"));
            } else if sets {
                setters.insert(number);
            } else if !setters.contains(&number) {
                inherited.push((name, number, token));
            }
        }
    }

    let mut unset = HashMap::new();
    for (name, number, token) in inherited {
        let setters = &setters[&name];
        if unset.entry(name).or_insert_with(|| reached_avoiding(blocks, setters))[number] {
            let what = match name {
                Name::Variable(_) => "the variable is not set",
                Name::Array(_) => "the array is not declared",
            };
            let when = if setters.is_empty() { "anywhere" } else { "on every path to here" };
            return Err(token.problem(format!("{what} {when}")));
        }
    }
    Ok(())
}

/// For each block, whether a path gets to its start without running any of `avoided`.
fn reached_avoiding(blocks: &[Block], avoided: &HashSet<usize>) -> Vec<bool> {
    let mut reached = vec![false; blocks.len()];
    let mut pending = vec![0];
    while let Some(number) = pending.pop() {
        if !std::mem::replace(&mut reached[number], true) && !avoided.contains(&number) {
            pending.extend(&blocks[number].successors);
        }
    }
    reached
}

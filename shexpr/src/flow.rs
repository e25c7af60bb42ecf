//! Cuts the tokens into blocks at labels and jumps, and lays regions over the blocks.
//!
//! The blocks keep the order of the text. A variable holds the number of the next block to run,
//! and a block that a path may pass over tests it. Each backward jump ends a loop that starts at
//! its target, or earlier if that makes the loops nest. So any jumps fit, and no code is copied.

use std::collections::HashMap;
use std::ops::Range;

use shcore::Scalar;

use crate::error::Problem;
use crate::limits;
use crate::token::{Token, Word};

/// Tokens that run one after another. The last block never jumps.
#[derive(Default)]
pub struct Block {
    pub tokens: Range<usize>,
    /// The block that its last token may jump to.
    pub target: Option<usize>,
    /// The blocks that may run next.
    pub successors: Vec<usize>,
    /// Whether a pixel may pass it on the way to another block.
    pub may_be_skipped: bool,
    /// How many loops start before it.
    pub loops_opened: usize,
    pub closes_loop: bool,
}

pub fn blocks(tokens: &[Token<'_>]) -> Result<Vec<Block>, Problem> {
    let mut starts = vec![0];
    let mut labels = HashMap::new();
    for (position, token) in tokens.iter().enumerate() {
        match token.word {
            Word::Label(name) if labels.insert(name, starts.len()).is_some() => {
                return Err(token.problem("this label is defined twice"));
            }
            Word::Label(_) => starts.push(position),
            Word::Jump(_) => starts.push(position + 1),
            _ => {}
        }
        if starts.len() > limits::BRANCHES + 1 {
            let most = limits::BRANCHES;
            return Err(token.problem(format!("there are more than {most} labels and jumps")));
        }
    }

    let ends = starts[1..].iter().copied().chain([tokens.len()]);
    let mut blocks = Vec::new();
    for (number, (&start, end)) in starts.iter().zip(ends).enumerate() {
        let mut block = Block { tokens: start..end, ..Block::default() };
        let mut always_jumps = false;
        if let [before @ .., jump @ Token { word: Word::Jump(name), .. }] = &tokens[start..end] {
            let target = labels.get(name).ok_or_else(|| jump.problem("there is no such label"))?;
            // `1 name#` is the language's only way to write an unconditional jump.
            always_jumps = matches!(before.last(), Some(Token { word: Word::Number(condition), .. })
                if condition.cast(Scalar::F32).as_float() > 0.0);
            block.target = Some(*target);
        }
        let following = Some(number + 1).filter(|&next| next < starts.len() && !always_jumps);
        block.successors = block.target.into_iter().chain(following).collect();
        blocks.push(block);
    }
    lay_regions(tokens, &mut blocks)?;
    Ok(blocks)
}

fn lay_regions(tokens: &[Token<'_>], blocks: &mut [Block]) -> Result<(), Problem> {
    let mut loops: Vec<Range<usize>> = Vec::new();
    for source in 0..blocks.len() {
        let Some(target) = blocks[source].target else { continue };
        let skipped = if target > source {
            source + 1..target
        } else if loops.len() == limits::BACKWARD_JUMPS {
            let jump = &tokens[blocks[source].tokens.end - 1];
            return Err(jump.problem(format!("more than {} jumps go backward", loops.len())));
        } else {
            let around = loops.iter().filter(|earlier| earlier.contains(&target));
            let start = around.map(|earlier| earlier.start).min().unwrap_or(target);
            loops.push(start..source + 1);
            blocks[start].loops_opened += 1;
            blocks[source].closes_loop = true;
            start..target
        };
        blocks[skipped].iter_mut().for_each(|block| block.may_be_skipped = true);
    }
    Ok(())
}

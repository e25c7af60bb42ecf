//! `sortN` and its relatives, without branches. The compiler drops the steps that are not used.

use shcore::sorting_network;
use shcore::term::Term;

use crate::arithmetic::{greater, lesser};

#[derive(Clone, Copy)]
pub enum Ranking {
    Sort,
    ArgSort,
    ArgMin,
    ArgMax,
}

/// A value, and where it was.
type Entry<'w> = [Term<'w>; 2];

impl Ranking {
    /// What replaces `items`, which have one type. Both lists start with the deepest.
    pub fn apply(self, mut items: Vec<Term<'_>>) -> Vec<Term<'_>> {
        match self {
            Self::Sort => {
                for (low, high) in sorting_network::pairs(items.len()) {
                    let (a, b) = (items[low], items[high]);
                    (items[low], items[high]) = (lesser(a, b), greater(b, a));
                }
                items.into_iter().rev().collect()
            }
            Self::ArgSort => {
                let mut entries: Vec<_> = numbered(items).collect();
                for (low, high) in sorting_network::pairs(entries.len()) {
                    let (a, b) = (entries[low], entries[high]);
                    let swapped = b[0].lt(a[0]) | (b[0].equals(a[0]) & b[1].lt(a[1]));
                    (entries[low], entries[high]) = (choose(swapped, b, a), choose(swapped, a, b));
                }
                entries.iter().rev().map(|entry| entry[1]).collect()
            }
            Self::ArgMin => first_best(items, Term::lt),
            Self::ArgMax => first_best(items, Term::gt),
        }
    }
}

fn numbered(items: Vec<Term<'_>>) -> impl Iterator<Item = Entry<'_>> {
    items.into_iter().zip(0i128..).map(|(item, index)| [item, item.lit(index)])
}

fn choose<'w>(condition: Term<'w>, then: Entry<'w>, otherwise: Entry<'w>) -> Entry<'w> {
    [0, 1].map(|part| condition.select(then[part], otherwise[part]))
}

fn first_best<'w>(
    items: Vec<Term<'w>>,
    beats: fn(Term<'w>, Term<'w>) -> Term<'w>,
) -> Vec<Term<'w>> {
    let best = numbered(items).reduce(|best, next| choose(beats(next[0], best[0]), next, best));
    best.map(|best| best[1]).into_iter().collect()
}

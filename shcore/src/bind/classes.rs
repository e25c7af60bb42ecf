//! The sizes that every run checks to be equal, which the compiler can treat as one.

use std::collections::HashMap;

use super::Root;
use super::sizes::Rules;
use crate::error::Result;
use crate::graph::Graph;

#[derive(Clone)]
pub(crate) struct SizeClasses(HashMap<Root, Root>);

impl SizeClasses {
    pub fn new(graph: &Graph) -> Result<Self> {
        let mut classes = Self(HashMap::new());
        for (a, b) in Rules::new(graph)?.equal {
            match (classes.leader(a), classes.leader(b)) {
                (a, b) if a == b => {}
                (Root::Output, other) => _ = classes.0.insert(other, Root::Output),
                (a, b) => _ = classes.0.insert(a, b),
            }
        }
        Ok(classes)
    }

    /// The one size that stands for all that equal `root`.
    pub fn leader(&self, root: Root) -> Root {
        std::iter::successors(Some(root), |root| self.0.get(root).copied()).last().unwrap_or(root)
    }
}

//! What the stand-ins for curves and exponentials are both made with.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::scalar::Constant;
use crate::ssa::{Node, Writer};
use crate::term::Term;

/// Coefficients, from the constant up.
pub type Polynomial = SmallVec<[f64; 12]>;

/// The cheapest instructions of a target.
#[derive(Clone, Copy)]
pub struct Arithmetic<'a> {
    pub writer: &'a Writer,
    pub fused: bool,
}

impl<'a> Arithmetic<'a> {
    /// `a * b + c`, rounded once or twice.
    pub fn mul_add(self, a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }

    pub fn look_up(self, entries: &Arc<[Constant]>, index: Term<'a>) -> Term<'a> {
        let table = self.writer.function().add_table(entries);
        self.writer.push(Node::Table(table), entries[0].ty(), &[index])
    }
}

/// The polynomial through `points`, with coefficients that are `f32`s.
pub fn through(points: &[(f64, f64)]) -> Polynomial {
    let mut differences: Polynomial = points.iter().map(|point| point.1).collect();
    for order in 1..points.len() {
        for index in (order..points.len()).rev() {
            let run = points[index].0 - points[index - order].0;
            differences[index] =
                if run == 0.0 { 0.0 } else { (differences[index] - differences[index - 1]) / run };
        }
    }
    // Newton's form is multiplied out from its innermost term.
    for first in (0..points.len() - 1).rev() {
        (first..points.len() - 1)
            .for_each(|power| differences[power] -= points[first].0 * differences[power + 1]);
    }
    differences.iter().map(|&coefficient| f64::from(coefficient as f32)).collect()
}

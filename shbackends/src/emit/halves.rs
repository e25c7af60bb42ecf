//! Arithmetic and comparisons on `f16`, for a target that has them.

use inkwell::values::BasicValueEnum;
use shcore::Scalar;
use shcore::op::Op;
use shcore::term::Term;

use super::ir::{Built, Ir, shaped};

impl<'c> Ir<'c> {
    /// The bits of an `f16` term as LLVM's `half`.
    pub(super) fn half(&self, bits: Term<'_>) -> BasicValueEnum<'c> {
        let ty = shaped(self.context.f16_type().into(), self.lanes(bits));
        self.builder.build_bit_cast(self.value(bits), ty, "").built()
    }

    /// The reverse of [`half`](Self::half).
    pub(super) fn half_bits(&self, half: BasicValueEnum<'c>, lanes: Option<usize>) -> Term<'_> {
        let bits = self.builder.build_bit_cast(half, self.ty(Scalar::F16, lanes), "").built();
        self.term(Scalar::F16, bits)
    }

    /// Compares an even number of lanes two at a time. LLVM would split more into single ones.
    pub(super) fn compare_pairs<'a>(
        &'a self,
        op: Op,
        sides: &[Term<'a>],
        lanes: usize,
    ) -> Term<'a> {
        let sides = [sides[0], sides[1]].map(|side| self.spread(side, Some(lanes)));
        let outcomes = (0..lanes).step_by(2).flat_map(|lane| {
            let pairs = sides.map(|side| self.shuffle(side, side, lane..lane + 2));
            self.scalars(Term::apply(op, &pairs))
        });
        self.vector(&outcomes.collect::<Vec<_>>())
    }
}

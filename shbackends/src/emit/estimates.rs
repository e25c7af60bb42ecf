//! The GPU's approximate instructions.

use inkwell::intrinsics::Intrinsic;
use shcore::Scalar;
use shcore::op::Op;
use shcore::term::Term;

use super::ir::Ir;

/// The intrinsic that computes `op`, if that is an estimate.
///
/// Keeping denormals costs a test and two multiplications, so they go where the library allows it.
pub fn intrinsic(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::EstimateDiv => "llvm.nvvm.div.full",
        Op::EstimateSqrt => "llvm.nvvm.sqrt.approx.f",
        Op::EstimateRsqrt => "llvm.nvvm.rsqrt.approx.f",
        Op::EstimateExp2 => "llvm.nvvm.ex2.approx.ftz",
        Op::EstimateLog2 => "llvm.nvvm.lg2.approx.f",
        Op::EstimateSin => "llvm.nvvm.sin.approx.ftz.f",
        Op::EstimateCos => "llvm.nvvm.cos.approx.ftz.f",
        _ => return None,
    })
}

impl Ir<'_> {
    /// Calls an `f32` intrinsic that takes no vectors, for each lane.
    pub(super) fn estimate<'a>(
        &'a self,
        name: &str,
        operands: &[Term<'a>],
        lanes: Option<usize>,
    ) -> Term<'a> {
        let is_overloaded = Intrinsic::find(name).is_some_and(|found| found.is_overloaded());
        let types = Vec::from_iter(is_overloaded.then(|| self.ty(Scalar::F32, None)));
        let in_lane = |lane: usize| {
            let pick = |&operand| self.value(self.lane(operand, self.int(Scalar::I32, lane)));
            let arguments: Vec<_> = operands.iter().map(pick).collect();
            self.term(Scalar::F32, self.intrinsic(name, &types, &arguments))
        };
        match lanes {
            Some(lanes) => self.vector(&(0..lanes).map(in_lane).collect::<Vec<_>>()),
            None => in_lane(0),
        }
    }
}

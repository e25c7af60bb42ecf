//! The upper half of a product.

use inkwell::values::InstructionOpcode as Code;
use shcore::Scalar;
use shcore::term::Term;

use super::ir::{Built, Flavor, Ir, shaped};

impl Ir<'_> {
    pub(super) fn mul_high<'a>(
        &'a self,
        a: Term<'a>,
        b: Term<'a>,
        lanes: Option<usize>,
    ) -> Term<'a> {
        let (ty, [a, b]) = (a.ty(), [a, b].map(|term| self.spread(term, lanes)));
        // LLVM's own rewrites of the operands would hide this instruction from it.
        if let (Flavor::X86, Scalar::I16, Some(lanes @ 8..)) = (self.flavor, ty, lanes) {
            let (each, name) = match lanes.min(self.register_bytes / 2) {
                32 => (32, "llvm.x86.avx512.pmulh.w.512"),
                16 => (16, "llvm.x86.avx2.pmulh.w"),
                _ => (8, "llvm.x86.sse2.pmulh.w"),
            };
            let part = |start| {
                let parts =
                    [a, b].map(|term| self.value(self.shuffle(term, term, start..start + each)));
                self.term(ty, self.intrinsic(name, &[], &parts))
            };
            return self.concatenate((0..lanes).step_by(each).map(part).collect());
        }
        let context = self.context;
        let doubles =
            [context.i16_type(), context.i32_type(), context.i64_type(), context.i128_type()];
        let double = shaped(doubles[ty.bytes().ilog2() as usize].into(), lanes);
        let extend = if ty.is_signed() { Code::SExt } else { Code::ZExt };
        let count = self.spread(self.int(ty, ty.bits()), lanes);
        let [a, b, count] = [a, b, count]
            .map(|term| self.builder.build_cast(extend, self.value(term), double, "").built());
        let product = self.builder.build_binop(Code::Mul, a, b, "").built();
        let upper = self.builder.build_binop(Code::LShr, product, count, "").built();
        self.term(ty, self.builder.build_cast(Code::Trunc, upper, self.ty(ty, lanes), "").built())
    }
}

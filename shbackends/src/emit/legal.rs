//! The operations that may reach LLVM. It meets others by aborting, or by calling a math library.

use shcore::Scalar::{self, F16, F32};
use shcore::library::Features;
use shcore::op::Op::{self, *};
use shcore::ssa::{Function, Node};
use shcore::{Error, Result};

use super::estimates;

/// Refuses a function with an operation that a target with `features` has no instructions for.
pub fn check_operations(function: &Function, features: Features) -> Result<()> {
    function.iter().try_for_each(|(_, instruction)| {
        match (instruction.node, &instruction.args[..]) {
            (Node::Op(op), &[.., last]) if !is_legal(op, function[last].ty, features) => {
                let (from, to) = (function[last].ty, instruction.ty);
                Err(Error::Device(format!("the device cannot compute `{op}` from {from} to {to}")))
            }
            _ => Ok(()),
        }
    })
}

/// Whatever is not listed is refused, so a new operation is until the emitter has it.
fn is_legal(op: Op, ty: Scalar, features: Features) -> bool {
    let computes = ty != F16 || features.half_arithmetic;
    match op {
        Select | Bitcast(_) => true,
        Cast(to) if ty == F16 || to == F16 => features.half && (ty == F32 || to == F32),
        Cast(to) => to.is_float() || !ty.is_float(),
        Add | Sub | Mul | Neg | Abs | Lesser | Greater | Lt | Le | Eq | Ne => computes,
        Fma => computes && features.fma,
        Div | Sqrt | CastInRange(_) => ty != F16,
        Floor | Ceil | Trunc | RoundEven => ty != F16 && features.rounding,
        Rem | Min | Max | Not | And | Or | Xor | Shl | Shr | CountOnes | LeadingZeros | MulHigh
        | SaturatingAdd | SaturatingSub => !ty.is_float(),
        _ => features.estimates && ty == F32 && estimates::intrinsic(op).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use shcore::graph::Math;
    use shcore::ssa::expand;

    use super::*;

    fn applying(op: Op, ty: Scalar) -> Option<Function> {
        let types = &[if op == Select { Scalar::Bool } else { ty }, ty, ty][..op.arity()];
        let mut function = Function::default();
        let uniform = |&ty| function.push(Node::Uniform { port: 0, component: 0 }, ty, &[]);
        let operands: Vec<_> = types.iter().map(uniform).collect();
        function.push(Node::Op(op), op.result(types)?, &operands);
        Some(function)
    }

    #[test]
    fn what_llvm_cannot_lower_is_an_error() {
        let refusal = |op, ty, features| {
            check_operations(&applying(op, ty).unwrap(), features).unwrap_err().to_string()
        };
        assert_eq!(
            refusal(Sin, Scalar::F64, Features::ALL),
            "the device cannot compute `sin` from f64 to f64"
        );
        refusal(Rem, F32, Features::ALL);
        refusal(Cast(F16), Scalar::F64, Features::ALL);
        refusal(EstimateSin, Scalar::F64, Features::ALL);
        for (op, ty) in [(Fma, F32), (Floor, F32), (Add, F16), (Cast(F32), F16), (EstimateSin, F32)]
        {
            refusal(op, ty, Features::NONE);
        }
    }

    #[test]
    fn the_library_leaves_only_legal_operations() {
        let recent_cpu = Features { half_arithmetic: false, estimates: false, ..Features::ALL };
        let functions = Op::all().flat_map(|op| Scalar::ALL.map(|ty| applying(op, ty))).flatten();
        for function in functions {
            for features in [Features::NONE, recent_cpu, Features::ALL] {
                for math in [Math::Exact, Math::Fast] {
                    check_operations(&expand(&function, math, features), features).unwrap();
                }
            }
        }
    }
}

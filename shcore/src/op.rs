//! The table of scalar operations: each one's name, types and meaning.
//!
//! Every operation is total and pure. The verifiers, printers, constant folder and interpreters
//! all read this table.

use crate::library;
use crate::scalar::{Constant, Scalar};

/// The operand types that an operation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Any type.
    Any,
    /// Integers and floats.
    Number,
    /// Integers and `bool`.
    Bits,
    /// Integers.
    Int,
    /// Floats.
    Float,
}

impl Class {
    /// Whether `ty` belongs to the class.
    pub fn contains(self, ty: Scalar) -> bool {
        match self {
            Self::Any => true,
            Self::Number => ty != Scalar::Bool,
            Self::Bits => !ty.is_float(),
            Self::Int => ty.is_int(),
            Self::Float => ty.is_float(),
        }
    }
}

/// How an operation's result follows from its operands.
enum Meaning {
    /// On the mathematical values, then wrapped or rounded to the operands' type.
    Arithmetic(fn([i128; 3], Scalar) -> i128, fn([f64; 3], Scalar) -> f64),
    /// A `bool`, from how the two operands are ordered.
    Compare(fn(Option<std::cmp::Ordering>) -> bool),
    /// Whatever its expansion in [`library`] computes.
    Library,
    /// Its types follow a rule of its own.
    Special,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $(($to:ty))? $name:literal $class:ident $arity:literal $meaning:tt)*) => {
        /// An operation on scalars. Unless it says otherwise, operands and result have one type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op { $($(#[$doc])* $op $(($to))?),* }

        impl Op {
            /// Every operation, with conversions to every type.
            pub fn all() -> impl Iterator<Item = Self> {
                let mut all = Vec::new();
                $(operations!(@each all $op $($to)?);)*
                all.into_iter()
            }

            /// The name in printed graphs.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op { .. } => $name),* }
            }

            /// The operand types that it takes.
            pub fn class(self) -> Class {
                match self { $(Self::$op { .. } => Class::$class),* }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self { $(Self::$op { .. } => $arity),* }
            }

            #[allow(unused_variables)]
            fn meaning(self) -> Meaning {
                match self { $(Self::$op { .. } => operations!(@meaning $meaning)),* }
            }
        }
    };
    (@each $all:ident $op:ident) => { $all.extend([Self::$op]) };
    (@each $all:ident $op:ident $to:ty) => { $all.extend(Scalar::ALL.map(Self::$op)) };
    (@meaning { |$($v:ident),*; $ty:ident| int $int:expr }) => {
        Meaning::Arithmetic(|[$($v,)* ..], $ty| $int, |_, _| f64::NAN)
    };
    (@meaning { |$($v:ident),*; $ty:ident| float $float:expr }) => {
        Meaning::Arithmetic(|_, _| 0, |[$($v,)* ..], $ty| $float)
    };
    (@meaning { |$($v:ident),*; $ty:ident| $int:expr, $float:expr }) => {
        Meaning::Arithmetic(|[$($v,)* ..], $ty| $int, |[$($v,)* ..], $ty| $float)
    };
    (@meaning { $($order:pat_param)|+ => true }) => {
        Meaning::Compare(|order| matches!(order, $($order)|+))
    };
    (@meaning $other:ident) => { Meaning::$other };
}

use std::cmp::Ordering::{Equal, Greater, Less};

// An f64 is wide enough that rounding twice cannot change an f32 or f16 sum, product,
// quotient or root, nor an f16 fused multiply-add.
operations! {
    /// `a + b`, wrapping.
    Add "add" Number 2 { |a, b; t| a + b, a + b }
    /// `a - b`, wrapping.
    Sub "sub" Number 2 { |a, b; t| a - b, a - b }
    /// `a * b`, wrapping.
    Mul "mul" Number 2 { |a, b; t| a.wrapping_mul(b), a * b }
    /// `a / b`. Integers truncate, wrap, and give 0 for a zero divisor.
    Div "div" Number 2 { |a, b; t| a.checked_div(b).unwrap_or(0), a / b }
    /// `a % b`, with the sign of `a`. Integers give 0 for a zero divisor.
    Rem "rem" Number 2 { |a, b; t| a.checked_rem(b).unwrap_or(0), a % b }
    /// `-a`, wrapping.
    Neg "neg" Number 1 { |a; t| -a, -a }
    /// The magnitude, wrapping.
    Abs "abs" Number 1 { |a; t| a.abs(), a.abs() }
    /// The lesser operand, ignoring a NaN; `b` if they compare equal.
    Min "min" Number 2 { |a, b; t| a.min(b), if a < b || b.is_nan() { a } else { b } }
    /// The greater operand, ignoring a NaN; `b` if they compare equal.
    Max "max" Number 2 { |a, b; t| a.max(b), if a > b || b.is_nan() { a } else { b } }
    /// `if a < b { a } else { b }`, which is one instruction on x86.
    Lesser "lesser" Float 2 { |a, b; t| float if a < b { a } else { b } }
    /// `if a > b { a } else { b }`, which is one instruction on x86.
    Greater "greater" Float 2 { |a, b; t| float if a > b { a } else { b } }
    /// `a * b + c`, rounded once.
    Fma "fma" Float 3 { |a, b, c; t| float fused(a, b, c, t) }
    /// The square root.
    Sqrt "sqrt" Float 1 { |a; t| float a.sqrt() }
    /// Rounds down.
    Floor "floor" Float 1 { |a; t| float a.floor() }
    /// Rounds up.
    Ceil "ceil" Float 1 { |a; t| float a.ceil() }
    /// Rounds toward zero.
    Trunc "trunc" Float 1 { |a; t| float a.trunc() }
    /// Rounds halves away from zero.
    Round "round" Float 1 { |a; t| float a.round() }
    /// Rounds halves to even.
    RoundEven "round_even" Float 1 { |a; t| float a.round_ties_even() }

    /// `!a`.
    Not "not" Bits 1 { |a; t| int !a }
    /// `a & b`.
    And "and" Bits 2 { |a, b; t| int a & b }
    /// `a | b`.
    Or "or" Bits 2 { |a, b; t| int a | b }
    /// `a ^ b`.
    Xor "xor" Bits 2 { |a, b; t| int a ^ b }
    /// `a << b`, with the count masked.
    Shl "shl" Int 2 { |a, b; t| int a << count(b, t) }
    /// `a >> b`, with the count masked. Signed types keep their sign.
    Shr "shr" Int 2 { |a, b; t| int a >> count(b, t) }
    /// The number of set bits.
    CountOnes "count_ones" Int 1 { |a; t| int Constant::int(t, a).bits().count_ones().into() }
    /// The number of clear bits above the highest set one.
    LeadingZeros "leading_zeros" Int 1 {
        |a; t| int (Constant::int(t, a).bits().leading_zeros() + t.bits() - 64).into()
    }
    /// The upper half of `a * b`.
    MulHigh "mul_high" Int 2 { |a, b; t| int a.wrapping_mul(b) >> t.bits() }
    /// `a + b`, saturating.
    SaturatingAdd "saturating_add" Int 2 { |a, b; t| int saturate(a + b, t) }
    /// `a - b`, saturating.
    SaturatingSub "saturating_sub" Int 2 { |a, b; t| int saturate(a - b, t) }

    /// `a < b`, as a `bool`.
    Lt "lt" Any 2 { Some(Less) => true }
    /// `a <= b`, as a `bool`.
    Le "le" Any 2 { Some(Less | Equal) => true }
    /// `a == b`, as a `bool`.
    Eq "eq" Any 2 { Some(Equal) => true }
    /// `a != b`, as a `bool`.
    Ne "ne" Any 2 { None | Some(Less | Greater) => true }

    /// `if a { b } else { c }`, for a `bool` `a`.
    Select "select" Any 3 Special
    /// Rust's `as`, to any type but `bool`.
    Cast(Scalar) "cast" Any 1 Special
    /// A float to integer [`Cast`](Self::Cast) of a value that is known to fit.
    CastInRange(Scalar) "cast_in_range" Float 1 Special
    /// The same bits as another type of their size. A NaN's bits differ between backends.
    Bitcast(Scalar) "bitcast" Number 1 Special

    /// `a` with the sign of `b`, where a NaN counts as positive.
    CopySign "copysign" Float 2 Library
    /// `e^a`.
    Exp "exp" Float 1 Library
    /// `2^a`.
    Exp2 "exp2" Float 1 Library
    /// `e^a - 1`, accurate near zero.
    ExpM1 "exp_m1" Float 1 Library
    /// The natural logarithm.
    Ln "ln" Float 1 Library
    /// The logarithm to base 2.
    Log2 "log2" Float 1 Library
    /// The logarithm to base 10.
    Log10 "log10" Float 1 Library
    /// `ln(1 + a)`, accurate near zero.
    Ln1p "ln_1p" Float 1 Library
    /// `a` to the power `b`.
    Powf "powf" Float 2 Library
    /// The cube root.
    Cbrt "cbrt" Float 1 Library
    /// `sqrt(a^2 + b^2)`, with no overflow on the way.
    Hypot "hypot" Float 2 Library
    /// The sine of an angle in radians.
    Sin "sin" Float 1 Library
    /// The cosine of an angle in radians.
    Cos "cos" Float 1 Library
    /// The tangent of an angle in radians.
    Tan "tan" Float 1 Library
    /// The arcsine, from -pi/2 to pi/2.
    Asin "asin" Float 1 Library
    /// The arccosine, from 0 to pi.
    Acos "acos" Float 1 Library
    /// The arctangent, from -pi/2 to pi/2.
    Atan "atan" Float 1 Library
    /// The angle of the point (`b`, `a`), from -pi to pi.
    Atan2 "atan2" Float 2 Library
    /// The hyperbolic sine.
    Sinh "sinh" Float 1 Library
    /// The hyperbolic cosine.
    Cosh "cosh" Float 1 Library
    /// The hyperbolic tangent.
    Tanh "tanh" Float 1 Library
    /// The inverse hyperbolic sine.
    Asinh "asinh" Float 1 Library
    /// The inverse hyperbolic cosine.
    Acosh "acosh" Float 1 Library
    /// The inverse hyperbolic tangent.
    Atanh "atanh" Float 1 Library

    // Under `Math::Fast`, each of these is an approximate instruction if the target has one.
    /// An estimate of `a / b`.
    EstimateDiv "estimate_div" Float 2 Library
    /// An estimate of the square root.
    EstimateSqrt "estimate_sqrt" Float 1 Library
    /// An estimate of 1 over the square root.
    EstimateRsqrt "estimate_rsqrt" Float 1 Library
    /// An estimate of `2^a`.
    EstimateExp2 "estimate_exp2" Float 1 Library
    /// An estimate of the logarithm to base 2.
    EstimateLog2 "estimate_log2" Float 1 Library
    /// An estimate of the sine of an angle within a turn of zero.
    EstimateSin "estimate_sin" Float 1 Library
    /// An estimate of the cosine of an angle within a turn of zero.
    EstimateCos "estimate_cos" Float 1 Library
}

fn fused(a: f64, b: f64, c: f64, ty: Scalar) -> f64 {
    match ty {
        Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        _ => a.mul_add(b, c),
    }
}

fn count(shift: i128, ty: Scalar) -> u32 {
    shift as u32 & (ty.bits() - 1)
}

fn saturate(value: i128, ty: Scalar) -> i128 {
    let (min, max) = ty.int_range();
    value.clamp(min, max)
}

impl Op {
    /// The result's type, or `None` if the operation does not take these operands.
    pub fn result(self, operands: &[Scalar]) -> Option<Scalar> {
        let &ty = operands.last()?;
        let alike =
            if self == Self::Select { operands.strip_prefix(&[Scalar::Bool])? } else { operands };
        let fits = operands.len() == self.arity()
            && self.class().contains(ty)
            && alike.iter().all(|&other| other == ty);
        fits.then_some(())?;
        match self {
            Self::Cast(to) => (to != Scalar::Bool).then_some(to),
            Self::CastInRange(to) => to.is_int().then_some(to),
            Self::Bitcast(to) => (to.bits() == ty.bits()).then_some(to),
            _ if self.is_comparison() => Some(Scalar::Bool),
            _ => Some(ty),
        }
    }

    /// Whether it compares two operands.
    pub fn is_comparison(self) -> bool {
        matches!(self.meaning(), Meaning::Compare(_))
    }

    /// Whether the [`library`] defines it.
    pub fn is_library(self) -> bool {
        matches!(self.meaning(), Meaning::Library)
    }

    /// Whether a target may compute it by an approximate instruction.
    pub fn is_estimate(self) -> bool {
        (Self::EstimateDiv..=Self::EstimateCos).contains(&self)
    }

    /// Applies the operation to operands that [`result`](Self::result) accepts.
    pub fn evaluate(self, operands: &[Constant]) -> Constant {
        let ty = operands[0].ty();
        let ints = || std::array::from_fn(|i| operands.get(i).map_or(0, |c| c.as_int()));
        let floats = || std::array::from_fn(|i| operands.get(i).map_or(0.0, |c| c.as_float()));
        match self.meaning() {
            Meaning::Arithmetic(_, float) if ty.is_float() => {
                Constant::float(ty, float(floats(), ty))
            }
            Meaning::Arithmetic(int, _) => Constant::int(ty, int(ints(), ty)),
            Meaning::Compare(holds) => {
                let (a, b) = (operands[0], operands[1]);
                Constant::bool(holds(if ty.is_float() {
                    a.as_float().partial_cmp(&b.as_float())
                } else {
                    a.as_int().partial_cmp(&b.as_int())
                }))
            }
            Meaning::Library => library::evaluate(self, operands),
            Meaning::Special => match self {
                Self::Cast(to) | Self::CastInRange(to) => operands[0].cast(to),
                Self::Bitcast(to) => Constant::from_bits(to, operands[0].bits()),
                _ => operands[if operands[0].is_true() { 1 } else { 2 }],
            },
        }
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

//! The x86 instructions that change the width of lanes while they compute.

use shcore::Scalar::{self, F32, I16, I32, U8};
use shcore::op::Op;
use shcore::plan::Level;
use shcore::ssa::{Node, Value};
use shcore::term::Term;

use super::{Emitter, Flavor, Ir};

/// The words that a pack takes from one operand before it turns to the other.
const BLOCK: usize = 4;

impl Ir<'_> {
    /// The registers that `vector` fills.
    fn registers<'a>(&'a self, vector: Term<'a>) -> Vec<Term<'a>> {
        let lanes = self.register_bytes / vector.ty().bytes();
        let starts = (0..self.lanes(vector).unwrap_or(0)).step_by(lanes);
        starts.map(|start| self.shuffle(vector, vector, start..start + lanes)).collect()
    }

    /// An instruction on two registers. `names` are its intrinsics for 128, 256 and 512 bits.
    fn on_registers(&self, names: [&str; 3], result: Scalar, operands: [Term<'_>; 2]) -> Term<'_> {
        let name = format!("llvm.x86.{}", names[(self.register_bytes / 16).ilog2() as usize]);
        self.term(result, self.intrinsic(&name, &[], &operands.map(|term| self.value(term))))
    }

    /// The nearest integers to a register of floats, and `i32::MIN` for those that have none.
    fn round_or_least(&self, floats: Term<'_>) -> Term<'_> {
        const CURRENT_ROUNDING: i32 = 4;
        let (name, operands) = match self.register_bytes {
            16 => ("sse2.cvtps2dq", vec![floats]),
            32 => ("avx.cvt.ps2dq.256", vec![floats]),
            _ => {
                let unused = self.spread(self.int(I32, 0), self.lanes(floats));
                let (all, rounding) = (self.int(I16, -1), self.int(I32, CURRENT_ROUNDING));
                ("avx512.mask.cvtps2dq.512", vec![floats, unused, all, rounding])
            }
        };
        let operands: Vec<_> = operands.into_iter().map(|term| self.value(term)).collect();
        self.term(I32, self.intrinsic(&format!("llvm.x86.{name}"), &[], &operands))
    }

    /// Up to four registers of `i32`s, saturated to bytes. They take turns, a [`BLOCK`] at a time.
    fn pack<'a>(&'a self, words: &[Term<'a>]) -> Term<'a> {
        let both = |some: &[Term<'a>]| [some[0], some[some.len() - 1]];
        let signed = ["sse2.packssdw.128", "avx2.packssdw", "avx512.packssdw.512"];
        let unsigned = ["sse2.packuswb.128", "avx2.packuswb", "avx512.packuswb.512"];
        let halves: Vec<_> =
            words.chunks(2).map(|pair| self.on_registers(signed, I16, both(pair))).collect();
        self.on_registers(unsigned, U8, both(&halves))
    }
}

impl<'a> Emitter<'a, '_> {
    fn fills_registers(&self) -> bool {
        self.ir.flavor == Flavor::X86
            && (4 * self.shape.lanes).is_multiple_of(self.ir.register_bytes)
    }

    /// The operands of `value`, if it applies `op`.
    fn operands(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        let instruction = &self.shape.pass.function()[value];
        (instruction.node == Node::Op(op)).then_some(&instruction.args[..])
    }

    /// Interleaved bytes, if some are rounded floats, whose clamps the packs then stand in for.
    pub(super) fn packed(&self, channels: &[Value]) -> Option<Term<'a>> {
        let (ir, lanes, count) = (self.ir, self.shape.lanes, channels.len());
        // The oldest processors cannot shuffle bytes.
        let shuffles = count == 1 || ir.register_bytes > 16;
        (self.fills_registers() && count <= 4 && shuffles).then_some(())?;
        let floats: Vec<_> = channels.iter().map(|&channel| self.unclamped(channel)).collect();
        (2 * floats.iter().flatten().count() > count).then_some(())?;
        let registers = |term| ir.registers(ir.spread(term, Some(lanes)));
        let words = channels.iter().zip(floats).map(|(&channel, float)| match float {
            Some(float) => {
                registers(float).into_iter().map(|each| ir.round_or_least(each)).collect()
            }
            None => registers(self.values[channel].cast(I32)),
        });
        let words: Vec<Vec<Term<'a>>> = words.collect();
        let (width, padded) = (ir.register_bytes / 4, count.next_power_of_two());
        let in_turn: Vec<Term<'a>> = (0..lanes / width * padded)
            .map(|at| words[(at % padded).min(count - 1)][at / padded])
            .collect();
        let bytes = ir.concatenate(in_turn.chunks(4).map(|four| ir.pack(four)).collect());
        let place = |sample: usize| {
            let (pixel, channel) = (sample / count, sample % count);
            let (register, lane) = (pixel / width * padded + channel, pixel % width);
            register / 4 * 4 * width + (lane / BLOCK * 4 + register % 4) * BLOCK + lane % BLOCK
        };
        Some(ir.shuffle(bytes, bytes, (0..lanes * count).map(place)))
    }

    /// A float that gives the byte `sample` when it is rounded by `round_or_least` and saturated.
    fn unclamped(&self, sample: Value) -> Option<Term<'a>> {
        let function = self.shape.pass.function();
        let word = self.operands(sample, Op::Cast(U8))?[0];
        let rounded = self.operands(word, Op::CastInRange(I32))?[0];
        let clamped = self.operands(rounded, Op::RoundEven)?[0];
        let fact = |value| self.facts()[value].float();
        (function[clamped].ty == F32 && !fact(clamped).nan).then_some(())?;
        (fact(clamped).low >= 0.0 && fact(clamped).high <= 255.0).then_some(())?;
        let without = |value, op, limit| {
            let &[inner, constant] = self.operands(value, op)? else { return None };
            (function.as_constant(constant)?.as_float() == limit).then_some(inner)
        };
        let floored = without(clamped, Op::Lesser, 255.0).filter(|&inner| !fact(inner).nan);
        let floored = floored.unwrap_or(clamped);
        let free = without(floored, Op::Greater, 0.0).unwrap_or(floored);
        // What the host computes arrives without the steps that led to it.
        let (float, overflows) = (*self.values.get(free)?, fact(free).high >= f64::from(i32::MAX));
        // In this order a NaN passes, and ends as 0 like it does in the clamp.
        Some(if overflows { float.lit(255).lesser(float) } else { float })
    }

    /// `sum` by one instruction for each register, if it adds two products of 16-bit integers.
    pub(super) fn sum_of_products(&self, sum: Value) -> Option<Term<'a>> {
        let (ir, pass, lanes) = (self.ir, self.shape.pass, self.shape.lanes);
        let function = pass.function();
        (function[sum].ty == I32 && pass.levels()[sum] == Level::Pixel).then_some(())?;
        let products = self.operands(sum, Op::Add).filter(|_| self.fills_registers())?;
        let short = |value: Value| match function.as_constant(value) {
            Some(constant) => i16::try_from(constant.as_int()).is_ok().then_some(value),
            None => Some(self.operands(value, Op::Cast(I32))?[0])
                .filter(|&narrow| matches!(function[narrow].ty, Scalar::I8 | U8 | I16))
                .filter(|&narrow| self.values.contains_key(narrow)),
        };
        let factors = |product| {
            let factors = self.operands(product, Op::Mul)?;
            Some([short(factors[0])?, short(factors[1])?])
        };
        let both = [factors(products[0])?, factors(products[1])?];
        let [left, right] = [0, 1].map(|side| {
            let [a, b] = both.map(|of| ir.spread(self.values[of[side]].cast(I16), Some(lanes)));
            ir.registers(ir.shuffle(a, b, (0..2 * lanes).map(|at| at / 2 + at % 2 * lanes)))
        });
        let names = ["sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"];
        let sums = left.into_iter().zip(right).map(|(a, b)| ir.on_registers(names, I32, [a, b]));
        Some(ir.concatenate(sums.collect()))
    }
}

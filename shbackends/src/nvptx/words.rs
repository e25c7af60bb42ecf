//! Moves samples between memory and registers in the widest aligned accesses.

use std::ops::Range;

use inkwell::values::PointerValue;
use shcore::Scalar::{self, I32, U32};
use shcore::term::Term;

use crate::emit::Ir;

/// Cuts `bytes` into aligned accesses, as `(start, length)`, given that 0 is a multiple of `step`.
fn aligned_pieces(bytes: Range<i64>, step: usize) -> impl Iterator<Item = (i64, usize)> {
    let mut start = bytes.start;
    std::iter::from_fn(move || {
        let aligned = (start | step as i64).trailing_zeros();
        let length = 1 << aligned.min((bytes.end - start).checked_ilog2()?);
        start += length;
        Some((start - length, length as usize))
    })
}

/// `bytes` with each end moved out to where it takes one access, and not several.
pub fn rounded_out(bytes: Range<i64>, step: usize) -> Range<i64> {
    let step = step as i64;
    let out = |end: i64| match end.rem_euclid(step) {
        0 => end,
        rest => end - rest + (rest as u64).next_power_of_two() as i64,
    };
    -out(-bytes.start)..out(bytes.end)
}

/// The type and lanes in which `length` bytes of `sample`s move. NVPTX has no vectors of bytes.
fn transport(sample: Scalar, length: usize) -> (Scalar, usize) {
    let ty =
        if sample.bytes() >= 4 { sample } else { Scalar::int(8 * length.min(4) as u32, false) };
    (ty, length / ty.bytes())
}

/// The words that hold `bytes` from `base`, a multiple of `step`. `fixed` if the kernel never writes there.
pub fn load<'a, 'c>(
    ir: &'a Ir<'c>,
    base: PointerValue<'c>,
    sample: Scalar,
    bytes: Range<i64>,
    step: usize,
    fixed: bool,
) -> Vec<Term<'a>> {
    let piece = |(start, length)| {
        let (ty, lanes) = transport(sample, length);
        ir.scalars(ir.load_fixed(
            ir.offset(base, ir.int(I32, start)),
            ty,
            Some(lanes),
            length,
            fixed,
        ))
    };
    aligned_pieces(bytes, step).flat_map(piece).collect()
}

/// Stores `samples` from `base` on, which is a multiple of `step`.
pub fn store<'a, 'c>(ir: &'a Ir<'c>, base: PointerValue<'c>, samples: &[Term<'a>], step: usize) {
    let size = samples[0].ty().bytes();
    for (start, length) in aligned_pieces(0..(samples.len() * size) as i64, step) {
        let words = pack(&samples[start as usize / size..][..length / size]);
        ir.store(ir.offset(base, ir.int(I32, start)), ir.vector(&words), length);
    }
}

/// The words that [`load`] would give if `samples` lay in `bytes`.
pub fn as_loaded<'a>(samples: &[Term<'a>], bytes: Range<i64>, step: usize) -> Vec<Term<'a>> {
    let (first, size) = (bytes.start, samples[0].ty().bytes());
    let piece =
        |(start, length)| pack(&samples[(start - first) as usize / size..][..length / size]);
    aligned_pieces(bytes, step).flat_map(piece).collect()
}

/// The words of one access.
fn pack<'a>(samples: &[Term<'a>]) -> Vec<Term<'a>> {
    let sample = samples[0].ty();
    let (ty, _) = transport(sample, samples.len() * sample.bytes());
    let word = |parts: &[Term<'a>]| {
        let placed = parts.iter().zip(0..).map(|(part, index)| {
            part.bits().cast(ty.unsigned()) << (index * i128::from(sample.bits()))
        });
        placed.reduce(|a, b| a | b).unwrap_or(parts[0]).bitcast(ty)
    };
    samples.chunks(ty.bytes() / sample.bytes()).map(word).collect()
}

/// The samples in `words`.
pub fn unpack<'a>(words: &[Term<'a>], sample: Scalar) -> Vec<Term<'a>> {
    let parts = |&word: &Term<'a>| {
        (0..word.ty().bytes() / sample.bytes()).map(move |index| match index {
            0 if word.ty() == sample => word,
            _ => (word.cast(U32) >> (index as i128 * i128::from(sample.bits())))
                .cast(sample.unsigned())
                .bitcast(sample),
        })
    };
    words.iter().flat_map(parts).collect()
}

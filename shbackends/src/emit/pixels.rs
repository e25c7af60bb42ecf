//! Converts between interleaved samples and one vector for each channel.

use shcore::Scalar;
use shcore::op::Op;
use shcore::plan::Buffer;
use shcore::ssa::{Node, Value};
use shcore::term::Term;

use super::{Emitter, Flavor};

impl<'a> Emitter<'a, '_> {
    /// One channel of the pixels at `picks` in `samples`, `widened` if it is used only in 32-bit lanes.
    pub(super) fn deinterleave(
        &self,
        samples: Term<'a>,
        buffer: &Buffer,
        channel: usize,
        picks: &[usize],
        widened: bool,
    ) -> Term<'a> {
        let (ir, sample) = (self.ir, buffer.sample);
        if buffer.channels > 1 && matches!(buffer.pixel_bytes(), 2 | 4) && ir.flavor != Flavor::Gpu
        {
            // A shift and a mask do the work of both a shuffle and the widening that follows it.
            let pixels =
                ir.reinterpret(samples, Scalar::int(8 * buffer.pixel_bytes() as u32, false));
            let picked = ir.shuffle(pixels, pixels, picks.iter().copied());
            return (picked >> (channel as i128 * i128::from(sample.bits())))
                .cast(sample.unsigned())
                .bitcast(sample);
        }
        let places = picks.iter().map(|pick| pick * buffer.channels + channel);
        let count = ir.lanes(samples).unwrap_or(1);
        let is_plain = places.clone().eq(0..count);
        if widened && !is_plain && sample.bytes() < 4 && ir.permutes_bytes {
            let places: Vec<usize> = places.collect();
            let words = places.chunks(ir.register_bytes / 4).map(|some| self.padded(samples, some));
            return ir.concatenate(words.collect()).cast(sample.unsigned()).bitcast(sample);
        }
        ir.shuffle(samples, samples, places)
    }

    /// The samples at `places`, each in a word. One permutation picks them and brings in the zeros.
    fn padded(&self, samples: Term<'a>, places: &[usize]) -> Term<'a> {
        let (ir, bytes) = (self.ir, samples.ty().bytes());
        let (count, register) = (ir.lanes(samples).unwrap_or(1), ir.register_bytes / bytes);
        // It has room for the zeros only if one register holds all the samples.
        let end = places.iter().max().map_or(0, |last| (last + 1).next_multiple_of(register / 2));
        let start = end.min(count).saturating_sub(register);
        let fits = places.iter().all(|&place| place >= start);
        let near = if fits { start..start + register } else { 0..count.next_power_of_two() };
        let zeros = ir.spread(samples.lit(0), Some(near.len()));
        let word = |place: &usize| {
            std::iter::once(place - near.start)
                .chain(std::iter::repeat_n(near.len(), 4 / bytes - 1))
        };
        let samples = ir.shuffle(samples, samples, near.clone().map(|place| place % count));
        let floats = ir.hidden(ir.reinterpret(samples, Scalar::F32));
        let samples = ir.reinterpret(floats, samples.ty());
        ir.reinterpret(ir.shuffle(samples, zeros, places.iter().flat_map(word)), Scalar::U32)
    }

    /// The samples of all lanes' pixels, in memory order.
    pub(super) fn interleave(&self, channels: &[Value]) -> Term<'a> {
        if let Some(bytes) = self.packed(channels) {
            return bytes;
        }
        let (ir, function, lanes) = (self.ir, self.shape.pass.function(), self.shape.lanes);
        let vectors: Vec<Term<'a>> =
            channels.iter().map(|&channel| ir.spread(self.values[channel], Some(lanes))).collect();
        let (sample, count) = (vectors[0].ty(), channels.len());
        let narrowed = |&channel: &Value| {
            matches!(function[channel].node, Node::Op(Op::Cast(_)))
                && function[function[channel].args[0]].ty.bits() >= 32
        };
        if count > 1
            && count * sample.bytes() <= 4
            && channels.iter().any(narrowed)
            && ir.flavor != Flavor::Gpu
        {
            // The values come from 32-bit lanes, so each pixel is put together in its lane.
            let placed = vectors.iter().zip(0..).map(|(vector, index)| {
                vector.bits().cast(Scalar::U32) << (index * i128::from(sample.bits()))
            });
            let words = ir.reinterpret(placed.reduce(|a, b| a | b).unwrap_or(vectors[0]), sample);
            return ir.shuffle(
                words,
                words,
                (0..lanes * count).map(|index| index / count * 4 / sample.bytes() + index % count),
            );
        }
        let all = ir.concatenate(vectors);
        ir.shuffle(all, all, (0..lanes * count).map(|index| index % count * lanes + index / count))
    }
}

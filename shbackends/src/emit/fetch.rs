//! Loads from images.
//!
//! Every position is wrapped or clamped here, whatever the simplifier knows of it, so no mistake
//! in an earlier pass can reach memory outside an image.

use inkwell::llvm_sys::core::LLVMBuildGEP2;
use inkwell::types::{AsTypeRef, BasicType};
use inkwell::values::{AsValueRef, BasicValue, BasicValueEnum, PointerValue};
use shcore::Scalar::{self, *};
use shcore::plan::{Access, Area, Home};
use shcore::sampling::Wrap;
use shcore::ssa::{Channel, Value};
use shcore::term::Term;

use super::{Emitter, Flavor, Memory, WORD};
use crate::slots::Field;

/// Identifies a load that several fetches share.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Loaded {
    /// By the channels of a pixel: buffer, wrap, position, and which part.
    Pixel(usize, Wrap, [Value; 2], usize),
    /// By the neighbours of this fetch.
    Run(Value),
}

/// Where a fetch reads, before wrapping.
#[derive(Clone, Copy)]
pub(super) struct Position<'a, 'c> {
    pub buffer: usize,
    pub wrap: Wrap,
    pub x: Term<'a>,
    pub y: Term<'a>,
    /// The row's address, if the backend has it.
    pub row: Option<PointerValue<'c>>,
}

impl<'a, 'c> Emitter<'a, 'c> {
    pub(super) fn fetch(
        &mut self,
        value: Value,
        channel: Channel,
        wrap: Wrap,
        memory: Option<&dyn Memory<'a, 'c>>,
    ) -> Term<'a> {
        let shape = self.shape;
        let (buffer, args) = (&shape.buffers[channel.buffer], &shape.pass.function()[value].args);
        let key = |part| Loaded::Pixel(channel.buffer, wrap, [args[0], args[1]], part);
        let row = match (&shape.accesses.fetches[value], memory) {
            (Access::Sliding(_, Some(stream)) | Access::Scattered(Some(stream)), Some(memory)) => {
                Some(memory.row(*stream))
            }
            _ => None,
        };
        let at = Position {
            buffer: channel.buffer,
            wrap,
            x: self.values[args[0]],
            y: self.values[args[1]],
            row,
        };
        if let Some(&own) = self.on_chip.in_warp.get(&channel.buffer) {
            let column = wrap.apply(at.x, self.field(channel.buffer, Field::Width, I32));
            return self.ir.exchange(own, column);
        }
        let widened = !self.used_narrow.contains_key(value);
        let sample_in = |word: Term<'a>, byte: usize| {
            (word >> (byte % 4 * 8) as i128).cast(buffer.sample.unsigned()).bitcast(buffer.sample)
        };
        if let Some(neighbour) = self.neighbours.get(value).cloned() {
            let (word, byte) = self.neighbour(&neighbour, at);
            return sample_in(word, byte);
        }
        match (&shape.accesses.fetches[value], memory) {
            (Access::Streamed(stream, window), Some(memory)) => {
                let samples = self.once(key(0), |_| vec![memory.window(*stream, window)])[0];
                self.deinterleave(samples, buffer, channel.index, &window.picks, widened)
            }
            (&Access::Sliding(step, _), _) if self.ir.flavor != Flavor::Gpu => {
                let samples = self.once(key(0), |this| vec![this.slide(at, step)])[0];
                let last = shape.lanes - 1;
                let pick = |lane: usize| if step > 0 { lane } else { last - lane } * step.unsigned_abs() as usize;
                self.deinterleave(
                    samples,
                    buffer,
                    channel.index,
                    &(0..shape.lanes).map(pick).collect::<Vec<_>>(),
                    widened,
                )
            }
            _ => {
                if let (Area::Table(entries), Some(row), Some(_)) =
                    (buffer.size, row, self.ir.lanes(at.x))
                {
                    return self.entry(
                        row,
                        entries,
                        buffer.sample,
                        wrap.apply(at.x, self.ir.int(I32, entries)),
                    );
                }
                let byte = channel.index * buffer.sample.bytes();
                if self.nearby.contains_key(value) {
                    return sample_in(self.once(key(0), |this| vec![this.nearby(at)])[0], byte);
                }
                let is_vector = [at.x, at.y].iter().any(|&term| self.ir.lanes(term).is_some());
                let by_words =
                    buffer.pixel_bytes() % 4 == 0 || (is_vector && self.ir.flavor != Flavor::Gpu);
                if buffer.sample.bytes() >= 4 || !by_words {
                    return self.scattered(at, byte, buffer.sample);
                }
                // Gathers move whole words, and one word may hold several channels.
                let word = |this: &Self| vec![this.scattered(at, byte / 4 * 4, U32)];
                sample_in(self.once(key(byte / 4), word)[0], byte)
            }
        }
    }

    pub(super) fn once(
        &mut self,
        key: Loaded,
        load: impl FnOnce(&Self) -> Vec<Term<'a>>,
    ) -> Vec<Term<'a>> {
        self.loaded.iter().find_map(|region| region.get(&key).cloned()).unwrap_or_else(|| {
            let loaded = load(self);
            self.loaded.last_mut().map(|region| region.insert(key, loaded.clone()));
            loaded
        })
    }

    pub(super) fn wrapped(
        &self,
        buffer: usize,
        wrap: Wrap,
        index: Term<'a>,
        side: Field,
    ) -> Term<'a> {
        let size = self.field(buffer, side, I32);
        if wrap == Wrap::Clamp {
            return wrap.apply(index, size);
        }
        // Folding divides, so it is skipped where every lane is inside.
        let outside = self.ir.any(index.cast(U32).ge(size.cast(U32)));
        self.ir.choose(outside, || vec![wrap.apply(index, size)], || vec![index])[0]
    }

    /// The address of the one row that all lanes read.
    pub(super) fn row_at(
        &self,
        Position { buffer, wrap, y, row, .. }: Position<'a, 'c>,
    ) -> PointerValue<'c> {
        row.unwrap_or_else(|| {
            self.ir.pointer(self.row(buffer, self.wrapped(buffer, wrap, y, Field::Height)))
        })
    }

    /// The distance from the start of a row to `byte` bytes into the pixel at `column`.
    pub(super) fn byte_in_row(&self, buffer: usize, column: Term<'a>, byte: usize) -> Term<'a> {
        let offset = if self.shape.wide_offsets { I64 } else { I32 };
        column.cast(offset) * self.shape.buffers[buffer].pixel_bytes() as i128 + byte as i128
    }

    /// An address, and each lane's distance from it to `in_row` bytes into the row of `at`.
    pub(super) fn locate(
        &self,
        at: Position<'a, 'c>,
        in_row: Term<'a>,
    ) -> (PointerValue<'c>, Term<'a>) {
        let Position { buffer, wrap, y, .. } = at;
        if self.ir.lanes(y).is_none() {
            return (self.row_at(at), in_row);
        }
        let row = self.wrapped(buffer, wrap, y, Field::Height).cast(in_row.ty());
        (
            self.ir.pointer(self.field(buffer, Field::Address, I64)),
            row * self.field(buffer, Field::Stride, in_row.ty()) + in_row,
        )
    }

    /// The `ty` that starts `byte` bytes into the pixel at a position.
    pub(super) fn scattered(&self, at: Position<'a, 'c>, byte: usize, ty: Scalar) -> Term<'a> {
        let Position { buffer: index, wrap, x, .. } = at;
        let (ir, buffer) = (self.ir, &self.shape.buffers[index]);
        let pixel = buffer.pixel_bytes() as i128;
        let start = self.byte_in_row(index, self.wrapped(index, wrap, x, Field::Width), byte);
        // A word that would pass the end of its row is read from further left. Rows hold at least one.
        let overhangs = byte + ty.bytes() > buffer.pixel_bytes();
        let read_at = if overhangs {
            start.min((self.field(index, Field::Width, start.ty()) * pixel - WORD as i128).max(0))
        } else {
            start
        };
        let (base, distance) = self.locate(at, read_at);
        let alignment = if ir.flavor == Flavor::Gpu { ty.bytes() } else { 1 };
        let loaded =
            self.gather(base, distance, ty, alignment, !matches!(buffer.home, Home::Output { .. }));
        if overhangs { loaded >> ((start - read_at) * 8).cast(ty) } else { loaded }
    }

    /// The block of a row that holds the pixels at `x`, which moves by `step` from lane to lane.
    fn slide(&self, at: Position<'a, 'c>, step: i64) -> Term<'a> {
        let Position { buffer: index, x, .. } = at;
        let (ir, buffer, lanes) = (self.ir, &self.shape.buffers[index], self.shape.lanes);
        let (count, pixel) = (lanes * step.unsigned_abs() as usize, buffer.pixel_bytes() as i128);
        let row = self.row_at(at);
        let first = ir.lane(x, ir.int(I32, 0)) + i128::from(step.min(0)) * (lanes as i128 - 1);
        let pixels = |from: PointerValue<'c>, count: usize| {
            ir.load(from, buffer.sample, Some(count * buffer.channels), 1)
        };
        let inside = first.ge(0) & first.le(self.field(index, Field::Width, I32) - count as i128);
        let at_edge = || {
            let copy = ir.stack(buffer.sample, count * buffer.channels);
            self.copy_wrapped(at, row, first, count, copy);
            vec![pixels(copy, count)]
        };
        ir.choose(inside, || vec![pixels(ir.offset(row, first.cast(I64) * pixel), count)], at_edge)
            [0]
    }

    /// Copies `count` pixels of the `row` of `at`, from column `first` on.
    pub(super) fn copy_wrapped(
        &self,
        at: Position<'a, 'c>,
        row: PointerValue<'c>,
        first: Term<'a>,
        count: usize,
        to: PointerValue<'c>,
    ) {
        let (ir, buffer) = (self.ir, &self.shape.buffers[at.buffer]);
        let pixel = buffer.pixel_bytes() as i128;
        ir.count(ir.int(I32, 0), ir.int(I32, count), 1, |column| {
            let source = self.wrapped(at.buffer, at.wrap, first + column, Field::Width).cast(I64);
            let source = ir.offset(row, source * pixel);
            let samples = ir.load(source, buffer.sample, Some(buffer.channels), 1);
            ir.store(ir.offset(to, column * pixel), samples, 1);
        });
    }

    /// The `ty` at each of `distances` bytes from `base`. `fixed` if the kernel never writes there.
    pub(super) fn gather(
        &self,
        base: PointerValue<'c>,
        distances: Term<'a>,
        ty: Scalar,
        alignment: usize,
        fixed: bool,
    ) -> Term<'a> {
        let ir = self.ir;
        let one = |distance| ir.load_fixed(ir.offset(base, distance), ty, None, alignment, fixed);
        let Some(lanes) = ir.lanes(distances) else { return one(distances) };
        if ir.flavor == Flavor::Gpu {
            return ir.vector(&ir.scalars(distances).into_iter().map(one).collect::<Vec<_>>());
        }
        let (byte, mut index) =
            (ir.context.i8_type().as_type_ref(), ir.value(distances).as_value_ref());
        // SAFETY: the builder is positioned, and a pointer with a vector index gives a vector of pointers.
        let pointers = unsafe {
            BasicValueEnum::new(LLVMBuildGEP2(
                ir.builder.as_mut_ptr(),
                byte,
                base.as_value_ref(),
                &mut index,
                1,
                c"".as_ptr(),
            ))
        };
        let (result, all) =
            (ir.ty(ty, Some(lanes)), ir.value(ir.spread(ir.int(Bool, 1), Some(lanes))));
        let unused = result.into_vector_type().get_poison().as_basic_value_enum();
        ir.term(
            ty,
            ir.intrinsic(
                "llvm.masked.gather",
                &[result.as_basic_type_enum(), pointers.get_type()],
                &[pointers, all, unused],
            ),
        )
    }
}

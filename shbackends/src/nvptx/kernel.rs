//! The kernel that a pass becomes on the GPU. Each thread computes one vector of pixels.
//!
//! Its parameters are the address of a status word, the address of any slots that do not fit in
//! parameter space, and then the slots.

use inkwell::values::PointerValue;
use shcore::Scalar::{self, I32, I64, U8, U32, U64};
use shcore::plan::{Buffer, Home, Pass, Stream, Window};
use shcore::term::Term;

use crate::emit::{Built, Emitter, Ir, Memory, Shape};
use crate::slots::{Field, Slots};

/// Every device row starts at a multiple of this, which is also the widest access.
pub const ALIGNMENT: usize = 16;

/// The most slots that are passed as parameters, which are limited to 4 KiB.
pub const DIRECT_SLOTS: usize = 256;

/// The special registers that a kernel reads, in the order that the simulator passes them.
pub const REGISTERS: [&str; 8] =
    ["tid.x", "tid.y", "ntid.x", "ntid.y", "ctaid.x", "ctaid.y", "ctaid.z", "nctaid.y"];

const PTX_KERNEL_CONVENTION: u32 = 71;

/// The pixels for each thread: enough for wide accesses, unless the code is long or loops.
pub fn lanes(pass: &Pass, buffers: &[Buffer]) -> usize {
    let alignment = |buffer: usize| 1 << buffers[buffer].pixel_bytes().trailing_zeros();
    let narrowest = pass.written().into_iter().map(alignment).min().unwrap_or(ALIGNMENT);
    let affordable = if pass.loops() { 1 } else { (1024 / pass.cost().max(1)).max(1) };
    (ALIGNMENT / narrowest).clamp(1, 1 << affordable.ilog2())
}

pub fn emit<'c>(ir: &Ir<'c>, shape: &Shape<'_>, number: usize, simulated: bool) {
    let count = 2 + shape.slots.count().min(DIRECT_SLOTS);
    let (name, word) = (format!("pass{number}"), |array, index: usize| {
        ir.load(ir.offset(array, ir.int(I64, 8 * index)), U64, None, 8)
    });
    let (parameters, registers): (Vec<Term<'_>>, _) = if simulated {
        let arrays =
            ir.function(&name, &[ir.context.ptr_type(ir.space).into(); 2], false).get_params();
        let [parameters, registers] = [0, 1].map(|index| arrays[index].into_pointer_value());
        (
            (0..count).map(|index| word(parameters, index)).collect(),
            std::array::from_fn(|index| word(registers, index).cast(I32)),
        )
    } else {
        let function = ir.function(&name, &vec![ir.context.i64_type().into(); count], false);
        function.set_call_conventions(PTX_KERNEL_CONVENTION);
        let register =
            |name| ir.term(I32, ir.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{name}"), &[], &[]));
        (
            function.get_param_iter().map(|parameter| ir.term(U64, parameter)).collect(),
            REGISTERS.map(register),
        )
    };
    let spilled =
        (DIRECT_SLOTS..shape.slots.count()).map(|slot| word(ir.pointer(parameters[1]), slot));
    let slots: Vec<Term<'_>> = parameters[2..].iter().copied().chain(spilled).collect();
    let status = ir.pointer(parameters[0]);

    let [thread_x, thread_y, threads_x, threads_y, block_x, block_y, block_z, blocks_y] = registers;
    let x = (block_x * threads_x + thread_x) * shape.lanes as i128;
    let y = (block_z * blocks_y + block_y) * threads_y + thread_y;
    let width = slots[Slots::WIDTH].cast(I32);
    let mut wanted = x.lt(width) & y.lt(slots[Slots::HEIGHT].cast(I32));
    if shape.pass.loops() {
        // Once one thread has met the iteration limit, those that start later need not.
        wanted = wanted & ir.load(status, U32, None, 4).equals(0);
    }
    let body = || {
        let mut emitter = Emitter::new(ir, shape, slots, y);
        let stream_rows = shape
            .accesses
            .streams
            .iter()
            .map(|stream| ir.pointer(emitter.stream_row(stream)))
            .collect();
        let mut thread = Thread {
            ir,
            shape,
            x,
            width,
            status,
            streams: Vec::new(),
            stream_rows,
            rows: Vec::new(),
        };
        thread.streams = thread.load_streams(&emitter);
        thread.rows = shape
            .pass
            .written()
            .into_iter()
            .map(|buffer| (buffer, ir.pointer(emitter.row(buffer, y))))
            .collect();
        emitter.vector(x, &thread);
        Vec::new()
    };
    ir.choose(wanted, body, Vec::new);
    ir.builder.build_return(None).built();
}

struct Thread<'a, 'c> {
    ir: &'a Ir<'c>,
    shape: &'a Shape<'a>,
    x: Term<'a>,
    width: Term<'a>,
    status: PointerValue<'c>,
    /// The samples of each stream's extent, in registers.
    streams: Vec<Vec<Term<'a>>>,
    stream_rows: Vec<PointerValue<'c>>,
    /// The row of each written buffer.
    rows: Vec<(usize, PointerValue<'c>)>,
}

/// Cuts `bytes` into the widest aligned accesses, as `(start, length)`, given that 0 is a multiple of `step`.
fn aligned_pieces(bytes: std::ops::Range<i64>, step: usize) -> impl Iterator<Item = (i64, usize)> {
    let mut start = bytes.start;
    std::iter::from_fn(move || {
        let aligned = (start | step as i64 | ALIGNMENT as i64).trailing_zeros();
        let length = 1 << aligned.min((bytes.end - start).checked_ilog2()?);
        start += length;
        Some((start - length, length as usize))
    })
}

/// The type and lanes in which `length` bytes of `sample`s move. NVPTX has no vectors of bytes.
fn transport(sample: Scalar, length: usize) -> (Scalar, usize) {
    let ty =
        if sample.bytes() >= 4 { sample } else { Scalar::int(8 * length.min(4) as u32, false) };
    (ty, length / ty.bytes())
}

impl<'a, 'c> Thread<'a, 'c> {
    /// Loads every stream: by wide accesses if all lie inside their rows, else pixel by pixel.
    fn load_streams(&self, emitter: &Emitter<'a, 'c>) -> Vec<Vec<Term<'a>>> {
        let (ir, streams) = (self.ir, &self.shape.accesses.streams);
        let origin =
            |stream: &Stream| (self.x * i128::from(stream.scale)) >> i128::from(stream.shift);
        let width = |stream: &Stream| emitter.field(stream.buffer, Field::Width, I32);
        let inside = |stream: &Stream| {
            (origin(stream) + i128::from(stream.extent.start)).ge(0)
                & (origin(stream) + i128::from(stream.extent.end)).le(width(stream))
        };
        let Some(all_inside) = streams.iter().map(inside).reduce(|a, b| a & b) else {
            return Vec::new();
        };
        let rows: Vec<_> = streams
            .iter()
            .zip(&self.stream_rows)
            .map(|(stream, &row)| (stream, &self.shape.buffers[stream.buffer], row))
            .collect();
        let wide = || {
            let load = |&(stream, buffer, row): &(&Stream, &Buffer, _)| {
                let (pixel, step) =
                    (buffer.pixel_bytes() as i64, stream.origin(self.shape.lanes as i64));
                self.load(
                    buffer,
                    row,
                    origin(stream),
                    stream.extent.start * pixel..stream.extent.end * pixel,
                    (step * pixel) as usize,
                )
            };
            rows.iter().flat_map(load).collect()
        };
        let wrapped = || {
            let pixels = rows
                .iter()
                .flat_map(|entry| entry.0.extent.clone().map(move |pixel| (entry, pixel)));
            let load = |(&(stream, buffer, row), pixel): (&(&Stream, &Buffer, _), i64)| {
                let column = stream.wrap.apply(origin(stream) + i128::from(pixel), width(stream));
                self.load(buffer, row, column, 0..buffer.pixel_bytes() as i64, buffer.pixel_bytes())
            };
            pixels.flat_map(load).collect()
        };
        let mut samples = ir.choose(all_inside, wide, wrapped).into_iter();
        rows.iter()
            .map(|(stream, buffer, _)| {
                samples.by_ref().take(stream.extent.clone().count() * buffer.channels).collect()
            })
            .collect()
    }

    /// The samples in `bytes` from the pixel at `column`, whose address is a multiple of `step`.
    fn load(
        &self,
        buffer: &Buffer,
        row: PointerValue<'c>,
        column: Term<'a>,
        bytes: std::ops::Range<i64>,
        step: usize,
    ) -> Vec<Term<'a>> {
        let (ir, sample) = (self.ir, buffer.sample);
        let base = ir.offset(row, column.cast(I64) * buffer.pixel_bytes() as i128);
        let piece = |(start, length)| {
            let (ty, lanes) = transport(sample, length);
            let fixed = !matches!(buffer.home, Home::Output { .. });
            ir.scalars(ir.load_fixed(
                ir.offset(base, ir.int(I64, start)),
                ty,
                Some(lanes),
                length,
                fixed,
            ))
        };
        let unpack = |word: Term<'a>| {
            let part = move |index| {
                (word.bits() >> (index as i128 * i128::from(sample.bits())))
                    .cast(sample.unsigned())
                    .bitcast(sample)
            };
            (0..word.ty().bytes() / sample.bytes()).map(part)
        };
        aligned_pieces(bytes, step).flat_map(piece).flat_map(unpack).collect()
    }

    /// Stores `samples` from `base` on, which is a multiple of `step`.
    fn store_at(&self, base: PointerValue<'c>, samples: &[Term<'a>], step: usize) {
        let (ir, sample) = (self.ir, samples[0].ty());
        for (start, length) in aligned_pieces(0..(samples.len() * sample.bytes()) as i64, step) {
            let (ty, _) = transport(sample, length);
            let pack = |parts: &[Term<'a>]| {
                let placed = parts.iter().zip(0..).map(|(part, index)| {
                    part.bits().cast(ty.unsigned()) << (index * i128::from(sample.bits()))
                });
                placed.reduce(|a, b| a | b).unwrap_or(parts[0]).bitcast(ty)
            };
            let piece = &samples[start as usize / sample.bytes()..][..length / sample.bytes()];
            let words: Vec<Term<'a>> =
                piece.chunks(ty.bytes() / sample.bytes()).map(pack).collect();
            ir.store(ir.offset(base, ir.int(I64, start)), ir.vector(&words), length);
        }
    }
}

impl<'a, 'c> Memory<'a, 'c> for Thread<'a, 'c> {
    fn window(&self, index: usize, window: &Window) -> Term<'a> {
        let stream = &self.shape.accesses.streams[index];
        let channels = self.shape.buffers[stream.buffer].channels;
        self.ir.vector(
            &self.streams[index][(window.first - stream.extent.start) as usize * channels..]
                [..window.count * channels],
        )
    }

    fn row(&self, stream: usize) -> PointerValue<'c> {
        self.stream_rows[stream]
    }

    fn store(&self, index: usize, samples: Term<'a>) {
        let (ir, lanes, buffer) = (self.ir, self.shape.lanes, &self.shape.buffers[index]);
        let (row, pixel) =
            (self.rows[self.rows.partition_point(|row| row.0 < index)].1, buffer.pixel_bytes());
        let (base, samples) =
            (ir.offset(row, self.x.cast(I64) * pixel as i128), ir.scalars(samples));
        let stored = |from: usize, count: usize| {
            let start = ir.offset(base, ir.int(I64, from * pixel));
            self.store_at(
                start,
                &samples[from * buffer.channels..][..count * buffer.channels],
                count * pixel,
            );
            Vec::new()
        };
        let tail = || {
            (0..lanes - 1)
                .flat_map(|lane| {
                    ir.choose((self.x + lane as i128).lt(self.width), || stored(lane, 1), Vec::new)
                })
                .collect()
        };
        ir.choose((self.x + lanes as i128).le(self.width), || stored(0, lanes), tail);
    }

    fn give_up(&self) {
        self.ir.store(self.status, self.ir.int(U8, 1), 1);
        self.ir.builder.build_return(None).built();
    }
}

//! The two functions that a pass becomes on the CPU.
//!
//! `rows` finds the address of the row that each stream reads and each store writes. `span` runs
//! whole vectors along those rows, with no test for an edge. At the edges the runtime points it at
//! wrapped copies instead, so one loop serves every width and wrap mode.

use inkwell::attributes::AttributeLoc;
use inkwell::values::{FunctionValue, PointerValue};
use shcore::Result;
use shcore::Scalar::{I32, I64, U64};
use shcore::plan::{Stream, Window};
use shcore::term::Term;

use super::counting;
use crate::emit::{Built, Emitter, Ir, Memory, OnChip, Shape};
use crate::jit::Library;
use crate::slots::Slots;

/// A loaded pass. Its row addresses are those of its streams, then of the buffers that it writes.
pub struct Kernel {
    /// Fills in the addresses for row `y`.
    pub rows: unsafe extern "C" fn(slots: *const u64, addresses: *mut u64, y: i32),
    /// Runs the vectors that start in `from..to`, and returns non-zero at the iteration limit.
    pub span: unsafe extern "C" fn(
        slots: *const u64,
        addresses: *const u64,
        y: i32,
        from: i32,
        to: i32,
    ) -> i32,
    pub slots: Slots,
    pub lanes: usize,
    pub streams: Vec<Stream>,
    /// For each stream, whether its rows have margins that hold all it reads.
    pub in_margins: Vec<bool>,
    pub written: Vec<usize>,
    /// Roughly the instructions for each vector.
    pub cost: usize,
}

impl Kernel {
    /// The streams that need copies at the edges, each with its position.
    pub fn staged_streams(&self) -> impl Iterator<Item = (usize, &Stream)> {
        self.streams
            .iter()
            .enumerate()
            .filter(|&(index, stream)| !stream.extent.is_empty() && !self.in_margins[index])
    }

    /// The result must not outlive `library`.
    pub fn load(library: &Library, shape: Shape<'_>, number: usize) -> Result<Self> {
        const ASSUMED_ITERATIONS: usize = 32;
        // SAFETY: `emit` gave the functions these types.
        let (rows, span) = unsafe {
            (
                library.function(&format!("rows{number}"))?,
                library.function(&format!("span{number}"))?,
            )
        };
        let cost = shape.pass.cost() * if shape.pass.loops() { ASSUMED_ITERATIONS } else { 1 };
        Ok(Self {
            rows,
            span,
            lanes: shape.lanes,
            written: shape.pass.written(),
            slots: shape.slots,
            in_margins: Vec::new(),
            streams: shape.accesses.streams,
            cost,
        })
    }
}

pub fn emit(ir: &Ir<'_>, shape: &Shape<'_>, number: usize) {
    let (pointer, int) = (ir.context.ptr_type(ir.space).into(), ir.context.i32_type().into());
    let written = shape.pass.written();

    let (emitter, addresses, [y]) =
        start(ir, shape, ir.function(&format!("rows{number}"), &[pointer, pointer, int], false));
    let streams = shape
        .accesses
        .streams
        .iter()
        .map(|stream| emitter.row(stream.buffer, emitter.stream_y(stream)));
    for (index, address) in
        streams.chain(written.iter().map(|&buffer| emitter.row(buffer, y))).enumerate()
    {
        ir.store(ir.offset(addresses, ir.int(I64, 8 * index)), address, 8);
    }
    ir.builder.build_return(None).built();

    let (mut emitter, addresses, [_, from, to]) = start(
        ir,
        shape,
        ir.function(&format!("span{number}"), &[pointer, pointer, int, int, int], true),
    );
    let rows: Vec<_> = words(ir, addresses, shape.accesses.streams.len() + written.len())
        .into_iter()
        .map(|address| ir.pointer(address))
        .collect();
    let slots = emitter.slots().to_vec();
    ir.count(from.cast(I64), to.cast(I64), shape.lanes, |x| {
        emitter.vector(
            x.cast(I32),
            &Direct { ir, shape, rows: &rows, written: &written, slots: &slots, x },
        );
    });
    finish(ir, 0);
}

/// Reads the parameters, and emits what is the same along the row.
fn start<'a, 'c, const N: usize>(
    ir: &'a Ir<'c>,
    shape: &'a Shape<'a>,
    function: FunctionValue<'c>,
) -> (Emitter<'a, 'c>, PointerValue<'c>, [Term<'a>; N]) {
    for (key, value) in [
        ("min-legal-vector-width", "512"),
        ("prefer-vector-width", "512"),
        ("probe-stack", "inline-asm"),
    ] {
        function
            .add_attribute(AttributeLoc::Function, ir.context.create_string_attribute(key, value));
    }
    let parameters = function.get_params();
    let ints: [Term<'a>; N] = std::array::from_fn(|index| ir.term(I32, parameters[2 + index]));
    let slots = words(ir, parameters[0].into_pointer_value(), shape.slots.count());
    (
        Emitter::new(ir, shape, slots, ints[0], OnChip::default()),
        parameters[1].into_pointer_value(),
        ints,
    )
}

fn words<'a, 'c>(ir: &'a Ir<'c>, array: PointerValue<'c>, count: usize) -> Vec<Term<'a>> {
    (0..count)
        .map(|index| ir.load(ir.offset(array, ir.int(I64, 8 * index)), U64, None, 8))
        .collect()
}

fn finish(ir: &Ir<'_>, status: u64) {
    ir.builder.build_return(Some(&ir.context.i32_type().const_int(status, false))).built();
}

/// Plain vector loads and stores at column `x`.
struct Direct<'a, 'c, 'r> {
    ir: &'a Ir<'c>,
    shape: &'a Shape<'a>,
    rows: &'r [PointerValue<'c>],
    written: &'r [usize],
    slots: &'r [Term<'a>],
    x: Term<'a>,
}

impl<'a, 'c> Memory<'a, 'c> for Direct<'a, 'c, '_> {
    fn window(&self, index: usize, window: &Window) -> Term<'a> {
        let stream = &self.shape.accesses.streams[index];
        let buffer = &self.shape.buffers[stream.buffer];
        let first = ((self.x * i128::from(stream.scale)) >> i128::from(stream.shift))
            + i128::from(window.first);
        let start = self.ir.offset(self.rows[index], first * buffer.pixel_bytes() as i128);
        self.ir.load(start, buffer.sample, Some(window.count * buffer.channels), 1)
    }

    fn row(&self, stream: usize) -> PointerValue<'c> {
        self.rows[stream]
    }

    fn store(&self, buffer: usize, samples: Term<'a>) {
        let row = self.rows[self.shape.accesses.streams.len()
            + self.written.partition_point(|&other| other < buffer)];
        self.ir.store(
            self.ir.offset(row, self.x * self.shape.buffers[buffer].pixel_bytes() as i128),
            samples,
            1,
        );
    }

    fn count(&self, buffer: usize, bins: Term<'a>) {
        counting::count(self.ir, |field| self.slots[self.shape.slots.buffer(buffer, field)], bins);
    }

    fn give_up(&self) {
        finish(self.ir, 1);
    }
}

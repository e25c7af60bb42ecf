//! The two functions that a pass becomes on the CPU.
//!
//! `rows` finds the address of the row that each stream reads. `span` runs whole vectors along a
//! band of rows, with no test for an edge. At the edges the runtime points it at
//! wrapped copies instead, so one loop serves every width and wrap mode.

use inkwell::attributes::AttributeLoc;
use inkwell::values::{FunctionValue, PointerValue};
use shcore::Scalar::{I32, I64, U64};
use shcore::term::Term;

use super::direct::{Direct, Windows};
use super::entries::names;
use super::outline::Outline;
use crate::emit::{Built, Emitter, Ir, OnChip, Shape};

pub fn emit(ir: &Ir<'_>, shape: &Shape<'_>, outline: &Outline, number: usize) {
    let (pointer, int) = (ir.context.ptr_type(ir.space).into(), ir.context.i32_type().into());
    let (band, [rows, span]) = (&outline.band, names(number));

    let function = ir.function(&rows, &[pointer, pointer, int], false);
    let (emitters, addresses, [_]) = start(ir, shape, band.height(), function);
    for (index, (stream, &home)) in band.streams.iter().zip(&band.homes).enumerate() {
        let address = emitters[home].row(stream.buffer, emitters[home].stream_y(stream));
        ir.store(ir.offset(addresses, ir.int(I64, 8 * index)), address, 8);
    }
    ir.builder.build_return(None).built();

    let parameters = [pointer, pointer, int, int, int];
    let function = ir.function(&span, &parameters, true);
    let (mut emitters, addresses, [_, from, to]) = start(ir, shape, band.height(), function);
    let rows: Vec<_> = words(ir, addresses, outline.addresses())
        .into_iter()
        .map(|address| ir.pointer(address))
        .collect();
    let slots = emitters[0].slots().to_vec();
    ir.count(from.cast(I64), to.cast(I64), shape.lanes, |x| {
        let (rows, slots, windows) = (&rows[..], &slots[..], &Windows::new(ir));
        for (home, emitter) in emitters.iter_mut().enumerate() {
            let memory = Direct { ir, shape, outline, home, rows, slots, windows, x };
            memory.prefetch();
            emitter.vector(x.cast(I32), &memory);
        }
    });
    finish(ir, 0);
}

/// Reads the parameters, and emits what is the same along each row of a band.
fn start<'a, 'c, const N: usize>(
    ir: &'a Ir<'c>,
    shape: &'a Shape<'a>,
    height: usize,
    function: FunctionValue<'c>,
) -> (Vec<Emitter<'a, 'c>>, PointerValue<'c>, [Term<'a>; N]) {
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
    let emitter =
        |home| Emitter::new(ir, shape, slots.clone(), ints[0] + home as i128, OnChip::default());
    ((0..height).map(emitter).collect(), parameters[1].into_pointer_value(), ints)
}

fn words<'a, 'c>(ir: &'a Ir<'c>, array: PointerValue<'c>, count: usize) -> Vec<Term<'a>> {
    (0..count)
        .map(|index| ir.load(ir.offset(array, ir.int(I64, 8 * index)), U64, None, 8))
        .collect()
}

pub fn finish(ir: &Ir<'_>, status: u64) {
    ir.builder.build_return(Some(&ir.context.i32_type().const_int(status, false))).built();
}

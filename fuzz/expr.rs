//! Expressions. The first byte chooses the options, and the rest is the text.

use shpix::expr::{Error, Options, SampleKind, compile, compile_single};
use shpix::prelude::*;

use crate::harness::{Picture, assert_same};

const SIZE: [usize; 2] = [19, 3];
const CLIPS: usize = 4;
/// Longer programs are slow to compile, and seldom show more.
const LONGEST_LISTING: usize = 20_000;

pub fn parse(bytes: &[u8]) {
    check_text(bytes, |text, options| Ok(compile(text, options)?.program));
}

pub fn parse_single(bytes: &[u8]) {
    check_text(bytes, |text, options| Ok(compile_single(text, options, &sizes())?.program));
}

/// Any text gives a valid program or an error that points into it, however it is spaced.
fn check_text(bytes: &[u8], compile: fn(&str, &Options) -> Result<Program, Error>) {
    let Some((options, text)) = split(bytes) else { return };
    let outcome = |text: &str| match compile(text, &options) {
        Ok(program) => Ok(program.graph().unwrap().variables.len()),
        Err(error) => {
            assert!(error.to_string().contains('^'));
            Err((text[error.span].to_owned(), error.problem))
        }
    };
    let untidy = format!("\r\n{}\r\n", text.replace(' ', " \t").replace('\n', "\r\n\r\n"));
    assert_eq!(outcome(&format!(" {text}")), outcome(&untidy));
}

/// An expression of either kind gives the interpreter's bits on the CPU.
pub fn run(bytes: &[u8]) {
    let Some((options, text)) = split(bytes) else { return };
    let [width, height] = SIZE;
    let plane = Picture::<f32>::noise(width, height, 1, 1).raw();
    let (program, inputs, outputs): (_, Vec<_>, _) = if let Ok(expr) = compile(text, &options) {
        (expr.program, expr.clips.iter().map(|clip| format!("src{clip}")).collect(), vec![plane])
    } else if let Ok(expr) = compile_single(text, &options, &sizes()) {
        let mut outputs = vec![Picture::noise(1, 1, expr.result_channels(), 1)];
        outputs.resize(1 + expr.writes.len(), plane);
        let inputs = expr.reads.iter().map(|(clip, plane)| format!("src{clip}_{plane}"));
        (expr.program, inputs.collect(), outputs)
    } else {
        return;
    };
    if program.to_string().len() > LONGEST_LISTING {
        return;
    }
    let clips = (0..inputs.len()).map(|at| Picture::<u8>::noise(width, height, 1, at as u64).raw());
    let clips = Vec::from_iter(clips);
    let samples = |device: Device| -> shpix::Result<Vec<f32>> {
        let (kernel, mut outputs) = (device.load(&program)?, outputs.clone());
        let call = kernel.call().iteration_limit(50);
        let call = inputs.iter().zip(&clips).fold(call, |call, (name, clip)| call.bind(name, clip));
        call.run(Vec::from_iter(&mut outputs))?;
        Ok(outputs.into_iter().flat_map(|output| output.samples).collect())
    };
    match (samples(Device::cpu()), samples(Device::interpreter())) {
        // The compiler may remove or unroll a loop that the interpreter counts.
        (Ok(_) | Err(shpix::Error::IterationLimit(_)), Err(shpix::Error::IterationLimit(_))) => {}
        (actual, expected) => assert_same(&actual.unwrap(), &expected.unwrap(), text),
    }
}

fn split(bytes: &[u8]) -> Option<(Options, &str)> {
    let (flags, text) = bytes.split_first()?;
    let options = Options {
        clips: vec![SampleKind::Integer(8); CLIPS],
        output: SampleKind::Float(32),
        mirror: flags & 1 != 0,
        integer_arithmetic: flags & 2 != 0,
    };
    Some((options, str::from_utf8(text).ok()?))
}

fn sizes() -> Vec<Vec<[usize; 2]>> {
    vec![vec![SIZE; 3]; CLIPS]
}

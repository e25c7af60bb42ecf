//! Random graphs, compiled for the CPU under each `Math` mode and held to the interpreter.

use shpix::prelude::*;
use shpix::{Fusion, Tuning};

use crate::harness::{Given, Picture, Random, assert_same, bind, instruction_sets};
use crate::suite::{random, within};
use crate::tape;

pub fn run(bytes: &[u8]) {
    tape::load(bytes);
    let seed = bytes.len() as u64;
    let mut random = Random(seed);
    let fusion = [Fusion::Inline, Fusion::Rings, Fusion::Store][random.below(3)];
    let tuned =
        Device::cpu().tuned(Tuning::default().fusion(fusion).unsimplified(random.below(4) == 0));
    let devices = [instruction_sets(), vec![tuned]].concat();
    let device = &devices[random.below(devices.len())];
    let budget = [0.02, 1.0 / 255.0, 1e-4, 2e-6][random.below(4)];
    let math = match random.below(5) {
        0 | 1 => Math::Exact,
        2 => Math::Fast,
        3 => Math::Within(budget),
        _ => {
            within::check_random(seed, budget, device);
            return;
        }
    };

    let (width, height, raw) = (1 + random.below(140), 1 + random.below(12), random.below(2) == 0);
    let src = Picture { raw, ..Picture::<u8>::noise(width, height, 3, 0) };
    let bindings = [("src", (&src).into()), ("uniform", Given::Floats(&[0.37, -2.0]))];
    let program = random::generate(seed);
    let blank = Picture::<f32>::noise(width, height, 3, 1);
    let samples = |device: &Device, math| {
        let mut output = blank.clone();
        bind(&device.load(&program.math(math)).unwrap(), &bindings).run(&mut output).unwrap();
        output.samples
    };
    let expected = samples(&Device::interpreter(), Math::Exact);
    let mut actual = samples(device, math);
    for (at, (actual, &expected)) in actual.iter_mut().zip(&expected).enumerate() {
        let is_padding = at % (blank.samples.len() / height) >= 3 * width;
        let is_allowed = match math {
            // It promises no bound, only to keep to its image.
            Math::Fast => true,
            Math::Within(error) => (f64::from(*actual) - f64::from(expected)).abs() <= error,
            _ => false,
        };
        if is_allowed && !is_padding {
            *actual = expected;
        }
    }
    assert_same(&actual, &expected, format_args!("{program}\n{math:?} on {device}"));
}

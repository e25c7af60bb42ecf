//! The elementary functions: their errors against std's `f64`, special values, and equal bits.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use shpix::graph::{Action, Constant, Kind, Op, Scalar};
use shpix::prelude::*;

use crate::harness::*;
use crate::operations::{Sketch, awkward};

struct Function {
    op: Op,
    truth: fn(f64, f64) -> f64,
    ulps: f64,
    /// Where it is mostly used. The fast form is held to its bound here.
    usual: RangeInclusive<f64>,
}

fn functions() -> Vec<Function> {
    let function = |op, truth, ulps, usual| Function { op, truth, ulps, usual };
    // std's inverse hyperbolics overflow or cancel at the ends of their ranges.
    let asinh =
        |x: f64, _| if x.abs() > 1e9 { x.signum() * (x.abs().ln() + 2f64.ln()) } else { x.asinh() };
    let acosh = |x: f64, _| match x {
        1e9.. => x.ln() + 2f64.ln(),
        1.0.. => (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p(),
        _ => f64::NAN,
    };
    vec![
        function(Op::Exp, (|x, _| x.exp()) as fn(f64, f64) -> f64, 2.0, -87.0..=88.0),
        function(Op::Exp2, |x, _| x.exp2(), 2.0, -126.0..=127.0),
        function(Op::ExpM1, |x, _| x.exp_m1(), 2.0, -20.0..=20.0),
        function(Op::Ln, |x, _| x.ln(), 2.0, 0.0..=4.0),
        function(Op::Log2, |x, _| x.log2(), 2.0, 0.0..=4.0),
        function(Op::Log10, |x, _| x.log10(), 2.0, 0.0..=4.0),
        function(Op::Ln1p, |x, _| x.ln_1p(), 2.0, -1.0..=4.0),
        function(Op::Powf, f64::powf, 4.0, 0.0..=4.0),
        function(Op::Cbrt, |x, _| x.cbrt(), 2.0, -8.0..=8.0),
        function(Op::Hypot, f64::hypot, 2.0, -8.0..=8.0),
        function(Op::Sin, |x, _| x.sin(), 2.0, -100.0..=100.0),
        function(Op::Cos, |x, _| x.cos(), 2.0, -100.0..=100.0),
        function(Op::Tan, |x, _| x.tan(), 2.0, -100.0..=100.0),
        function(Op::Asin, |x, _| x.asin(), 2.0, -1.0..=1.0),
        function(Op::Acos, |x, _| x.acos(), 2.0, -1.0..=1.0),
        function(Op::Atan, |x, _| x.atan(), 2.0, -8.0..=8.0),
        function(Op::Atan2, f64::atan2, 2.0, -8.0..=8.0),
        function(Op::Sinh, |x, _| x.sinh(), 2.0, -12.0..=12.0),
        function(Op::Cosh, |x, _| x.cosh(), 2.0, -12.0..=12.0),
        function(Op::Tanh, |x, _| x.tanh(), 2.0, -4.0..=4.0),
        function(Op::Asinh, asinh, 4.0, -8.0..=8.0),
        function(Op::Acosh, acosh, 4.0, 1.0..=8.0),
        function(Op::Atanh, |x, _| x.abs().atanh().copysign(x), 4.0, -1.0..=1.0),
    ]
}

/// The error of `actual`, in units of the last place of `truth`. A wrong special value is infinite.
fn ulps(actual: f64, truth: f64, ty: Scalar) -> f64 {
    let greatest = match ty {
        Scalar::F16 => 15,
        Scalar::F32 => 127,
        _ => 1023,
    };
    if actual.is_nan() || truth.is_nan() {
        return if actual.is_nan() == truth.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if actual.is_sign_negative() != truth.is_sign_negative() || (truth == 0.0 && actual != 0.0) {
        return f64::INFINITY;
    }
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let binade = power(((truth.abs().to_bits() >> 52) as i64 - 1023).clamp(1 - greatest, greatest));
    // Infinity counts as the float after the greatest.
    let scaled = |value: f64| (value.abs() / binade).min(power(greatest) / binade * 2.0).min(4.0);
    (scaled(actual) - scaled(truth)).abs() * power(i64::from(ty.precision()) - 1)
}

/// The C library's `hypot` and `pow` treat a signalling NaN unlike any other.
fn quiet(value: Constant) -> f64 {
    if value.as_float().is_nan() { f64::NAN } else { value.as_float() }
}

impl Function {
    /// Applies it to pairs of `ty`. Both ends are `u32` words, which every type can travel in.
    fn program(&self, ty: Scalar) -> Program {
        let mut sketch = Sketch::new();
        let words = sketch.port("words", Scalar::U32, 4, Kind::Input);
        let [a, b] = [0, 2].map(|at| sketch.unpack(&words.pick([at, at + 1]), ty));
        let result = sketch.map(self.op, &[&a, &b][..self.op.arity()]);
        let out = sketch.port("out", Scalar::U32, 2, Kind::Output);
        sketch.pack(&out, &result);
        sketch.finish()
    }

    fn usual_pair(&self, ty: Scalar, random: &mut Random) -> [Constant; 2] {
        let (low, high) = (self.usual.start(), self.usual.end());
        let mut unit = || random.bits() as f64 / u64::MAX as f64;
        [unit(), unit()].map(|unit| Constant::float(ty, low + (high - low) * unit))
    }

    fn any_pair(&self, ty: Scalar, random: &mut Random) -> [Constant; 2] {
        let [x, y] = self.usual_pair(ty, random);
        let signed = f64::from(random.unit()) * 2.0 - 1.0;
        let any = Constant::from_bits(ty, random.bits());
        let reach = if ty == Scalar::F64 { 1074.0 } else { 150.0 };
        match random.below(6) {
            0 | 1 => [awkward(ty, random), awkward(ty, random)],
            2 => [any, Constant::float(ty, signed * 3.0)],
            3 => [x, Constant::float(ty, signed * reach / x.as_float().log2())],
            _ => [x, y],
        }
    }

    /// The greatest error of `run` on `pairs`, and where it is.
    fn worst(
        &self,
        pairs: &[[Constant; 2]],
        run: impl Fn(&Picture<u32>, Picture<u32>) -> Picture<u32>,
    ) -> (f64, [Constant; 2]) {
        self.worst_by(pairs, run, |actual, truth| ulps(actual, truth, pairs[0][0].ty()))
    }

    fn worst_by(
        &self,
        pairs: &[[Constant; 2]],
        run: impl Fn(&Picture<u32>, Picture<u32>) -> Picture<u32>,
        error: impl Fn(f64, f64) -> f64,
    ) -> (f64, [Constant; 2]) {
        let ty = pairs[0][0].ty();
        let words =
            pairs.as_flattened().iter().flat_map(|x| [0, 32].map(|by| (x.bits() >> by) as u32));
        let input = Picture::row(&words.collect::<Vec<_>>(), 4);
        let output = run(&input, Picture::from_fn(pairs.len(), 1, 2, |_, _, _| 0));
        let errors = pairs.iter().zip(output.samples.chunks(2)).map(|(&[x, y], words)| {
            let actual = Constant::from_bits(ty, u64::from(words[0]) | u64::from(words[1]) << 32);
            (error(actual.as_float(), (self.truth)(quiet(x), quiet(y))), [x, y])
        });
        errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    fn worst_on(&self, kernel: &Kernel, pairs: &[[Constant; 2]]) -> (f64, [Constant; 2]) {
        self.worst(pairs, run_on(kernel))
    }
}

fn run_on(kernel: &Kernel) -> impl Fn(&Picture<u32>, Picture<u32>) -> Picture<u32> {
    |input, mut output| {
        kernel.bind("words", input).run(&mut output).unwrap();
        output
    }
}

/// Holds every function to its bound plus `slack`, with the same bits on all `devices`.
fn check(ty: Scalar, devices: &[Device], slack: f64) {
    for function in functions() {
        let mut random = Random(1);
        let pairs: Vec<_> = (0..3000).map(|_| function.any_pair(ty, &mut random)).collect();
        let kernels = Everywhere::on(devices.to_vec(), &function.program(ty));
        let (error, at) = function
            .worst(&pairs, |input, output| kernels.run(&[("words", input.into())], &output));
        assert!(error <= function.ulps + slack, "{} is {error} ULP off at {at:?}", function.op);
    }
}

#[test]
fn f32_functions_keep_their_bounds() {
    let oldest = instruction_sets().into_iter().take(1).collect();
    check(Scalar::F32, &[compiled_devices(), oldest].concat(), 0.0);
}

#[test]
fn steep_powers_keep_their_bound() {
    let function = functions().into_iter().find(|function| function.op == Op::Powf).unwrap();
    let mut random = Random(3);
    // Bases near a root of 2 have the least accurate logarithms.
    let pair = |_| [0.25 + 3.0 * random.unit(), 120.0 * random.unit() - 60.0];
    let pairs = (0..200_000).map(pair);
    let pairs =
        Vec::from_iter(pairs.map(|pair| pair.map(|x| Constant::float(Scalar::F32, x.into()))));
    let kernel = Device::cpu().load(&function.program(Scalar::F32)).unwrap();
    let (error, at) = function.worst_on(&kernel, &pairs);
    assert!(error <= function.ulps, "{error} ULP off at {at:?}");
}

#[test]
fn f16_functions_keep_their_bounds() {
    check(Scalar::F16, &[Device::cpu()], 0.0);
}

#[test]
fn f64_functions_keep_their_bounds() {
    // The reference is itself an `f64`, and up to 1 ULP off.
    check(Scalar::F64, &compiled_devices(), 1.0);
}

/// `Math::Fast`'s relative error of 2.5e-5, in units of the last place.
const FAST_ULPS: f64 = 2.5e-5 * (1 << 24) as f64;

#[test]
fn fast_functions_keep_their_bound() {
    for function in functions() {
        let mut random = Random(2);
        let pairs: Vec<_> =
            (0..20_000).map(|_| function.usual_pair(Scalar::F32, &mut random)).collect();
        let kernel = Device::cpu().load(&function.program(Scalar::F32).math(Math::Fast)).unwrap();
        let (error, at) = function.worst_on(&kernel, &pairs);
        assert!(error <= FAST_ULPS, "{} is {error} ULP off at {at:?}", function.op);
    }
}

#[test]
fn fast_functions_keep_their_bound_on_a_gpu() {
    for function in functions() {
        let mut random = Random(2);
        let mut pairs: Vec<_> =
            (0..20_000).map(|_| function.usual_pair(Scalar::F32, &mut random)).collect();
        // Around 0 and 1, the instructions' absolute errors are large beside the results.
        for ([x, _], step) in pairs.iter_mut().zip(0..2000) {
            let offset = f64::from(random.unit() - 0.5) * 2f64.powi(-step / 100);
            let near = f64::from(step % 2) + offset;
            if function.usual.contains(&near) {
                *x = Constant::float(Scalar::F32, near);
            }
        }
        let program = function.program(Scalar::F32).math(Math::Fast);
        for device in [Device::simulated_gpu()].into_iter().chain(gpu()) {
            let kernel = device.load(&program).unwrap();
            let is_absolute = matches!(function.op, Op::Sin | Op::Cos);
            let (error, at) = function.worst_by(&pairs, run_on(&kernel), |actual, truth| {
                match is_absolute && actual.is_finite() {
                    true => (actual - truth).abs() / 1e-6,
                    false => ulps(actual, truth, Scalar::F32) / FAST_ULPS,
                }
            });
            assert!(error <= 1.0, "{} is {error} bounds off at {at:?} on {device}", function.op);
        }
    }
}

#[test]
fn round_results_are_exact() {
    use std::f32::consts::FRAC_PI_2;
    let cases: &[(Op, &[f32], f32)] = &[
        (Op::Exp, &[0.0], 1.0),
        (Op::Exp2, &[-149.0], 1e-45),
        (Op::Log2, &[1024.0], 10.0),
        (Op::Log10, &[1000.0], 3.0),
        (Op::Powf, &[1.0, 2.2], 1.0),
        (Op::Powf, &[-2.0, 5.0], -32.0),
        (Op::Cbrt, &[-27.0], -3.0),
        (Op::Hypot, &[3.0, 4.0], 5.0),
        (Op::Cos, &[0.0], 1.0),
        (Op::Sin, &[FRAC_PI_2], 1.0),
        (Op::Cosh, &[0.0], 1.0),
        (Op::Tanh, &[f32::INFINITY], 1.0),
    ];
    for (op, operands, expected) in cases {
        let operands: Vec<Constant> = operands.iter().map(|x| x.constant()).collect();
        assert_eq!(op.evaluate(&operands), expected.constant(), "{op} of {operands:?}");
    }
}

#[test]
fn sines_stay_within_one() {
    let peak = std::f32::consts::FRAC_PI_2.to_bits();
    for x in (peak - 10_000..peak + 10_000).map(f32::from_bits) {
        assert!(Op::Sin.evaluate(&[x.constant()]).as_float() <= 1.0, "sin({x})");
    }
}

/// Prints the table in `docs/library.md`, from every `SHPIX_STRIDE`th `f32`.
#[test]
#[ignore = "takes minutes"]
fn measure_errors() {
    const CHUNK: u64 = 1 << 14;
    let stride: u64 = std::env::var("SHPIX_STRIDE").map_or(1, |text| text.parse().unwrap());
    for function in functions() {
        let measure = |ty, math, count: u64, pair: &(dyn Fn(u64) -> [Constant; 2] + Sync)| {
            let kernel = Device::cpu().load(&function.program(ty).math(math)).unwrap();
            let chunks = (0..count.div_ceil(CHUNK)).into_par_iter().map(|chunk| {
                let pairs: Vec<_> = (chunk * CHUNK..(chunk + 1) * CHUNK).map(pair).collect();
                function.worst_on(&kernel, &pairs)
            });
            chunks.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
        };
        let count = (1 << 32) / stride;
        let (single, at) =
            measure(Scalar::F32, Math::Exact, count, &|i| match function.op.arity() {
                1 => [Constant::from_bits(Scalar::F32, i * stride); 2],
                _ => function.any_pair(Scalar::F32, &mut Random(i)),
            });
        let (double, _) = measure(Scalar::F64, Math::Exact, count / 32, &|i| {
            function.any_pair(Scalar::F64, &mut Random(i))
        });
        let (fast, _) = measure(Scalar::F32, Math::Fast, count / 32, &|i| {
            function.usual_pair(Scalar::F32, &mut Random(i))
        });
        let Function { op, usual, .. } = &function;
        let at = &at.map(|x| x.as_float() as f32)[..op.arity()];
        println!("| `{op}` | {single:.2} | {at:?} | {double:.0} | {fast:.0} | {usual:?} |");
    }
}

/// The functions that come nearest to their bound, on every `f32` in the range where they do.
#[test]
#[ignore = "takes a minute"]
fn tight_bounds_hold_on_every_float() {
    let ranges: [(Op, &[(f32, f32)]); 6] = [
        (Op::Exp, &[(0.03, 89.0), (-0.03, -104.0)]),
        (Op::Exp2, &[(0.03, 2.0), (-0.03, -2.0)]),
        (Op::Log2, &[(0.25, 4.0)]),
        (Op::Sin, &[(0.25, 65536.0)]),
        (Op::Cos, &[(1e-5, 65536.0)]),
        (Op::Asin, &[(0.125, 1.0)]),
    ];
    for (op, ranges) in ranges {
        let function = functions().into_iter().find(|function| function.op == op).unwrap();
        let mut sketch = Sketch::new();
        let x = sketch.port("x", Scalar::F32, 1, Kind::Input);
        let y = sketch.port("y", Scalar::F32, 1, Kind::Output);
        sketch.assign(&y, Action::Map(op), &[&x]);
        let kernel = Device::cpu().load(&sketch.finish()).unwrap();
        let (mut inputs, mut outputs) = ([0f32; 4096], [0f32; 4096]);
        let mut worst = (0.0, 0.0);
        for (from, to) in ranges {
            for first in (from.to_bits()..to.to_bits()).step_by(4096) {
                inputs.iter_mut().zip(first..).for_each(|(x, bits)| *x = f32::from_bits(bits));
                let output = ImageMut::new(&mut outputs, 4096, 1, 1);
                kernel.bind("x", Image::new(&inputs, 4096, 1, 1)).run(output).unwrap();
                for (&x, &y) in inputs.iter().zip(&outputs) {
                    let truth = (function.truth)(x.into(), 0.0);
                    // A result that rounds correctly cannot be the worst.
                    let error =
                        if y == truth as f32 { 0.0 } else { ulps(y.into(), truth, Scalar::F32) };
                    worst = if error > worst.0 { (error, x) } else { worst };
                }
            }
        }
        println!("{op}: {:.3} ULP at {}", worst.0, worst.1);
        assert!(worst.0 <= function.ulps);
    }
}

//! The instructions that the GPU computes with.

use shpix::Emit;
use shpix::graph::{Kind, Op, Scalar};
use shpix::prelude::*;

use crate::harness::*;
use crate::operations::{Sketch, awkward};

pixel_program! {
    fn in_halves(a: f16, b: f16) -> f16 {
        let sum = (a * b + a).mul_add(a, b) - b;
        if sum < a { sum.abs() } else { (-sum).max(b) }
    }

    fn curves(a: f32, b: f32) -> f32 {
        a.exp() + a.ln() + a.sin() + a.cos() + b.sqrt() + b / a.sqrt() + a / b
    }

    fn roots(a: f32, b: f32) -> Vec3 {
        vec3(a / b, b.sqrt(), b / a.sqrt())
    }

    fn whole_parts(a: f32, b: f32) -> Vec2 {
        vec2((a / b).floor(), (a.sqrt() as i32) as f32)
    }

    fn sinc(a: f32) -> f32 {
        a.sin() / a
    }
}

/// The assembled PTX of a program that takes `a` and `b`.
fn ptx<T: Sample>(program: &Program, architecture: &str) -> String {
    let (input, mut out) = (Picture::<T>::noise(64, 1, 1, 1), Picture::<T>::noise(64, 1, 1, 2));
    let kernel = Device::interpreter().load(program).unwrap();
    let form = Emit::Ptx(architecture.parse().unwrap());
    let ptx = kernel.bind("a", &input).bind("b", &input).emit(form, &mut out).unwrap();
    ptxas(&ptx, architecture);
    ptx
}

#[test]
fn halves_are_computed_in_pairs_that_ptxas_cannot_fuse() {
    for architecture in ["sm_75", "sm_90", "sm_100"] {
        let ptx = ptx::<f16>(&in_halves::program(), architecture);
        for wanted in ["add.rn", "sub.rn", "mul.rn", "fma.rn", "setp.lt"] {
            assert!(ptx.contains(&format!("{wanted}.f16x2")), "{wanted}\n{ptx}");
        }
        for unwanted in ["add.f16", "sub.f16", "mul.f16", ".ftz", ".f32"] {
            assert!(!ptx.contains(unwanted), "{unwanted}\n{ptx}");
        }
    }
}

#[test]
fn pairs_of_halves_give_the_interpreters_bits() {
    let mut random = Random(5);
    let [a, b] = [(); 2].map(|()| {
        Picture::from_fn(3001, 1, 1, |_, _, _| {
            f16::from_constant(awkward(Scalar::F16, &mut random))
        })
    });
    Everywhere::new(&in_halves::program()).run(&[("a", (&a).into()), ("b", (&b).into())], &a);
}

#[test]
fn only_fast_math_uses_approximate_instructions() {
    let [exact, fast] =
        [Math::Exact, Math::Fast].map(|math| ptx::<f32>(&curves::program().math(math), "sm_75"));
    for wanted in ["ex2", "lg2", "sin", "cos", "\tsqrt", "rsqrt"] {
        assert!(fast.contains(&format!("{wanted}.approx")), "{wanted}\n{fast}");
    }
    assert!(fast.contains("div.full") && !fast.contains("div.rn"), "{fast}");
    assert!(!exact.contains(".approx") && !exact.contains("div.full"), "{exact}");
}

/// The results of a fast program on each GPU.
fn fast(program: Program, inputs: &[(&str, &[f32])]) -> Vec<Vec<f32>> {
    let program = program.math(Math::Fast);
    let run = |device: Device| {
        let kernel = device.load(&program).unwrap();
        let call = inputs.iter().fold(kernel.call(), |call, &(name, row)| {
            call.bind(name, Image::new(row, row.len(), 1, 1))
        });
        call.read(inputs[0].1.len()).unwrap()
    };
    [Device::simulated_gpu()].into_iter().chain(gpu()).map(run).collect()
}

#[test]
fn fast_quotients_and_roots_keep_their_bounds() {
    let mut random = Random(6);
    let mut number = || (1.0 + random.unit()) * 2f32.powi(random.below(80) as i32 - 40);
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..5000).map(|_| number())));
    for results in fast(roots::program(), &[("a", &a), ("b", &b)]) {
        assert!((0..a.len()).any(|at| results[3 * at] != a[at] / b[at]), "nothing was estimated");
        for ((&a, &b), results) in a.iter().zip(&b).zip(results.chunks(3)) {
            let by_root = (f64::from(b) / f64::from(a).sqrt()) as f32;
            for (actual, (truth, ulps)) in
                results.iter().zip([(a / b, 2), (b.sqrt(), 2), (by_root, 4)])
            {
                assert!(
                    actual.to_bits().abs_diff(truth.to_bits()) <= ulps,
                    "{results:?} of {a}, {b}"
                );
            }
        }
    }
}

#[test]
fn the_whole_part_of_a_fast_quotient_or_root_is_exact() {
    let sides: Vec<f32> = (1..500).map(|side| side as f32).collect();
    let squares: Vec<f32> = sides.iter().map(|side| side * side).collect();
    for results in fast(whole_parts::program(), &[("a", &squares), ("b", &sides)]) {
        assert_eq!(results, Vec::from_iter(sides.iter().flat_map(|&side| [side; 2])));
    }
}

#[test]
fn a_small_fast_sine_can_be_divided_by_its_angle() {
    let angles: Vec<f32> = (8..100).map(|halvings| 0.5f32.powi(halvings)).collect();
    for ratio in fast(sinc::program(), &[("a", &angles)]).concat() {
        assert!((ratio - 1.0).abs() < 1e-5, "{ratio}");
    }
}

#[test]
fn every_operation_assembles_at_every_type_and_calls_nothing() {
    for (ty, math) in Scalar::ALL.into_iter().flat_map(|ty| [(ty, Math::Exact), (ty, Math::Fast)]) {
        let mut sketch = Sketch::new();
        let words = sketch.port("words", Scalar::U32, 6, Kind::Input);
        let [a, b, c] = [0, 2, 4].map(|at| sketch.unpack(&words.pick([at, at + 1]), ty));
        let condition = sketch.map(Op::Lt, &[&a, &c]);
        let mut outputs = Vec::new();
        for op in Op::all() {
            let operands = &[if op == Op::Select { &condition } else { &a }, &b, &c][..op.arity()];
            let types: Vec<_> = operands.iter().map(|each| sketch.graph.scalar(each)).collect();
            if op.result(&types).is_some() {
                let result = sketch.map(op, operands);
                let out = sketch.port(&format!("{op:?}"), Scalar::U32, 2, Kind::Output);
                sketch.pack(&out, &result);
                outputs.push(Picture::<u32>::noise(1, 1, 2, 1));
            }
        }
        let kernel = Device::interpreter().load(&sketch.finish().math(math)).unwrap();
        let input = Picture::<u32>::noise(1, 1, 6, 1);
        let form = Emit::Ptx("sm_75".parse().unwrap());
        let ptx = kernel.bind("words", &input).emit(form, Vec::from_iter(&mut outputs)).unwrap();
        assert!(!ptx.contains(".extern") && !ptx.contains("call"), "{ty}, {math:?}\n{ptx}");
        ptxas(&ptx, "sm_75");
    }
}

//! `bf16` samples.

use shpix::graph::{Action, Constant, Kind, Op, Scalar};
use shpix::prelude::*;
use shpix::{Emit, bf16};

use crate::harness::*;
use crate::operations::{Sketch, awkward};

pixel_program! {
    fn copy<P: Pixel>(value: P) -> P {
        value
    }

    fn brighter(src: Texture<Vec3>) -> Vec3 {
        if coord().x % 3 == 0 {
            discard();
        }
        src.offset(1, 0) * 2.0
    }

    fn average(src: Mipmap<f32>) -> f32 {
        src.fetch(ivec2(0, 0), 1)
    }
}

fn devices() -> Vec<Device> {
    [vec![Device::interpreter()], compiled_devices(), instruction_sets()].concat()
}

fn row<T: shpix::Sample>(samples: &[T], channels: usize) -> Image<'_> {
    Image::new(samples, samples.len() / channels, 1, channels)
}

#[test]
fn every_sample_widens_exactly() {
    let samples: Vec<bf16> = (0..=u16::MAX).map(bf16::from_bits).collect();
    let expected: Vec<f32> = samples.iter().map(|sample| sample.to_f32()).collect();
    for device in devices() {
        let kernel = device.load(&copy::program::<Val<f32>>()).unwrap();
        let read = kernel.bind("value", row(&samples, 1)).read::<f32>(samples.len());
        assert_same(&read.unwrap(), &expected, device);
    }
}

/// The bits of the nearest sample, found by comparing `value` with the midpoints between samples.
fn nearest(value: Constant) -> u16 {
    if value.is_nan() {
        return bf16::NAN.to_bits();
    }
    let size = |bits| bf16::from_bits(bits).to_f64().min(2f64.powi(128));
    let passes = |below: u16| {
        let midpoint = (size(below) + size(below + 1)) / 2.0;
        // Only the integers' own comparison is exact for those that an `f64` cannot hold.
        let order = match value.as_float().abs() {
            huge if value.ty().is_int() && huge >= 2f64.powi(53) => {
                value.as_int().abs().cmp(&(midpoint as i128))
            }
            exact => exact.total_cmp(&midpoint),
        };
        order.is_gt() || (order.is_eq() && below % 2 == 1)
    };
    let steps = (0..15).rev().map(|bit| 1 << bit);
    let magnitude = steps.fold(0, |bits: u16, step| {
        if bits + step <= 0x7f80 && passes(bits + step - 1) { bits + step } else { bits }
    });
    magnitude | u16::from(value.as_float().is_sign_negative()) << 15
}

#[test]
fn a_value_of_any_type_is_rounded_once() {
    for ty in Scalar::ALL {
        let mut random = Random(ty as u64);
        let mut values: Vec<Constant> = (0..500).map(|_| awkward(ty, &mut random)).collect();
        // Next to a midpoint, a second rounding shows.
        for _ in 0..500 {
            let whole = (257 + 2 * random.below(128) as i128) << random.below(56);
            let midpoint = match ty.is_float() {
                true => f32::from_bits(random.bits() as u32 & !0xffff | 0x8000).constant().cast(ty),
                false => Constant::int(ty, whole * [1, -1][random.below(2)]),
            };
            let near = |step| Constant::from_bits(ty, midpoint.bits().wrapping_add_signed(step));
            values.extend([-1, 0, 1].map(near));
        }
        let words: Vec<u32> =
            values.iter().flat_map(|value| [0, 32].map(|by| (value.bits() >> by) as u32)).collect();

        let mut sketch = Sketch::new();
        let input = sketch.port("words", Scalar::U32, 2, Kind::Input);
        let (value, out) = (sketch.unpack(&input, ty), sketch.port("out", ty, 1, Kind::Output));
        let same = if ty == Scalar::Bool { Op::And } else { Op::Max };
        sketch.assign(&out, Action::Map(same), &[&value, &value]);
        let program = sketch.finish();
        for device in devices() {
            let kernel = device.load(&program).unwrap();
            let stored = kernel.bind("words", row(&words, 2)).read::<bf16>(values.len()).unwrap();
            for (sample, &value) in stored.iter().zip(&values) {
                assert_eq!(sample.to_bits(), nearest(value), "{value:?} on {device}");
            }
        }
    }
}

#[test]
fn a_stencil_reads_and_writes_them() {
    let src: Vec<bf16> = (0..150).map(|sample| bf16::from_f32(sample as f32)).collect();
    let kept = bf16::from_bits(0xffa5);
    let expected = (0..150).map(|at| match at / 3 {
        x if x % 3 == 0 => kept,
        x => src[(x + 1).min(49) * 3 + at % 3] * bf16::from_f32(2.0),
    });
    let expected: Vec<u16> = expected.map(bf16::to_bits).collect();
    for device in devices() {
        let (kernel, mut out) = (device.load(&brighter::program()).unwrap(), [kept; 150]);
        kernel.bind("src", row(&src, 3)).run(ImageMut::new(&mut out, 50, 1, 3)).unwrap();
        assert_eq!(out.map(bf16::to_bits)[..], expected, "{device}");
    }
    let (kernel, mut out) = (Device::cpu().load(&brighter::program()).unwrap(), [kept; 150]);
    let (form, out) = (Emit::Ptx(Default::default()), ImageMut::new(&mut out, 50, 1, 3));
    ptxas(&kernel.bind("src", row(&src, 3)).emit(form, out).unwrap(), "sm_90");
}

#[test]
fn a_mip_chain_averages_their_values() {
    let samples = [-8.0, 1.0, 3.0, 1024.0].map(bf16::from_f32);
    let chain = MipChain::new(Image::new(&samples, 2, 2, 1)).unwrap();
    let kernel = Device::cpu().load(&average::program()).unwrap();
    assert_eq!(kernel.bind("src", &chain).read::<f32>(1).unwrap(), [255.0]);
}

#[test]
fn mismatches_name_the_type() {
    let samples = [bf16::ONE];
    let refuses = |program: Program, image: Image<'_>, expected: &str| {
        let kernel = Device::cpu().load(&program).unwrap();
        let message = kernel.bind("value", image).read::<f32>(1).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    };
    let image = row(&samples, 1);
    refuses(copy::program::<Val<u16>>(), image, "bf16 samples cannot be read as u16");
    refuses(copy::program::<Val<f16>>(), image, "bf16 samples do not fit the program's f16");
    refuses(copy::program::<Val<f32>>(), image.bits(10), "bf16 samples cannot have 10 bits");
}

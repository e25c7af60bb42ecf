//! Mistakes in binding are errors that write nothing.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn tint(color: Vec3, mask: Texture<u8>, #[uniform] gain: f32, #[uniform(default = 2)] steps: u8) -> Vec3 {
        color * gain + (mask.fetch(coord()) * steps) as f32
    }
}

/// The error when `change` is bound on top of bindings that are right.
#[track_caller]
fn refusal(skip: &str, change: Bindings<'_>) -> String {
    let (color, mask) = (Picture::<u8>::noise(4, 3, 3, 1), Picture::<u8>::noise(2, 2, 1, 2));
    let right =
        [("color", (&color).into()), ("mask", (&mask).into()), ("gain", Given::Floats(&[0.5]))];
    let bindings: Vec<_> =
        right.iter().filter(|binding| binding.0 != skip).chain(change).copied().collect();
    let refuse = |device: Device| {
        let mut out = color.clone();
        let error =
            bind(&device.load(&tint::program()).unwrap(), &bindings).run(&mut out).unwrap_err();
        assert_eq!(out.samples, color.samples);
        error.to_string()
    };
    let message = refuse(Device::interpreter());
    assert!(compiled_devices().into_iter().all(|device| refuse(device) == message));
    message
}

const PORTS: &str = "the program has inputs `color` (f32x3), `mask` (u8); uniforms `gain` (f32), `steps` (u8); outputs `out` (f32x3)";

#[test]
fn a_missing_or_unknown_name_lists_those_that_exist() {
    assert_eq!(refusal("mask", &[]), format!("input `mask` is not bound; {PORTS}"));
    assert_eq!(refusal("gain", &[]), format!("uniform `gain` is not bound; {PORTS}"));
    assert_eq!(
        refusal("", &[("gian", Given::Floats(&[1.0]))]),
        format!("nothing is called `gian`; {PORTS}")
    );
    assert_eq!(
        refusal("", &[("color", Given::Floats(&[1.0]))]),
        "`color` is among the inputs, but it was given a value"
    );
}

#[test]
fn a_uniform_takes_only_what_fits() {
    assert_eq!(
        refusal("", &[("steps", Given::Ints(&[256]))]),
        "uniform `steps`: u8 cannot hold 256 exactly"
    );
    assert_eq!(
        refusal("", &[("gain", Given::Ints(&[16_777_217]))]),
        "uniform `gain`: f32 cannot hold 16777217 exactly"
    );
    assert_eq!(
        refusal("", &[("steps", Given::Floats(&[1.0]))]),
        "uniform `steps`: its type is u8, but 1.0 is f64"
    );
    assert_eq!(
        refusal("", &[("gain", Given::Floats(&[1.0, 2.0]))]),
        "uniform `gain`: its type f32 has 1 component, but 2 were given"
    );
}

#[test]
fn an_image_must_have_the_right_type_channels_and_size() {
    let with = |name, image| refusal("", &[(name, Given::Image(image))]);
    assert_eq!(
        with("color", Image::new(&[0u8; 48], 4, 3, 4)),
        "input `color`: the image has 4 channels, but the program's f32x3 has 3"
    );
    assert_eq!(
        with("mask", Image::new(&[0f32; 4], 2, 2, 1)),
        "input `mask`: f32 samples cannot be read as u8; declare a float"
    );
    assert_eq!(
        with("mask", Image::new(&[0u16; 4], 2, 2, 1)),
        "input `mask`: 16-bit samples do not fit the program's u8"
    );
    assert_eq!(
        with("mask", Image::new::<u8>(&[], 0, 2, 1)),
        "`mask` is empty, so it cannot be read"
    );
    assert_eq!(
        with("color", Image::new(&[0u8; 45], 5, 3, 3)),
        "`color` is 5x3, but must be as large as the output, 4x3; only `fetch` and `sample` read other sizes"
    );
}

#[test]
fn a_description_must_fit_its_slice() {
    let with = |image| refusal("", &[("mask", Given::Image(image))]);
    let image = Image::new(&[0u8; 6], 2, 2, 1);
    assert_eq!(
        with(image.stride(5)),
        "input `mask`: the slice has 6 samples, but 2x2 pixels of 1 at a stride of 5 need 7"
    );
    assert_eq!(
        with(image.stride(1)),
        "input `mask`: the stride of 1 samples is less than a row of 2"
    );
    assert!(with(image.stride(usize::MAX)).contains("the slice has 6 samples"));
    assert!(with(image.crop(1, 0, usize::MAX, 1)).contains("leaves the image"));
    assert!(with(image.bits(10)).contains("cannot have 10 bits"));
    assert!(with(Image::new(&[0u8; 6], usize::MAX, usize::MAX, 1)).contains("too large"));
}

#[test]
fn outputs_are_checked_too() {
    let color = Picture::<u8>::noise(4, 3, 3, 1);
    let mask = Picture::<u8>::noise(2, 2, 1, 2);
    let kernel = Device::cpu().load(&tint::program()).unwrap();
    let call = || kernel.bind("color", &color).bind("mask", &mask).bind("gain", 1);
    let message = |result: shpix::Result<()>| result.unwrap_err().to_string();
    assert!(message(call().run(())).starts_with("output `out` is not bound"));
    assert!(
        message(call().run((&mut color.clone(), &mut color.clone())))
            .starts_with("there are more images to write than outputs")
    );
    assert!(
        message(call().run(ImageMut::new(&mut [0u8; 35], 4, 3, 3)))
            .starts_with("output `out`: the slice has 35 samples")
    );
    assert!(
        message(call().run(&mut mask.clone()))
            .starts_with("output `out`: the image has 1 channel,")
    );
}

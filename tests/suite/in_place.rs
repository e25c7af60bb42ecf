//! Runs whose output is their input.

use shpix::prelude::*;
use shpix::{Fusion, Tuning};

use crate::harness::*;

pixel_program! {
    fn brighten(value: u8) -> u8 {
        value + 1
    }

    fn rotate_channels(color: Vec3) -> Vec3 {
        color.yzx() * 0.5
    }

    fn through_stages(src: Texture<f32>) -> f32 {
        let root = stage(|| src.offset(0, 0).sqrt());
        root.offset(0, 0) * src.fetch(coord())
    }

    fn frequency(src: Texture<u8>) -> u8 {
        histogram(src, 256).fetch(src.offset(0, 0) as i32) as u8
    }

    fn add_neighbour(value: u8, other: Texture<u8>) -> u8 {
        value + other.offset(1, 1)
    }

    fn shift(src: Texture<u8>) -> u8 {
        src.offset(0, 1)
    }

    fn transpose(src: Texture<u8>) -> u8 {
        src.fetch(coord().yx())
    }

    fn corner(src: Texture<u8>) -> u8 {
        stage_sized(ivec2(2, 2), || src.fetch(coord())).fetch(coord())
    }

    fn mark(value: u8, marks: Scatter<u8>) {
        marks.write(coord() + 1, value);
    }
}

fn devices() -> Vec<Device> {
    let forced = [Fusion::Rings, Fusion::Store]
        .map(|fusion| Device::cpu().tuned(Tuning::default().fusion(fusion)));
    [compiled_devices(), instruction_sets(), forced.into(), vec![Device::interpreter()]].concat()
}

#[track_caller]
fn assert_as_with_two_images<T: Sample>(program: &Program, channels: usize) {
    let name = &program.graph().unwrap().inputs[0].name;
    for device in devices() {
        let kernel = device.load(program).unwrap();
        for width in [1, 2, 17, 64, 131] {
            let mut image = Picture::<T>::noise(width, 5, channels, 1);
            let mut expected = image.clone();
            kernel.bind(name, &image).run(&mut expected).unwrap();
            kernel.run_in_place(&mut image).unwrap();
            assert_same(&image.samples, &expected.samples, format!("{width} wide on {device}"));
        }
    }
}

#[test]
fn it_adds_exactly_once_at_every_width() {
    for device in devices() {
        let kernel = device.load(&brighten::program()).unwrap();
        for width in 1..=200 {
            let mut image = Picture::<u8>::noise(width, 3, 1, 1);
            let mut expected = image.samples.clone();
            for row in expected.chunks_mut(image.samples.len() / 3) {
                row[..width].iter_mut().for_each(|value| *value = value.wrapping_add(1));
            }
            kernel.run_in_place(&mut image).unwrap();
            assert_eq!(image.samples, expected, "{width} wide on {device}");
        }
    }
}

#[test]
fn channels_stages_and_histograms_see_the_old_pixels() {
    assert_as_with_two_images::<u8>(&rotate_channels::program(), 3);
    assert_as_with_two_images::<f32>(&through_stages::program(), 1);
    assert_as_with_two_images::<u8>(&frequency::program(), 1);
}

#[test]
fn planes_and_gaps_work() {
    for device in devices() {
        let kernel = device.load(&rotate_channels::program()).unwrap();
        let mut planes = [2.0f32, 4.0, 6.0, 8.0, 10.0, 12.0];
        kernel.run_in_place(&mut ImageMut::new(&mut planes, 2, 1, 3).planar()).unwrap();
        assert_eq!(planes, [3.0, 4.0, 5.0, 6.0, 1.0, 2.0], "{device}");
        let mut spaced = [2.0f32, 4.0, 6.0, 9.0, 8.0, 10.0, 12.0];
        kernel.run_in_place(&mut ImageMut::stream(&mut spaced, 0, 4, 3)).unwrap();
        assert_eq!(spaced, [2.0, 3.0, 1.0, 9.0, 5.0, 6.0, 4.0], "{device}");
    }
}

#[test]
fn other_images_may_be_read_anywhere() {
    let kernel = Device::cpu().load(&add_neighbour::program()).unwrap();
    let (mut image, other) = (Picture::row(&[1u8, 2, 3], 1), Picture::row(&[10u8, 20, 30], 1));
    let message = kernel.run_in_place(&mut image).unwrap_err().to_string();
    assert!(message.contains("every image but one input and one output"), "{message}");
    kernel.bind("other", &other).run_in_place(&mut image).unwrap();
    assert_eq!(image.packed(), [21, 32, 33]);
}

#[test]
fn programs_that_reach_other_pixels_are_refused() {
    let refused = [
        (shift::program(), "other pixels of `src`"),
        (transpose::program(), "other pixels of `src`"),
        (corner::program(), "other pixels of `src`"),
        (brighten::program() >> shift::program(), "other pixels of `value`"),
        (mark::program(), "`marks` is scattered into"),
    ];
    for (program, expected) in refused {
        let before = Picture::<u8>::noise(8, 8, 1, 1);
        let mut image = before.clone();
        let error = Device::cpu().load(&program).unwrap().run_in_place(&mut image).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(image.samples, before.samples);
    }
}

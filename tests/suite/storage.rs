//! How samples become values and back.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn copy<P: Pixel>(value: P) -> P {
        value
    }

    fn only_bright(value: f32) -> f32 {
        if value < 0.5 {
            discard();
        }
        value
    }
}

#[test]
fn every_integer_sample_reads_correctly_rounded_and_survives_a_round_trip() {
    let program = copy::program::<Val<f32>>();
    let (bytes, words): (Vec<u8>, Vec<u16>) = ((0..=255).collect(), (0..=65535).collect());
    assert_same(
        &map_row::<u8, f32>(&program, &bytes),
        &bytes.iter().map(|&v| (f64::from(v) / 255.0) as f32).collect::<Vec<_>>(),
        "u8",
    );
    assert_same(
        &map_row::<u16, f32>(&program, &words),
        &words.iter().map(|&v| (f64::from(v) / 65535.0) as f32).collect::<Vec<_>>(),
        "u16",
    );
    assert_eq!(map_row::<u8, u8>(&program, &bytes), bytes);
    assert_eq!(map_row::<u16, u16>(&program, &words), words);
    // The third lies just under a midpoint, which a division in f64 would round onto.
    let expected = [0.0, 1.0, 1.0 - 2f32.powi(-24), 0.5];
    assert_eq!(map_row::<u32, f32>(&program, &[0, u32::MAX, 0xffff_ff7f, 1 << 31]), expected);
}

#[test]
fn a_stored_float_is_clamped_and_rounded_half_to_even() {
    let input = Picture::row(&[f32::NAN, -1.0, 0.5, 1.5, 2.5, 254.5, 300.0, f32::INFINITY], 1);
    let kernels = Everywhere::new(&copy::program::<Val<f32>>());
    let bindings = [("value", (&input).into())];
    assert_eq!(
        kernels.run(&bindings, &Picture::<u8>::noise(8, 1, 1, 1).raw()).packed(),
        [0, 0, 0, 2, 2, 254, 255, 255]
    );
    assert_eq!(
        kernels.run(&bindings, &Picture::<u8>::noise(8, 1, 1, 1)).packed(),
        [0, 0, 128, 255, 255, 255, 255, 255]
    );
    assert_eq!(
        kernels.run(&bindings, &Picture::<u32>::noise(8, 1, 1, 1)).packed()[..4],
        [0, 0, 1 << 31, u32::MAX]
    );
    assert_eq!(
        kernels.run(&bindings, &Picture::<f16>::noise(8, 1, 1, 1)).packed()[5],
        f16::from_f32(254.5)
    );
}

#[test]
fn integers_are_never_scaled_and_saturate() {
    assert_eq!(
        map_row::<u16, u8>(&copy::program::<Val<i32>>(), &[7, 255, 256, 65535]),
        [7, 255, 255, 255]
    );
    assert_eq!(map_row::<u8, f32>(&copy::program::<Val<u8>>(), &[7, 255]), [7.0, 255.0]);
}

#[test]
fn a_sample_above_its_depth_reads_as_the_largest() {
    let samples = [0u16, 1023, 1024, 65535];
    let bindings = [("value", Given::Image(Image::new(&samples, 4, 1, 1).bits(10)))];
    assert_eq!(
        Everywhere::new(&copy::program::<Val<f32>>())
            .run(&bindings, &Picture::<f32>::noise(4, 1, 1, 1))
            .packed(),
        [0.0, 1.0, 1.0, 1.0]
    );
}

#[test]
fn every_channel_count_and_sample_type_is_copied() {
    fn check<T: Sample, const N: usize>() {
        let picture = Picture::<T>::noise(150, 2, N, 1);
        let copied = Everywhere::new(&copy::program::<Tuple<f32, N>>())
            .run(&[("value", (&picture).into())], &Picture::<T>::noise(150, 2, N, 2));
        assert_same(&copied.packed(), &picture.packed(), format!("{N} x {}", T::SCALAR));
    }
    macro_rules! counts {
        ($($n:literal)*) => { $(check::<u8, $n>(); check::<u16, $n>(); check::<f16, $n>(); check::<f32, $n>();)* };
    }
    counts!(1 2 3 4 5);
}

#[test]
fn planes_and_crops_are_used_in_place() {
    let planes: Vec<u8> = (0..24).collect();
    for device in compiled_devices().into_iter().chain([Device::interpreter()]) {
        let kernel = device.load(&copy::program::<U8Vec2>()).unwrap();
        let mut out = [99u8; 12];
        let src = Image::new(&planes, 3, 3, 2).stride(4).planar().crop(1, 1, 2, 2);
        kernel.bind("value", src).run(ImageMut::new(&mut out, 3, 2, 2).crop(1, 0, 2, 2)).unwrap();
        assert_eq!(out, [99, 99, 5, 17, 6, 18, 99, 99, 9, 21, 10, 22], "{device}");
        kernel.bind("value", src).run(ImageMut::new(&mut out, 2, 2, 2).plane_stride(7)).unwrap();
        assert_eq!(out, [5, 6, 9, 10, 6, 18, 99, 17, 18, 21, 22, 22], "{device}");
    }
}

#[test]
fn the_image_crates_buffers_bind() {
    let rgb = image::Rgb32FImage::from_pixel(3, 2, image::Rgb([0.0, 0.2, 1.0]));
    let kernel = Device::cpu().load(&copy::program::<Vec3>()).unwrap();
    let (mut deep, mut bytes) = (image::DynamicImage::new_rgb16(3, 2), image::RgbImage::new(3, 2));
    kernel.bind("value", &rgb).run(&mut deep).unwrap();
    kernel.bind("value", &deep).run(&mut bytes).unwrap();
    assert_eq!((deep.to_rgb16()[(2, 1)].0, bytes[(2, 1)].0), ([0, 13107, 65535], [0, 51, 255]));
}

#[test]
fn a_discarded_pixel_keeps_what_it_held() {
    let input = Picture::row(&[0.1f32, 1.0, 0.2, 0.6], 1);
    let out = Everywhere::new(&only_bright::program())
        .run(&[("value", (&input).into())], &Picture::row(&[1u8, 2, 3, 4], 1));
    assert_eq!(out.packed(), [1, 255, 3, 153]);
}

//! Images that stay on a device.

use shpix::prelude::*;
use shpix::{Error, Sample};

use crate::harness::*;

pixel_program! {
    fn edges(src: Texture<Vec3>) -> Vec3 {
        (src.offset(1, 0) - src.offset(-1, 1)).abs()
    }

    fn next(value: u32) -> u32 {
        value + 1
    }

    fn rotate(color: Vec3) -> Vec3 {
        vec3(color.y, color.z, color.x)
    }

    fn same(value: f32) -> f32 {
        debug!("{}", value);
        value
    }

    fn average(src: Mipmap<f32>) -> f32 {
        src.sample(uv(), (src.levels() - 1) as f32)
    }

    fn place(to: u8, dst: Scatter<u8>) {
        dst.write(ivec2(to as i32, 0), coord().x as u8);
    }

    fn odd_only(value: u8) -> u8 {
        if value % 2 == 0 {
            discard();
        }
        value
    }
}

/// The samples of `image`, interleaved and with nothing between rows.
pub fn samples<T: Sample>(image: &DeviceImage) -> Vec<T> {
    let layout = image.layout().unwrap();
    let ([width, height], channels) = (layout.size, layout.format.channels);
    let mut samples = vec![T::default(); width * height * channels];
    image.download(&mut ImageMut::new(&mut samples, width, height, channels)).unwrap();
    samples
}

fn devices() -> impl Iterator<Item = Device> {
    compiled_devices().into_iter().chain([Device::interpreter()])
}

#[test]
fn any_mix_of_host_and_device_images_gives_the_same_bits() {
    let reference = Device::interpreter().load(&edges::program()).unwrap();
    for device in compiled_devices() {
        let kernel = device.load(&edges::program()).unwrap();
        for (width, height) in [(1, 1), (33, 1), (37, 5), (400, 3), (0, 4)] {
            let src = Picture::<u8>::noise(width, height, 3, 1);
            let mut expected = Picture::<u8>::noise(width, height, 3, 2);
            let mut on_host = expected.clone();
            reference.bind("src", &src).run(&mut expected).unwrap();

            let resident = device.upload(&src).unwrap();
            kernel.bind("src", &resident).run(&mut on_host).unwrap();
            assert_eq!(on_host.samples, expected.samples, "{device}");
            for input in [src.as_image(), resident.as_image()] {
                let mut out = device.image::<u8>(width, height, 3).unwrap();
                kernel.bind("src", input).run(&mut out).unwrap();
                assert_eq!(samples::<u8>(&out), expected.packed(), "{device}");
            }
        }
    }
}

#[test]
fn a_run_in_place_happens_once_and_reads_the_old_pixel() {
    for device in devices() {
        let start = Vec::from_iter(0..34u32);
        let mut image = device.upload(&Image::new(&start, 17, 2, 1)).unwrap();
        let kernel = device.load(&next::program()).unwrap();
        (0..3).for_each(|_| kernel.run_in_place(&mut image).unwrap());
        assert_eq!(samples::<u32>(&image), Vec::from_iter(3..37), "{device}");

        let mut planes =
            device.upload(&Image::new(&[1u8, 2, 3, 4, 5, 6], 2, 1, 3).planar()).unwrap();
        device.load(&rotate::program()).unwrap().run_in_place(&mut planes).unwrap();
        assert_eq!(samples::<u8>(&planes), [3, 5, 1, 4, 6, 2], "{device}");
    }
}

#[test]
fn formats_survive_an_upload_and_can_be_set() {
    for device in devices() {
        let kernel = device.load(&same::program()).unwrap();
        let read = |image: DeviceImage| kernel.bind("value", &image).read::<f32>(1).unwrap()[0];
        let pixel = Image::new(&[1023u16], 1, 1, 1);
        let upload = |image| device.upload(&image).unwrap();
        assert_eq!([read(upload(pixel.bits(10))), read(upload(pixel).bits(10))], [1.0; 2]);
        assert_eq!([read(upload(pixel.raw())), read(upload(pixel).raw())], [1023.0; 2]);

        let chain = MipChain::new(Image::new(&[0u8, 10, 20, 30], 2, 2, 1).raw()).unwrap();
        let (chain, kernel) = (device.upload(&chain).unwrap(), device.load(&average::program()));
        assert_eq!(kernel.unwrap().bind("src", &chain).read::<u8>(1).unwrap(), [15]);
    }
}

#[test]
fn crops_and_channels_touch_only_their_own_samples() {
    type Part = [usize; 4];
    fn run(kernel: &Kernel, from: &impl AsImage, to: &mut impl AsImageMut, [x, y, w, h]: Part) {
        let (from, to) = (from.as_image().crop(x, 0, w, h), to.as_image_mut().crop(x, y, w, h));
        kernel
            .bind("value", from.channel(0))
            .run(to.channel(x % 2 * (from.layout().unwrap().format.channels - 1)))
            .unwrap();
    }
    let reference = Device::interpreter().load(&next::program()).unwrap();
    for device in compiled_devices() {
        let kernel = device.load(&next::program()).unwrap();
        for channels in [1, 3] {
            for part in [[0, 0, 70, 4], [0, 1, 33, 2], [32, 2, 5, 1], [3, 1, 66, 3], [69, 3, 1, 1]]
            {
                let [from, mut to] = [1, 2].map(|seed| Picture::<u8>::noise(70, 4, channels, seed));
                let [resident, mut target] = [&from, &to].map(|each| device.upload(each).unwrap());
                run(&reference, &from, &mut to, part);
                run(&kernel, &resident, &mut target, part);
                assert_eq!(samples::<u8>(&target), to.packed(), "{part:?} on {device}");
            }
        }
    }
}

#[test]
fn what_a_run_does_not_write_is_kept() {
    for device in devices() {
        let input = device.upload(&Image::new(&[3u8, 0, 2, 5], 4, 1, 1)).unwrap();
        for (program, port, expected) in
            [(place::program(), "to", [1, 9, 2, 0]), (odd_only::program(), "value", [3, 9, 9, 5])]
        {
            let mut out = device.upload(&Image::new(&[9u8; 4], 4, 1, 1)).unwrap();
            device.load(&program).unwrap().bind(port, &input).run(&mut out).unwrap();
            assert_eq!(samples::<u8>(&out), expected, "{device}");
        }
    }
}

#[test]
fn copies_go_between_any_two_devices_and_layouts() {
    let picture = Picture::<u16>::noise(13, 3, 3, 1);
    for first in devices() {
        let source = first.upload(&picture).unwrap();
        for second in [first.clone(), Device::simulated_gpu(), Device::cpu()] {
            let mut planes = second.planar_image::<u16>(13, 3, 3).unwrap();
            planes.copy_from(&source).unwrap();
            let back = first.upload(&planes).unwrap();
            assert!(back.layout().unwrap().format.planar);
            assert_eq!(samples::<u16>(&back), picture.packed(), "{first} to {second}");

            let part = second.upload(&source.as_image().crop(4, 1, 2, 1).channel(2)).unwrap();
            assert_eq!(samples::<u16>(&part), [picture.pixel(4, 1)[2], picture.pixel(5, 1)[2]]);
        }
    }
}

#[test]
fn a_copy_to_another_shape_is_refused() {
    for device in devices() {
        let mut image = device.image::<u8>(2, 1, 1).unwrap();
        let error = image.copy_from(&Image::new(&[1u16, 2], 2, 1, 1)).unwrap_err();
        assert_eq!(error.to_string(), "2x1 pixels of 1 u16 cannot be copied to 2x1 pixels of 1 u8");
        assert!(image.download(&mut ImageMut::new(&mut [0u8; 2], 1, 2, 1)).is_err());
        assert!(device.upload(&Image::new(&[0u8; 2], 3, 1, 1)).is_err());
        assert!(device.image::<u8>(1, 1, 0).is_err());
        assert!(device.image::<f32>(1 << 28, 1 << 28, 4).is_err());
    }
}

#[test]
fn an_image_on_a_gpu_is_refused_wherever_else_it_is_bound() {
    for device in compiled_devices().into_iter().skip(1) {
        let mut image = device.image::<f32>(2, 2, 1).unwrap();
        let mut host = Picture::<f32>::noise(2, 2, 1, 1);
        let refusal = |result: shpix::Result<()>, words: &str| match result {
            Err(Error::Binding(message)) => assert!(message.contains(words), "{message}"),
            other => panic!("{other:?}"),
        };
        for (other, words) in [
            (Device::cpu(), "is on a GPU, where the CPU"),
            (Device::interpreter(), "is on a GPU, where the interpreter"),
            (Device::simulated_gpu(), "on another GPU"),
        ] {
            let kernel = other.load(&same::program()).unwrap();
            refusal(kernel.bind("value", &image).run(&mut host), words);
            refusal(kernel.bind("value", &host).run(&mut image), words);
            refusal(kernel.run_in_place(&mut image), words);
        }
        let kernel = device.load(&same::program()).unwrap();
        refusal(kernel.bind("value", &image).debug_at(0, 0).run(&mut host), "where `debug!`");
        assert!(matches!(MipChain::new(image.as_image()), Err(Error::Image(_))));
    }
}

#[test]
fn a_new_image_is_zero_even_in_memory_that_was_used() {
    for device in devices() {
        drop(device.upload(&Picture::<u8>::noise(50, 9, 1, 1)).unwrap());
        assert_eq!(samples::<u8>(&device.image::<u8>(50, 9, 1).unwrap()), [0; 450], "{device}");
    }
}

//! Streams, pixels with gaps between them, and other crates' arrays.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn tag(value: U8Vec2) -> U8Vec2 {
        if value.x == 7 {
            discard();
        }
        value + (coord() * 100).as_u8vec2()
    }
}

fn kernels() -> impl Iterator<Item = Kernel> {
    let devices = compiled_devices().into_iter().chain([Device::interpreter()]);
    devices.map(|device| device.load(&tag::program()).unwrap())
}

#[test]
fn a_stream_leaves_its_gaps_alone() {
    let samples: Vec<u8> = (0..9).collect();
    for kernel in kernels() {
        let mut out = [99u8; 12];
        let input = Image::stream(&samples, 1, 3, 2);
        kernel.bind("value", input).run(ImageMut::stream(&mut out, 2, 4, 2)).unwrap();
        assert_eq!(out, [99, 99, 1, 2, 99, 99, 104, 5, 99, 99, 99, 99]);
    }
}

#[test]
fn some_channels_of_wider_pixels_are_an_image() {
    let samples: Vec<u8> = (10..22).collect();
    for kernel in kernels() {
        let mut out = [0u8; 4];
        let input = Image::new(&samples[1..], 2, 2, 2).pixel_stride(3).crop(0, 1, 2, 1);
        kernel.bind("value", input).run(ImageMut::new(&mut out, 2, 1, 2).planar()).unwrap();
        assert_eq!(out, [17, 120, 18, 21]);
    }
}

#[test]
fn pixels_that_overlap_or_overrun_are_errors() {
    let problem = |image: Image<'_>| image.layout().unwrap_err().to_string();
    assert_eq!(
        problem(Image::stream(&[0u8; 4], 0, 1, 2)),
        "pixels of 2 samples overlap at a stride of 1"
    );
    assert!(problem(Image::new(&[0u8; 4], 2, 1, 2).pixel_stride(3)).ends_with("need 5"));
    let huge = Image::new(&[0u8; 4], 1 << 28, 1 << 28, 60_000).planar().pixel_stride(usize::MAX);
    assert!(problem(huge).starts_with("the slice has 4 samples"));
    assert_eq!(Image::stream(&[0u8; 4], 9, 2, 1).layout().unwrap().size, [0, 1]);
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_are_viewed_where_they_lie() {
    use ndarray::{Array3, Array4, array, s};

    let input = array![[[1u8, 2], [3, 4], [5, 6]], [[9, 8], [9, 10], [11, 12]]];
    for kernel in kernels() {
        let mut planes = Array3::<u8>::zeros((2, 2, 3));
        let mut out = planes.view_mut().permuted_axes([1, 2, 0]);
        kernel.bind("value", &input.view()).run(&mut out).unwrap();
        assert_eq!(planes, array![[[1, 103, 205], [9, 109, 211]], [[2, 4, 6], [108, 110, 112]]]);
    }
    let problem = |image: Image<'_>| image.layout().unwrap_err().to_string();
    assert!(problem(input.slice(s![.., ..2, ..]).as_image()).contains("cannot be viewed"));
    assert!(problem(input.slice(s![..;-1, .., ..]).as_image()).contains("cannot be viewed"));
    assert!(problem(Array4::<u8>::zeros((1, 1, 1, 1)).as_image()).contains("needs the axes"));
    assert_eq!(array![[1f32, 2.0, 3.0]].as_image().layout().unwrap().size, [3, 1]);
}

//! The benchmark's workloads on every device.

use shpix::prelude::*;

use crate::arrays::Array;
use crate::gpu_code::without_spills;
use crate::harness::compiled_devices;
use crate::programs::{Workload, bind_all, find};

const NAMES: [&str; 17] = [
    "grade",
    "over",
    "yuv_to_rgb",
    "pq_tonemap",
    "box3",
    "sobel",
    "median5",
    "gauss",
    "bilateral",
    "unsharp",
    "harris",
    "guided",
    "rotate",
    "downscale",
    "mandelbrot",
    "raymarch",
    "equalize",
];

const FURTHER: [&str; 10] = [
    "demosaic",
    "canny",
    "chroma_key",
    "deband",
    "lens",
    "lut3d",
    "kuwahara",
    "top_hat",
    "upscale",
    "stereo",
];

/// The workload and some inputs, on which every device has given the interpreter's bits.
fn checked(name: &str) -> (&str, Workload, Vec<Array>) {
    let (width, height) = (141, 37);
    let workload = find(name, width, height).unwrap();
    let inputs = workload.noise(width, height).unwrap();
    let run = |device: &Device| {
        let (kernel, mut out) =
            (device.load(&workload.program).unwrap(), find(name, width, height).unwrap().output);
        let images = inputs.iter().map(|input| input.image(workload.storage));
        bind_all(&kernel, images).unwrap().run(out.image_mut(workload.storage)).unwrap();
        out
    };
    let expected = run(&Device::interpreter());
    for device in compiled_devices() {
        assert!(run(&device).bytes() == expected.bytes(), "{name} on {device}");
    }
    (name, workload, inputs)
}

#[test]
fn each_further_one_gives_the_interpreters_bits() {
    for name in FURTHER {
        checked(name);
    }
}

#[test]
fn each_gives_the_interpreters_bits_and_assembles_without_spills() {
    for (name, mut workload, inputs) in NAMES.map(checked) {
        let kernel = Device::interpreter().load(&workload.program).unwrap();
        without_spills(name, |form| {
            let images = inputs.iter().map(|input| input.image(workload.storage));
            bind_all(&kernel, images)?.emit(form, workload.output.image_mut(workload.storage))
        });
    }
}

//! `.cube` files: any text gives an error, or a table that can be applied, however it is spaced.

use std::sync::LazyLock;

use shpix::filters::{CubeLut, lut};
use shpix::prelude::*;

use crate::harness::{Picture, assert_same};

static KERNELS: LazyLock<[Kernel; 2]> = LazyLock::new(|| {
    [Device::cpu(), Device::interpreter()]
        .map(|device| device.load(&lut::program::<Vec3>()).unwrap())
});

pub fn parse(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let cube = CubeLut::parse(&format!("\n{text}")).ok();
    let untidy = format!("\u{feff}# A note\r\n{}", text.replace('\n', " \r\n\r\n\t"));
    assert_eq!(CubeLut::parse(&untidy).ok(), cube);

    let Some(cube) = cube else { return };
    let src = Picture::row(&[0.0, 0.4, 1.0, -1.0, f32::NAN, f32::INFINITY], 3);
    let [actual, expected] = KERNELS.each_ref().map(|kernel| {
        let mut output = src.clone();
        kernel.bind("src", &src).bind("table", &cube).run(&mut output).unwrap();
        output.samples
    });
    assert_same(&actual, &expected, text);
}

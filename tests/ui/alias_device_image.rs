use shpix::prelude::*;

pixel_program! {
    fn shift(src: Texture<f32>) -> f32 {
        src.offset(1, 0)
    }
}

fn main() {
    let device = Device::auto();
    let mut picture = device.image::<u8>(4, 4, 1).unwrap();
    let kernel = device.load(&shift::program()).unwrap();
    kernel.bind("src", &picture).run(&mut picture).unwrap();
}

use shpix::prelude::*;

pixel_program! {
    fn shift(src: Texture<f32>) -> f32 {
        src.offset(1, 0)
    }
}

fn main() {
    let mut picture = image::GrayImage::new(4, 4);
    let kernel = Device::cpu().load(&shift::program()).unwrap();
    kernel.bind("src", &picture).run(&mut picture).unwrap();
}

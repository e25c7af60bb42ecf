use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        #[uniform]
        let gain = 2.0;
        x * gain
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, #[uniform(1.0)] gain: f32) -> f32 {
        x * gain
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        [0.0f32, 1.0][x]
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    const fn f(x: f32) -> f32 {
        x
    }
}

fn main() {}

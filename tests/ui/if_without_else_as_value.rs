use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        if x > 0.5 { x }
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(a: f32, b: f32) -> f32 {
        a & b
    }
}

fn main() {}

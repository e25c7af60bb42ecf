use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        for _ in 0..3 {
            break x;
        }
        x
    }
}

fn main() {}

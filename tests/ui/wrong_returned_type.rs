use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, n: i32) -> f32 {
        if x > 0.5 {
            return n;
        }
        x
    }
}

fn main() {}

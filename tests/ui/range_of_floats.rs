use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        let mut sum = 0.0;
        for _ in 0.0..x {
            sum += x;
        }
        sum
    }
}

fn main() {}

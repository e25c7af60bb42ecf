use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        let y = x;
        if x > 0.5 {
            y = 0.0;
        }
        y
    }
}

fn main() {}

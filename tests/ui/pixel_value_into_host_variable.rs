use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        #[host]
        let mut y = 1.0f32;
        y = x;
        x * y
    }
}

fn main() {}

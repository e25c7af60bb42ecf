use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, #[host] #[uniform] gain: f32) -> f32 {
        x * gain
    }
}

fn main() {}

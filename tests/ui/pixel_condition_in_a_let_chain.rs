use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, #[host] gain: Option<f32>) -> f32 {
        if let Some(gain) = gain && x > 0.5 {
            return x * gain;
        }
        x
    }
}

fn main() {}

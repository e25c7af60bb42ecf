use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, #[host] gain: Option<f32>) -> f32 {
        match gain {
            Some(gain) if x > 0.5 => x * gain,
            _ => x,
        }
    }
}

fn main() {}

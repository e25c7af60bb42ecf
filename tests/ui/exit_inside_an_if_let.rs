use shpix::prelude::*;

pixel_program! {
    fn f(x: &mut f32, #[host] gain: Option<f32>) {
        if let Some(gain) = if *x < 0.0 { return } else { gain } {
            *x *= gain;
        }
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(gain: f32) -> f32 {
        if gain > 1.0 { gian } else { 1.0 }
    }
}

fn main() {}

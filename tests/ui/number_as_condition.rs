use shpix::prelude::*;

pixel_program! {
    fn f(n: i32) -> f32 {
        if n { 1.0 } else { 0.0 }
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(n: u8) -> f32 {
        match n {
            0 => 1.0,
            1..=200 => 2.0,
        }
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        let _name = if x > 0.5 { "bright" } else { "dark" };
        x
    }
}

fn main() {}

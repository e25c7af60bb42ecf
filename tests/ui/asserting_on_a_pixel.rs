use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        assert!(x >= 0.0);
        x.sqrt()
    }
}

fn main() {}

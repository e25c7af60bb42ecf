use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> f32 {
        c * 2.0
    }
}

fn main() {}

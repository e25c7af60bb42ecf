use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> f32 {
        c.r
    }
}

fn main() {}

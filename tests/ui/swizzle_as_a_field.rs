use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> Vec2 {
        c.xy
    }
}

fn main() {}

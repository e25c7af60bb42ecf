use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> bool {
        c < Vec3::ONE
    }
}

fn main() {}

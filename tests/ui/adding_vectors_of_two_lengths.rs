use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> Vec3 {
        c + uv()
    }
}

fn main() {}

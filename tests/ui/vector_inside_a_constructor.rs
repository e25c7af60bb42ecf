use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> Vec4 {
        vec4(c, 1.0)
    }
}

fn main() {}

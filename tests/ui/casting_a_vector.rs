use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> i32 {
        c as i32
    }
}

fn main() {}

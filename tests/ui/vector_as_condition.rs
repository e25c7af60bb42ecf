use shpix::prelude::*;

pixel_program! {
    fn f(c: Vec3) -> f32 {
        if c.cmpgt(0.5) { 1.0 } else { 0.0 }
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, c: Vec3) -> f32 {
        let y = if x > 0.5 { c } else { x };
        y.length()
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, n: i32) -> bool {
        x == n
    }
}

fn main() {}

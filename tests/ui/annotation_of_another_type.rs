use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> i32 {
        let n: i32 = x;
        n
    }
}

fn main() {}

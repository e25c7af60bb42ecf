use shpix::prelude::*;

pixel_program! {
    fn f(n: i32) -> Vec2 {
        Vec2::splat(n)
    }
}

fn main() {}

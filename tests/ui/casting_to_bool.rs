use shpix::prelude::*;

pixel_program! {
    fn f(n: i32) -> bool {
        n as bool
    }
}

fn main() {}

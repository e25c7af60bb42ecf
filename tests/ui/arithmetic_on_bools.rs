use shpix::prelude::*;

pixel_program! {
    fn f(a: bool, b: bool) -> bool {
        a + b
    }
}

fn main() {}

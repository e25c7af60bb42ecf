use shpix::prelude::*;

pixel_program! {
    fn f(mut n: i32) -> i32 {
        while n { n -= 1 }
        n
    }
}

fn main() {}

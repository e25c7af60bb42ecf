use shpix::prelude::*;

pixel_program! {
    fn f(n: usize) -> usize {
        let _name = ["a", "b"][n];
        n
    }
}

fn main() {}

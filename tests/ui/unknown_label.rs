use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        loop {
            break 'rows;
        }
        x
    }
}

fn main() {}

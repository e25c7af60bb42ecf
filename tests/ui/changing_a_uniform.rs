use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, #[uniform] total: &mut f32) {
        *total += x;
    }
}

fn main() {}

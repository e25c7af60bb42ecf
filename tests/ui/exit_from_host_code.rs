use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        #[host]
        {
            return x;
        }
    }
}

fn main() {}

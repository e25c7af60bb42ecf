use shpix::prelude::*;

pixel_program! {
    async fn f(x: f32) -> f32 {
        x
    }
}

fn main() {}

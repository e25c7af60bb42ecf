use shpix::prelude::*;

pixel_program! {
    fn f(x: f32) -> f32 {
        [0.2f32, 0.7].into_iter().filter(|&tap| tap < x).map(|tap| tap * x).sum()
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn power(x: f32, #[host] n: u32) -> f32 {
        (0..n).map(|_| x).product()
    }

    fn f(x: f32, n: u32) -> f32 {
        power(x, n)
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    fn bump(x: &mut f32, by: f32) {
        *x += by;
    }

    fn f(x: &mut f32, by: f32) {
        bump(x, if by < 0.0 { return } else { by });
    }
}

fn main() {}

use shpix::prelude::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    struct Hit {
        distance: f32,
        name: &'static str,
    }
}

fn main() {}

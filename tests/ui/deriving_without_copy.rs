use shpix::prelude::*;

pixel_program! {
    #[derive(Pixel)]
    struct Hit {
        distance: f32,
    }
}

fn main() {}

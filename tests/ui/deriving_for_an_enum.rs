use shpix::prelude::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    enum Material {
        Matte,
        Shiny,
    }
}

fn main() {}

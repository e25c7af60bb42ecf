use shpix::prelude::*;

#[derive(Clone, Copy, Pixel)]
struct Hit {
    distance: f32,
}

fn main() {}

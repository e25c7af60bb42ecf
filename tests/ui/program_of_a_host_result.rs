use shpix::prelude::*;

pixel_program! {
    fn f(src: Texture<f32>) -> Vec<Texture<f32>> {
        vec![src]
    }
}

fn main() {
    f::program();
}

use shpix::prelude::*;

pixel_program! {
    fn f(x: f32, name: String) -> f32 {
        x * name.len() as f32
    }
}

fn main() {
    f::program();
}

use shpix::prelude::*;

pixel_program! {
    fn f(value: f32) -> f32 {
        let mut value = value;
        #[cfg(false)]
        {
            value = 0.0;
        }
        value
    }
}

fn main() {}

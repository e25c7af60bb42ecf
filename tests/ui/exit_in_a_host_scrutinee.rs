use shpix::prelude::*;

pixel_program! {
    fn f(value: f32) -> f32 {
        #[host]
        match { if value > 0.5 { return 0.0; } 1 } {
            1 => value,
            _ => -value,
        }
    }
}

fn main() {}

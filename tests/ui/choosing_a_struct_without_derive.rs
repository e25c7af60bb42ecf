use shpix::prelude::*;

pixel_program! {
    struct Hit {
        distance: Val<f32>,
    }

    fn f(x: f32) -> f32 {
        let _hit = if x > 0.5 { Hit { distance: x } } else { Hit { distance: -x } };
        x
    }
}

fn main() {}

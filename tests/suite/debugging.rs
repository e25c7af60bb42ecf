//! `debug!` in pixel programs.

use shpix::Emit;
use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    struct Step {
        index: u8,
        odd: bool,
    }

    fn total(count: u8, #[host] noisy: bool) -> u8 {
        let (mut sum, label) = (0u8, "step");
        for index in 0..count {
            sum += index;
            if noisy && index > 0 {
                let step = Step { index, odd: index % 2 == 1 };
                debug!("{label} {:?} {{{:3}}}", step, sum);
            }
        }
        if count == 0 {
            return 0;
        }
        if noisy {
            debug!("end at {:.1} of {}", coord().as_vec2(), 2.5f32);
        }
        sum
    }
}

#[test]
fn only_the_chosen_pixel_prints_and_only_what_it_reaches() {
    let counts = Picture::row(&[5u8, 3, 0], 1);
    for device in compiled_devices().into_iter().chain([Device::interpreter()]) {
        let kernel = device.load(&total::program(true)).unwrap();
        let lines = |x| {
            let (mut out, mut lines) = (counts.clone(), Vec::new());
            kernel.bind("count", &counts).debug_into(x, 0, &mut lines).run(&mut out)?;
            assert_eq!(out.packed(), [10, 3, 0]);
            Ok::<_, shpix::Error>(lines)
        };
        let expected = [
            "step (index: 1, odd: true) {  1}",
            "step (index: 2, odd: false) {  3}",
            "end at [1.0, 0.0] of 2.5",
        ];
        assert_eq!(lines(1).unwrap(), expected);
        assert_eq!(lines(2).unwrap(), [""; 0]);
        assert!(lines(3).unwrap_err().to_string().contains("(3, 0), is outside the 3x1"));
    }
}

#[test]
fn it_leaves_no_trace_in_a_kernel() {
    let counts = Picture::row(&[1u8], 1);
    let [noisy, quiet] = [true, false].map(|noisy| {
        let kernel = Device::cpu().load(&total::program(noisy)).unwrap();
        let plan = kernel.bind("count", &counts).emit(Emit::Plan, &mut counts.clone());
        plan.unwrap().lines().count()
    });
    assert_eq!(noisy, quiet);
}

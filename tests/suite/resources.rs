//! Threads, stack and memory.

use shpix::prelude::*;

use crate::alone::is_alone;
use crate::harness::*;

pixel_program! {
    fn add(value: u32, #[host] amount: u32) -> u32 {
        value + amount
    }

    fn chain(value: f32, #[host] length: usize) -> f32 {
        let mut value = value;
        #[host]
        for _ in 0..length {
            value = value * value + value;
        }
        value
    }

    fn selects(value: f32, #[host] depth: usize) -> f32 {
        (0usize..depth).fold(value, |inner: f32, at| if value < at as f32 { inner + 1.0 } else { value })
    }

    fn square_kernel(src: Texture<f32>, #[host] side: i32) -> f32 {
        (0i32..side * side).map(|at| src.offset(at % side, at / side) * (at % 7) as f32).sum()
    }

    fn panics_in_a_stage(src: Texture<f32>) -> f32 {
        let mut counts = [0f32; 2];
        counts[coord().x] += stage(|| {
            let mut value = src.offset(0, 0);
            while value < 1.0 {
                value = panics(value);
            }
            value
        })
        .offset(0, 0);
        counts[0]
    }

    fn panics(value: f32) -> f32 {
        if value > 0.0 { panic!("while building") } else { value }
    }
}

fn added(kernel: &Kernel) -> u32 {
    let mut out = [0u32];
    kernel
        .bind("value", Image::new(&[1u32], 1, 1, 1))
        .run(ImageMut::new(&mut out, 1, 1, 1))
        .unwrap();
    out[0]
}

#[test]
fn kernels_compile_run_and_drop_on_any_thread() {
    for device in compiled_devices() {
        let shared = device.load(&add::program(100)).unwrap();
        let kernels: Vec<Kernel> = std::thread::scope(|scope| {
            let work = |amount| {
                let kernel = device.load(&add::program(amount)).unwrap();
                assert_eq!((added(&kernel), added(&shared)), (amount + 1, 101));
                kernel
            };
            let threads: Vec<_> = (0..8).map(|amount| scope.spawn(move || work(amount))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        drop(device);
        let results = std::thread::spawn(move || kernels.iter().map(added).collect::<Vec<_>>());
        assert_eq!(results.join().unwrap(), [1, 2, 3, 4, 5, 6, 7, 8]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn dropped_kernels_free_their_code() {
    if !is_alone() {
        return;
    }
    let code_bytes = || -> u64 {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let ranges = maps
            .lines()
            .filter(|line| line.contains(" r-xp "))
            .filter_map(|line| line.split(' ').next()?.split_once('-'));
        ranges
            .map(|(start, end)| {
                u64::from_str_radix(end, 16).unwrap() - u64::from_str_radix(start, 16).unwrap()
            })
            .sum()
    };
    let before = code_bytes();
    let kernels: Vec<Kernel> =
        (0..50).map(|amount| Device::cpu().load(&add::program(amount)).unwrap()).collect();
    assert_eq!(kernels.iter().map(added).sum::<u32>(), 1275);
    assert!(code_bytes() > before);
    drop(kernels);
    assert_eq!(code_bytes(), before);
}

/// `SHPIX_KERNELS` sets how many are compiled.
#[test]
#[cfg(target_os = "linux")]
fn memory_levels_off_as_kernels_come_and_go() {
    if !is_alone() {
        return;
    }
    let resident_kibibytes = || -> u32 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    };
    let count = std::env::var("SHPIX_KERNELS").map_or(600, |count| count.parse().unwrap());
    let device = Device::cpu();
    let cycle =
        |amount| assert_eq!(added(&device.load(&add::program(amount)).unwrap()), amount + 1);
    (0..200).for_each(cycle);
    let before = resident_kibibytes();
    (200..count).for_each(cycle);
    let after = resident_kibibytes();
    println!("{before} KiB after 200 kernels, and {after} KiB after {count}");
    assert!(after < before + 512);
}

#[test]
fn large_programs_compile_and_run_on_a_small_stack() {
    let work = || {
        assert_eq!(
            map_row::<f32, f32>(&chain::program(64), &[0.0, -1.0, 1.0]),
            [0.0, 0.0, f32::INFINITY]
        );
        assert_eq!(map_row::<f32, f32>(&chain::program(3000), &[0.0, -1.0]), [0.0, 0.0]);
        assert_eq!(
            map_row::<f32, f32>(&selects::program(125), &[-1.0, 100.5, 200.0]),
            [124.0, 124.5, 200.0]
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_kernel_of_ten_thousand_taps_runs() {
    let (src, kernel) =
        (Picture::row(&[1f32; 3], 1), Device::cpu().load(&square_kernel::program(100)));
    let mut out = src.clone();
    kernel.unwrap().bind("src", &src).run(&mut out).unwrap();
    assert_eq!(out.packed(), [(0..10_000).map(|at| at % 7).sum::<i32>() as f32; 3]);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let work = || {
        let program = chain::program(50_000);
        let picture = Picture::row(&[0f32], 1);
        let plan = Device::cpu()
            .load(&program)
            .unwrap()
            .bind("value", &picture)
            .emit(shpix::Emit::Plan, &mut picture.clone());
        (program.to_string().lines().count(), plan.unwrap().lines().count())
    };
    let (source, plan) =
        std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
    assert!(
        (100_000..100_020).contains(&source) && (100_000..100_020).contains(&plan),
        "{source} and {plan} lines"
    );
}

#[test]
fn a_panic_while_building_leaves_the_thread_usable() {
    assert!(std::panic::catch_unwind(panics::program).is_err());
    assert!(std::panic::catch_unwind(panics_in_a_stage::program).is_err());
    assert_eq!(added(&Device::cpu().load(&add::program(1)).unwrap()), 2);
    assert_eq!((vec2(3.0, 4.0).length()).to_host(), Some(5.0));
}

//! Threads, stack and memory.

use shpix::prelude::*;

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

/// Runs in a process of its own, since other tests map and unmap code too.
#[test]
#[cfg(target_os = "linux")]
fn dropped_kernels_free_their_code() {
    if std::env::var_os("SHPIX_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let run = alone
            .args(["--exact", "resources::dropped_kernels_free_their_code"])
            .env("SHPIX_TEST_ALONE", "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&run.stdout);
        return assert!(report.contains("1 passed"), "{report}");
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
    assert_eq!(added(&Device::cpu().load(&add::program(1)).unwrap()), 2);
    assert_eq!((vec2(3.0, 4.0).length()).to_host(), Some(5.0));
}

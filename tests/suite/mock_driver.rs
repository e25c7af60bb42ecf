//! The calls to NVIDIA's driver, against the stand-in in `mock_driver.c`.

use std::process::Command;
use std::time::Duration;

use shpix::CudaStream;
use shpix::prelude::*;

use crate::device_images::samples;
use crate::harness::Picture;

pixel_program! {
    fn same(value: u8) -> u8 {
        value
    }
}

/// Runs `body` in a process of its own, where the driver is the mock with these settings.
fn with_mock(settings: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os("SHPIX_TEST_ALONE").is_some() {
        return body();
    }
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("mock.c"), include_str!("mock_driver.c")).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "mock.c", "-o", "libcuda.so"]).current_dir(&directory);
    assert!(compiler.status().unwrap().success());
    let run = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("SHPIX_TEST_ALONE", "1")
        .env("LD_LIBRARY_PATH", directory.path())
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let [report, errors] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(run.status.success() && report.contains("1 passed"), "{report}{errors}");
}

fn run_once(device: &Device) -> shpix::Result<Vec<u8>> {
    device.load(&same::program())?.bind("value", Image::new(&[1u8], 1, 1, 1)).read(1)
}

#[test]
fn two_gpus_serve_any_thread_and_nothing_leaks() {
    with_mock(&[], || {
        let [first, second] = [0, 1].map(|ordinal| Device::cuda(ordinal).unwrap());
        assert_eq!([first.to_string(), second.to_string()], ["Mock 0", "Mock 1"]);
        assert!(Device::cuda(2).unwrap_err().to_string().starts_with("there is no GPU 2"));

        let picture = Picture::<u8>::noise(301, 200, 1, 1);
        let here = first.upload(&picture).unwrap();
        let mut there = second.upload(&second.upload(&here).unwrap()).unwrap();
        assert!(samples::<u8>(&there) == picture.packed());

        // SAFETY: the default stream always exists.
        let stream = unsafe { CudaStream::borrow(std::ptr::null_mut()) };
        let again = Device::cuda(1).unwrap().on_stream(stream).unwrap();
        let kernel = again.load(&same::program()).unwrap();
        assert!(kernel.bind("value", &here).run(&mut there).is_err());
        let time = again.time(|| kernel.run_in_place(&mut there));
        assert_eq!(time, Ok(Duration::from_micros(1500)));
        std::thread::spawn(move || drop((here, kernel, there, second))).join().unwrap();

        let error = first.image::<u8>(5000, 5000, 1).unwrap_err().to_string();
        assert!(error.starts_with("out of memory"), "{error}");
        run_once(&first).unwrap();
    });
}

#[test]
fn an_old_driver_is_refused_with_both_versions() {
    with_mock(&[("MOCK_DRIVER", "10020")], || {
        let error = Device::cuda(0).unwrap_err().to_string();
        assert_eq!(error, "the NVIDIA driver supports CUDA 10.2, but shpix needs 12.0 or later");
        assert!(!Device::auto().is_gpu());
    });
}

#[test]
fn a_gpu_newer_than_llvm_runs() {
    with_mock(&[("MOCK_DRIVER", "25000"), ("MOCK_MAJOR", "31")], || {
        assert_eq!(run_once(&Device::cuda(0).unwrap()).err(), None);
    });
}

#[test]
fn a_refused_kernel_gives_the_versions_and_the_log() {
    with_mock(&[("MOCK_REFUSES", "1")], || {
        let error = run_once(&Device::cuda(0).unwrap()).unwrap_err().to_string();
        assert!(error.contains("(CUDA 12.8, PTX ") && error.ends_with("mock log"), "{error}");
    });
}

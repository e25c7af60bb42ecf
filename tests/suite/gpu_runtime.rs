//! The GPU's memory, streams and transfers.

use std::time::{Duration, Instant};

use shpix::prelude::*;
use shpix::{CudaSlice, CudaStream, Error};

use crate::device_images::samples;
use crate::harness::*;

pixel_program! {
    fn add(value: u32, #[uniform(default = 1)] amount: u32) -> u32 {
        value + amount
    }

    fn halvings(value: u32) -> u32 {
        let (mut value, mut count) = (value, 0u32);
        while value != 1 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            count += 1;
        }
        count
    }
}

const MIB: usize = 1 << 20;

fn gpus() -> impl Iterator<Item = Device> {
    compiled_devices().into_iter().skip(1)
}

/// Adds `amount` to counting numbers, from the host to the host, and checks the sums.
fn add_on_host(kernel: &Kernel, [width, height]: [usize; 2], amount: u32) -> shpix::Result<()> {
    let count = (width * height) as u32;
    let (values, mut sums) = (Vec::from_iter(0..count), vec![0; width * height]);
    let call = kernel.bind("value", Image::new(&values, width, height, 1)).bind("amount", amount);
    call.run(ImageMut::new(&mut sums, width, height, 1))?;
    assert!(sums.into_iter().eq(amount..count + amount), "{width}x{height} on {kernel:?}");
    Ok(())
}

#[test]
fn transfers_of_many_chunks_arrive_whole() {
    // Its chunks have 4 KiB, and a large GPU's have 4 MiB.
    let kernel = Device::simulated_gpu_with(4 * MIB).load(&add::program()).unwrap();
    for size in [[1024, 1], [1025, 1], [3000, 3], [300, 41], [1, 5000]] {
        add_on_host(&kernel, size, 7).unwrap();
    }
    if let Some(device) = gpu() {
        let kernel = device.load(&add::program()).unwrap();
        for size in [[3_000_001, 2], [2001, 2001], [3, 600_000]] {
            add_on_host(&kernel, size, 7).unwrap();
        }
    }
}

#[test]
fn a_tall_image_is_copied_within_the_device() {
    for device in gpus() {
        let values = Vec::from_iter(0..70_000u32);
        let first = device.upload(&Image::new(&values, 1, values.len(), 1)).unwrap();
        assert!(samples::<u32>(&device.upload(&first).unwrap()) == values);
    }
}

#[test]
fn memory_is_reused_and_the_pool_is_bounded() {
    let device = Device::simulated_gpu_with(MIB);
    let kernel = device.load(&add::program()).unwrap();
    (0..5).for_each(|_| add_on_host(&kernel, [64, 64], 1).unwrap());
    assert_eq!(device.release_memory(), 2 * 64 * 64 * 4);

    (0..12).for_each(|step| add_on_host(&kernel, [64, 10 + 2 * step * step], 1).unwrap());
    assert!((MIB / 8..=MIB / 4).contains(&device.release_memory()));
}

#[test]
fn a_run_on_resident_images_needs_no_memory() {
    let device = Device::simulated_gpu_with(MIB);
    let kernel = device.load(&add::program()).unwrap();
    let [from, mut to] = [(); 2].map(|()| device.image::<u32>(255, 500, 1).unwrap());
    kernel.bind("value", &from).run(&mut to).unwrap();
    assert_eq!(device.release_memory(), 0);
    assert!(samples::<u32>(&to).iter().all(|&sum| sum == 1));
}

#[test]
fn running_out_of_memory_frees_the_pool_and_then_is_an_error_that_passes() {
    let device = Device::simulated_gpu_with(MIB);
    let kernel = device.load(&add::program()).unwrap();
    add_on_host(&kernel, [256, 100], 1).unwrap();
    add_on_host(&kernel, [256, 500], 1).unwrap();

    let held = device.image::<u32>(256, 500, 1).unwrap();
    let message = add_on_host(&kernel, [256, 500], 1).unwrap_err().to_string();
    assert_eq!(message, "out of memory: the GPU has no room for 512000 bytes in its 1048576");
    assert!(matches!(device.image::<u8>(MIB, 1, 1), Err(Error::Device(_))));
    drop(held);
    add_on_host(&kernel, [256, 500], 1).unwrap();
}

#[test]
fn many_threads_share_a_gpu_even_if_it_has_room_for_one_frame() {
    for device in gpus().chain([Device::simulated_gpu_with(MIB / 8)]) {
        let kernel = &device.load(&add::program()).unwrap();
        std::thread::scope(|scope| {
            for thread in 0..12 {
                let frames = 10 * thread..10 * thread + 4;
                scope.spawn(move || {
                    frames.for_each(|n| add_on_host(kernel, [128, 100], n).unwrap())
                });
            }
        });
    }
}

#[test]
fn work_outlives_its_kernel_and_its_inputs() {
    for device in gpus() {
        let mut image = device.image::<u32>(9, 2, 1).unwrap();
        for amount in 1..=4 {
            let mut next = device.image::<u32>(9, 2, 1).unwrap();
            let kernel = device.load(&add::program()).unwrap();
            kernel.bind("value", &image).bind("amount", amount).run(&mut next).unwrap();
            image = next;
        }
        device.release_memory();
        drop(device);
        let read = std::thread::spawn(move || samples::<u32>(&image));
        assert_eq!(read.join().unwrap(), [10; 18]);
    }
}

#[test]
fn a_resident_run_reports_the_iteration_limit_and_the_next_starts_afresh() {
    for device in gpus() {
        let kernel = device.load(&halvings::program()).unwrap();
        let values = device.upload(&Image::new(&[8u32, 27], 2, 1, 1)).unwrap();
        let mut counts = device.image::<u32>(2, 1, 1).unwrap();
        let mut run = |limit| kernel.bind("value", &values).iteration_limit(limit).run(&mut counts);
        assert_eq!([run(50), run(500)], [Err(Error::IterationLimit(50)), Ok(())]);
        assert_eq!(samples::<u32>(&counts), [3, 111]);
    }
}

#[test]
fn timing_covers_the_work_and_waits_for_it() {
    for device in compiled_devices() {
        let kernel = device.load(&add::program()).unwrap();
        let mut image = device.image::<u32>(64, 64, 1).unwrap();
        let start = Instant::now();
        let time = device.time(|| kernel.run_in_place(&mut image)).unwrap();
        assert!(Duration::ZERO < time && time <= start.elapsed(), "{time:?} on {device}");
        assert_eq!(samples::<u32>(&image), [1; 4096]);
        assert!(device.time(|| kernel.run(&mut image)).is_err());
    }
}

#[test]
fn borrowed_memory_may_have_any_alignment_and_stride() {
    for device in gpus() {
        let kernel = device.load(&add::program()).unwrap();
        for (offset, stride) in [(0, 16), (0, 11), (1, 16), (4, 13), (32, 8)] {
            let mut expected = vec![5u8; 256];
            let owner = device.upload(&Image::new(&expected, 256, 1, 1)).unwrap();
            let address = owner.cuda_address().unwrap() + offset as u64;
            // SAFETY: `owner` outlives the runs, and is read after them in the same stream.
            let slice = unsafe { CudaSlice::<u32>::borrow(address, 2 * stride + 7) };
            let mut image = device.borrow(slice, [7, 3, 1], stride).unwrap();
            let mut sums = device.image::<u32>(7, 3, 1).unwrap();
            kernel.bind("value", &image).run(&mut sums).unwrap();
            kernel.bind("value", &sums).run(&mut image).unwrap();
            for pixel in 0..21 {
                expected[offset + 4 * (pixel / 7 * stride + pixel % 7)] = 7;
            }
            assert_eq!(samples::<u8>(&owner), expected, "at {offset}, stride {stride}");
        }
    }
}

#[test]
fn borrowed_memory_is_checked_against_its_description() {
    let device = Device::simulated_gpu();
    let owner = device.image::<u8>(64, 1, 1).unwrap();
    // SAFETY: `owner` has these bytes, and nothing runs.
    let slice = || unsafe { CudaSlice::<u8>::borrow(owner.cuda_address().unwrap(), 64) };
    assert!(device.upload(&device.borrow(slice(), [8, 9, 1], 8).unwrap()).is_err());
    assert!(Device::cpu().borrow(slice(), [8, 8, 1], 8).is_err());
}

#[test]
fn work_in_a_borrowed_stream_is_ordered_with_the_devices_own() {
    for own in gpus() {
        // SAFETY: the default stream always exists.
        let other = own.clone().on_stream(unsafe { CudaStream::borrow(std::ptr::null_mut()) });
        let devices = [own, other.unwrap()];
        assert_eq!(
            devices.each_ref().map(|each| each.cuda_stream().unwrap().is_null()),
            [false, true]
        );
        let kernels = devices.each_ref().map(|each| each.load(&add::program()).unwrap());
        let [mut a, mut b] = devices.each_ref().map(|each| each.image::<u32>(5, 2, 1).unwrap());
        for step in 0..4 {
            kernels[step % 2].bind("value", &a).run(&mut b).unwrap();
            kernels[step / 2].bind("value", &b).run(&mut a).unwrap();
        }
        b.copy_from(&a).unwrap();
        a.copy_from(&Image::new(&[0u32; 10], 5, 2, 1)).unwrap();
        assert_eq!([samples::<u32>(&a), samples::<u32>(&b)], [[0; 10], [8; 10]]);
        // Each image is downloaded in the stream that made it, right after the other wrote it.
        kernels[1].run_in_place(&mut a).unwrap();
        assert_eq!(samples::<u32>(&a), [1; 10]);
        kernels[0].run_in_place(&mut b).unwrap();
        assert_eq!(samples::<u32>(&b), [9; 10]);

        // SAFETY: so does the per-thread stream.
        let per_thread = unsafe { CudaStream::borrow(std::ptr::without_provenance_mut(2)) };
        assert!(devices[0].clone().on_stream(per_thread).is_err());
    }
}

#[test]
fn a_run_that_waits_is_ordered_with_those_that_do_not() {
    for device in gpus() {
        let [add, halvings] =
            [add::program(), halvings::program()].map(|each| device.load(&each).unwrap());
        let [mut a, mut b] = [(); 2].map(|()| device.image::<u32>(3, 1, 1).unwrap());
        for _ in 0..2 {
            a.copy_from(&Image::new(&[0u32, 3, 7], 3, 1, 1)).unwrap();
            add.bind("value", &a).run(&mut b).unwrap();
            // The crop is written through a copy, after the run has read its status.
            let (from, to) = (b.as_image().crop(1, 0, 2, 1), a.as_image_mut().crop(1, 0, 2, 1));
            halvings.bind("value", from).run(to).unwrap();
            add.run_in_place(&mut a).unwrap();
            assert_eq!(add.bind("value", &a).read::<u32>(3).unwrap(), [2, 4, 5]);
        }
    }
}

#[test]
fn a_run_into_a_resident_image_does_not_wait() {
    let device = Device::simulated_gpu();
    let kernel = device.load(&add::program()).unwrap();
    let mut sum = device.image::<u32>(1, 1, 1).unwrap();
    let address = std::ptr::with_exposed_provenance::<u32>(sum.cuda_address().unwrap() as usize);
    // SAFETY: the simulator's memory is the host's, and it works only while it is waited for.
    let peek = || unsafe { address.read() };
    kernel.bind("value", Image::new(&[6u32], 1, 1, 1)).run(&mut sum).unwrap();
    kernel.run_in_place(&mut sum).unwrap();
    assert_eq!(peek(), 0);
    device.synchronize().unwrap();
    assert_eq!(peek(), 8);
}

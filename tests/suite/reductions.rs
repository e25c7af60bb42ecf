//! Reductions, histograms and prefix sums, against plain loops.

use shpix::prelude::*;
use shpix::{Emit, Fusion, Tuning};

use crate::harness::*;

pixel_program! {
    fn statistics(src: Texture<f32>) -> Vec3 {
        vec3(reduce_sum(src), reduce_min(src), reduce_max(src))
    }

    fn extremes(src: Texture<f32>) -> [u32; 4] {
        let (low, high) = (argmin(src), argmax(src));
        [low.x as u32, low.y as u32, high.x as u32, high.y as u32]
    }

    fn total(src: Texture<u8>) -> u32 {
        reduce_over(src.size(), |at| src.fetch(at) as u32, |a, b| a + b)
    }

    fn below_peak(src: Texture<u8>) -> u8 {
        let peak = reduce(src, |a, b| if a > b { a } else { b });
        stage(|| peak - src.offset(0, 0)).offset(1, 0)
    }

    fn counts(src: Texture<u16>, #[uniform] first: i32) -> u32 {
        histogram(stage_sized(src.size(), || src.fetch(coord()) as i32 - first), size().x).fetch(coord().x)
    }

    fn wide_counts(src: Texture<u8>) -> u32 {
        let bins = stage_sized(src.size(), || (src.fetch(coord()) as u64) << 32);
        histogram(bins, 1).fetch(0)
    }

    fn neighbouring_counts(src: Texture<u8>) -> u32 {
        let counts = histogram(src, size().x).as_2d();
        counts.offset(-1, 0) + counts.offset(1, 0)
    }

    fn running_counts(src: Texture1D<u32>) -> u32 {
        prefix_sum(src).fetch(coord().x)
    }

    fn running_floats(src: Texture1D<f32>) -> f32 {
        prefix_sum(src).fetch(coord().x)
    }

    fn halved(value: u8) -> u8 {
        value / 2
    }

    fn unused_histogram(src: Texture<u8>) -> u8 {
        let _ = histogram(src, 256);
        src.offset(0, 0)
    }

    fn conditional(src: Texture<f32>) -> f32 {
        if coord().x > 0 { reduce_sum(src) } else { 0.0 }
    }
}

const SIZES: [(usize, usize); 6] = [(1, 1), (2, 3), (1, 70), (131, 1), (64, 16), (67, 41)];

/// On every device, and on the CPU with each way to keep a stage.
fn every_plan(program: &Program) -> Everywhere {
    let forced = [Fusion::Inline, Fusion::Rings, Fusion::Store]
        .map(|fusion| Device::cpu().tuned(Tuning::default().fusion(fusion)));
    Everywhere::on(compiled_devices().into_iter().chain(forced).collect(), program)
}

fn row_of<T: Sample>(width: usize, channels: usize) -> Picture<T> {
    Picture::noise(width, 1, channels, 9)
}

#[test]
fn sums_and_extremes_match_plain_loops() {
    let program = Everywhere::new(&statistics::program());
    for (width, height) in SIZES {
        let src = Picture::<f32>::noise(width, height, 1, 1);
        let found = program.run(&[("src", (&src).into())], &row_of::<f32>(1, 3)).packed();
        let values = || src.packed().into_iter();
        let sum: f64 = values().map(f64::from).sum();
        assert!((f64::from(found[0]) - sum).abs() <= sum * 1e-6, "{} for {sum}", found[0]);
        assert_eq!(found[1..], [values().fold(1.0, f32::min), values().fold(0.0, f32::max)]);
    }
}

#[test]
fn the_first_of_equal_extremes_wins_and_nan_loses() {
    let program = Everywhere::new(&extremes::program());
    let find =
        |src: Picture<f32>| program.run(&[("src", (&src).into())], &row_of::<u32>(1, 4)).packed();
    let src = Picture::from_fn(37, 21, 1, |x, y, _| match (x, y) {
        (0, 0) | (9, 4) => f32::NAN,
        (30, 4) | (2, 5) | (35, 4) => -1.0,
        (36, 19) | (0, 20) => 7.0,
        _ => 1.0,
    });
    assert_eq!(find(src), [30, 4, 36, 19]);
    assert_eq!(find(Picture::from_fn(9, 9, 1, |_, _, _| f32::NAN)), [0; 4]);
}

#[test]
fn a_later_stage_captures_a_reduction() {
    let program = every_plan(&below_peak::program());
    for (width, height) in SIZES {
        let src = Picture::<u8>::noise(width, height, 1, 2);
        let peak = src.packed().into_iter().max().unwrap();
        let expected = Picture::from_fn(width, height, 1, |x, y, _| {
            peak - src.pixel((x + 1).min(width - 1), y)[0]
        });
        assert_eq!(program.run(&[("src", (&src).into())], &src).packed(), expected.packed());
    }
}

fn counted(values: impl IntoIterator<Item = i64>, bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins];
    for value in values.into_iter().filter(|value| (0..bins as i64).contains(value)) {
        counts[value as usize] += 1;
    }
    counts
}

#[test]
fn a_histogram_drops_what_is_outside_its_bins() {
    let program = every_plan(&counts::program());
    for ((width, height), bins) in SIZES.into_iter().zip([1, 7, 256, 700, 5000, 100]) {
        let mut random = Random(3);
        let src = Picture::from_fn(width, height, 1, |_, _, _| random.below(bins + 8) as u16);
        let bindings = [("src", (&src).into()), ("first", Given::Ints(&[3]))];
        let expected = counted(src.packed().into_iter().map(|value| i64::from(value) - 3), bins);
        assert_eq!(program.run(&bindings, &row_of::<u32>(bins, 1)).packed(), expected);
    }
    let src = Picture::row(&[0u8, 1, 2, 0], 1);
    let wide = Everywhere::new(&wide_counts::program());
    assert_eq!(wide.run(&[("src", (&src).into())], &row_of::<u32>(1, 1)).packed(), [2]);
}

#[test]
fn a_histogram_wraps_like_any_texture_and_composes() {
    let src = Picture::row(&[0u8, 1, 2, 4, 5, 5], 1);
    let program = every_plan(&(halved::program() >> neighbouring_counts::program()));
    assert_eq!(program.run(&[("value", (&src).into())], &row_of::<u32>(3, 1)).packed(), [3, 5, 4]);
}

#[test]
fn threads_and_repeated_runs_count_each_pixel_once() {
    let src =
        Picture::<u16>::from_fn(1001, 700, 1, |x, y, _| ((x / (1 + y % 3 * 200) * y) % 300) as u16);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    for device in instruction_sets() {
        let kernel = device.load(&counts::program()).unwrap();
        // Few bins are counted in pairs of pixels, and more in copies.
        for bins in [256, 256, 1, 257] {
            let expected = counted(src.packed().into_iter().map(i64::from), bins);
            let found =
                pool.install(|| kernel.bind("src", &src).bind("first", 0).read::<u32>(bins));
            assert_eq!(found.unwrap(), expected, "{bins} bins on {device}");
        }
    }
}

#[test]
fn a_histogram_that_nothing_reads_is_not_counted() {
    let src = Picture::<u8>::noise(8, 8, 1, 1);
    let kernel = Device::cpu().load(&unused_histogram::program()).unwrap();
    let plan = kernel.bind("src", &src).emit(Emit::Plan, &mut src.clone()).unwrap();
    assert!(!plan.contains("pass 1"), "{plan}");
}

#[test]
fn prefix_sums_include_each_texel() {
    let (ints, floats) =
        (every_plan(&running_counts::program()), Everywhere::new(&running_floats::program()));
    for width in [1, 2, 3, 16, 17, 256, 257, 1000] {
        let src = row_of::<u32>(width, 1);
        let add = |sum: &mut u32, value| {
            *sum = sum.wrapping_add(value);
            Some(*sum)
        };
        let expected: Vec<u32> = src.packed().into_iter().scan(0, add).collect();
        assert_eq!(ints.run(&[("src", (&src).into())], &src).packed(), expected);

        let (src, mut sum) = (row_of::<f32>(width, 1), 0.0);
        let found = floats.run(&[("src", (&src).into())], &src).packed();
        for (found, value) in found.into_iter().zip(src.packed()) {
            sum += f64::from(value);
            assert!((f64::from(found) - sum).abs() <= sum * 1e-6, "{found} for {sum}");
        }
    }
}

#[test]
fn results_return_to_the_host() {
    let src = Picture::<u8>::noise(640, 480, 1, 4);
    let kernel = Device::cpu().load(&total::program()).unwrap();
    let expected: u32 = src.packed().into_iter().map(u32::from).sum();
    assert_eq!(kernel.bind("src", &src).read::<u32>(1).unwrap(), [expected]);
    assert!(kernel.bind("src", &src).read::<u32>(usize::MAX).is_err());
}

#[test]
fn a_reduction_under_a_condition_is_an_error() {
    let (message, _) = build_error(&conditional::program());
    assert!(message.contains("per-pixel condition"), "{message}");
}

//! Outputs that are written at positions of the program's choosing.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn place(to: u8, dst: Scatter<u8>) {
        dst.write(ivec2(to as i32 - 1, 0), coord().x as u8);
    }

    fn runs(count: u8, dst: Scatter<U8Vec2>) -> u8 {
        if count == 9 {
            dst.write(dst.size() - 1, u8vec2(7, 7));
            dst.write(dst.size() - 1, u8vec2(8, 9));
            return 0;
        }
        for i in 0..count {
            dst.write(ivec2(i as i32, 0), u8vec2(count, i));
        }
        count + 1
    }

    fn regret(to: u8, dst: Scatter<u8>) {
        dst.write(ivec2(to as i32, 0), coord().x as u8);
        if coord().x == 2 {
            discard();
        }
    }

    fn crowd(to: U8Vec2, dst: Scatter<u32>) {
        dst.write(to.as_ivec2() / 16 - 1, (coord().y * size().x + coord().x) as u32);
    }

    fn staged(dst: Scatter<f32>) -> f32 {
        stage(|| {
            dst.write(coord(), 1.0);
            uv().x
        })
        .offset(0, 0)
    }

    fn idle(value: u8, dst: Scatter<u8>, #[host] writes: bool) {
        if writes {
            dst.write(ivec2(1, 0), value);
        }
    }

    fn mirrored(dst: Scatter<(Vec3, f32)>) {
        for row in 0..size().y {
            if row == coord().y {
                let x = coord().x as f32;
                dst.write(dst.size() - 1 - coord(), (vec3(x, 0.5, 2.0) / 4.0, x / 255.0));
            }
        }
    }

    fn left(src: Texture<u8>) -> u8 {
        src.offset(-1, 0)
    }

    fn halve(value: u8) -> u8 {
        value / 2
    }
}

fn scattered(program: &Program, name: &str, input: &[u8]) -> Vec<u8> {
    let input = Picture::row(input, 1);
    Everywhere::new(program).run(&[(name, (&input).into())], &Picture::row(&[99; 4], 1)).packed()
}

#[test]
fn the_later_pixel_wins_and_the_rest_is_kept() {
    assert_eq!(scattered(&place::program(), "to", &[4, 1, 0, 1, 5, 2, 200]), [3, 5, 99, 0]);
    let fed = halve::program() >> place::program();
    assert_eq!(scattered(&fed, "value", &[0, 6, 7]), [99, 99, 2, 99]);
}

#[test]
fn scatters_follow_branches_loops_and_returns() {
    let counts = Picture::row(&[3u8, 9, 2, 0, 1], 1);
    let outputs = [Picture::row(&[99u8; 10], 2), Picture::row(&[99; 5], 1)];
    let results =
        Everywhere::new(&runs::program()).run_many(&[("count", (&counts).into())], &outputs);
    assert_eq!(results[0].packed(), [1, 0, 2, 1, 3, 2, 99, 99, 8, 9]);
    assert_eq!(results[1].packed(), [4, 0, 3, 1, 2]);
}

#[test]
fn a_discard_cancels_earlier_scatters() {
    assert_eq!(scattered(&regret::program(), "to", &[0, 1, 1, 3]), [0, 1, 99, 3]);
}

#[test]
fn threads_agree_on_the_winner() {
    let (width, height) = (301, 150);
    let to = Picture::<u8>::noise(width, height, 2, 1);
    let before = Picture::from_fn(14, 17, 1, |_, _, _| u32::MAX);
    let mut expected = before.packed();
    for (index, place) in to.packed().chunks(2).enumerate() {
        let [x, y] = [0, 1].map(|axis| usize::from(place[axis] / 16).wrapping_sub(1));
        if x < 14 && y < 17 {
            expected[y * 14 + x] = index as u32;
        }
    }
    let result = Everywhere::new(&crowd::program()).run(&[("to", (&to).into())], &before);
    assert_eq!(result.packed(), expected);
}

#[test]
fn a_scatter_cannot_feed_a_texture() {
    assert!(build_error(&staged::program()).0.contains("a stage cannot write to a `Scatter`"));
    let error = (runs::program() >> left::program()).graph().unwrap_err();
    assert_eq!(error.to_string(), "a program that scatters into `runs.dst` cannot feed a texture");
}

#[test]
fn a_fixed_place_takes_the_last_pixel_and_no_write_changes_nothing() {
    assert_eq!(scattered(&idle::program(true), "value", &[5, 6, 7]), [99, 7, 99, 99]);
    assert_eq!(scattered(&idle::program(false), "value", &[5, 6, 7]), [99; 4]);
}

#[test]
fn with_no_input_the_first_output_or_sized_gives_the_pixels() {
    let devices = || [compiled_devices(), instruction_sets()].concat();
    let outputs = [Picture::row(&[9u8; 9], 3), Picture::row(&[9; 4], 1)];
    let results = Everywhere::on(devices(), &mirrored::program()).run_many(&[], &outputs);
    assert_eq!(results[0].packed(), [128, 32, 128, 64, 32, 128, 0, 32, 128]);
    assert_eq!(results[1].packed(), [2, 1, 0, 9]);
    let one = mirrored::program().sized(|_| IVec2::ONE);
    assert_eq!(Everywhere::new(&one).run_many(&[], &outputs)[1].packed(), [9, 9, 0, 9]);
}

#[test]
fn planes_are_scattered_into() {
    for device in compiled_devices() {
        let (mut planes, mut row) = ([0f32; 6], [0f32; 2]);
        let outputs =
            (ImageMut::new(&mut planes, 2, 1, 3).planar(), ImageMut::new(&mut row, 2, 1, 1));
        device.load(&mirrored::program()).unwrap().run(outputs).unwrap();
        assert_eq!(planes, [0.25, 0.0, 0.125, 0.125, 0.5, 0.5]);
    }
}

//! Composing programs.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    fn scale(value: f32, #[uniform(default = 2.0)] by: f32) -> f32 {
        value * by
    }

    fn increment(value: &mut f32) {
        *value += 1.0;
    }

    fn neighbours(src: Texture<f32>) -> f32 {
        src.offset(-1, 0) + src.offset(1, 0)
    }

    fn halve(src: Texture<f32>) -> f32 {
        src.fetch(coord() * 2)
    }

    fn both(value: f32) -> (f32, f32) {
        (value + 10.0, value + 20.0)
    }

    fn difference(a: f32, b: f32) -> f32 {
        a - b
    }

    fn grey(color: Vec3) -> f32 {
        color.y
    }

    fn positive(value: f32) -> f32 {
        if value < 0.0 {
            discard();
        }
        value
    }
}

const ROW: [f32; 4] = [1.0, 2.0, 4.0, 8.0];

fn run(program: &Program, bindings: Bindings<'_>, width: usize, outputs: usize) -> Vec<Vec<f32>> {
    let results = Everywhere::new(program)
        .run_many(bindings, &vec![Picture::row(&vec![-1f32; width], 1); outputs]);
    results.iter().map(Picture::packed).collect()
}

#[test]
fn a_program_connects_to_itself_and_stays_as_it_was() {
    let (once, text) = (increment::program(), increment::program().to_string());
    assert_eq!(map_row::<f32, f32>(&(&once >> &once >> &once), &ROW), [4.0, 5.0, 7.0, 11.0]);
    assert_eq!(once.to_string(), text);
}

#[test]
fn nothing_is_clamped_or_rounded_in_between() {
    let input = Picture::row(&[200u8, 1], 1);
    let program = scale::program() >> scale::program();
    let bindings = [
        ("value", (&input).into()),
        ("scale.by", Given::Floats(&[0.25])),
        ("scale#2.by", Given::Floats(&[4.0])),
    ];
    assert_eq!(Everywhere::new(&program).run(&bindings, &input).packed(), [200, 1]);
    let error = Device::cpu().load(&program).unwrap().bind("by", 1.0).run(()).unwrap_err();
    assert_eq!(error.to_string(), "`by` is ambiguous; use one of `scale.by`, `scale#2.by`");
}

#[test]
fn grouping_does_not_matter() {
    let (a, b, c) = (neighbours::program(), increment::program(), neighbours::program());
    for program in [(&a >> &b) >> &c, &a >> (&b >> &c)] {
        assert_eq!(map_row::<f32, f32>(&program, &ROW), [10.0, 15.0, 19.0, 24.0]);
    }
}

#[test]
fn a_stage_takes_the_size_of_what_it_reads_in_place() {
    let input = Picture::row(&ROW, 1);
    let bindings = [("src", (&input).into())];
    assert_eq!(run(&(neighbours::program() >> halve::program()), &bindings, 2, 1), [[3.0, 10.0]]);
    assert_eq!(run(&(halve::program() >> neighbours::program()), &bindings, 2, 1), [[5.0, 5.0]]);
    assert_eq!(
        run(
            &(neighbours::program() >> (increment::program() >> halve::program())),
            &bindings,
            2,
            1
        ),
        [[4.0, 11.0]]
    );
    assert_eq!(
        run(&(neighbours::program() >> neighbours::program() >> halve::program()), &bindings, 2, 1),
        [[8.0, 17.0]]
    );
}

#[test]
fn surplus_inputs_and_outputs_follow() {
    let input = Picture::row(&ROW[..2], 1);
    let value = ("value", (&input).into());
    assert_eq!(
        run(&(both::program() >> scale::program()), &[value], 2, 2),
        [[22.0, 24.0], [21.0, 22.0]]
    );
    assert_eq!(
        run(&(both::program() >> neighbours::program()), &[value], 2, 2),
        [[23.0, 23.0], [21.0, 22.0]]
    );
    assert_eq!(
        run(&(scale::program() >> difference::program()), &[value, ("b", value.1)], 2, 1),
        [[1.0, 2.0]]
    );
    let pair = [("scale.value", value.1), ("both.value", value.1)];
    assert_eq!(
        run(&(scale::program() & both::program()), &pair, 2, 3),
        [[2.0, 4.0], [11.0, 12.0], [21.0, 22.0]]
    );
}

#[test]
fn a_discard_skips_what_follows_but_cannot_feed_a_texture() {
    let input = Picture::row(&[-3f32, 3.0], 1);
    assert_eq!(
        run(&(positive::program() >> scale::program()), &[("value", (&input).into())], 2, 1),
        [[-1.0, 6.0]]
    );
    let error = (positive::program() >> neighbours::program()).graph().unwrap_err().to_string();
    assert_eq!(error, "`positive.out` cannot feed a texture, because it may be discarded");
}

#[test]
fn a_mismatch_names_both_sides() {
    let error =
        Device::cpu().load(&(scale::program() >> grey::program() >> scale::program())).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot connect output `scale.out` (f32) to input `grey.color` (f32x3)"
    );
}

#[test]
fn composing_takes_the_stricter_mode() {
    let mode = |a, b| (scale::program().math(a) >> scale::program().math(b)).graph().unwrap().math;
    assert_eq!(mode(Math::Fast, Math::Exact), Math::Exact);
    assert_eq!(mode(Math::Fast, Math::Within(0.5)), Math::Within(0.5));
    assert_eq!(mode(Math::Within(0.1), Math::Within(0.5)), Math::Within(0.1));
}

//! Naming, fixing, routing and listing the ports of programs, and calling one from another.

use shpix::prelude::*;

use crate::harness::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    struct Pair {
        b: f32,
        a: f32,
    }

    fn split(value: f32) -> Pair {
        Pair { b: value, a: value * 10.0 }
    }

    fn difference(a: f32, b: f32) -> f32 {
        a - b
    }

    fn scale(value: f32, #[uniform(default = 2.0)] by: f32) -> f32 {
        value * by
    }

    fn increment(value: &mut f32) {
        *value += 1.0;
    }

    fn left(value: Texture<f32>) -> f32 {
        value.offset(-1, 0)
    }

    fn halve(src: Texture<f32>) -> f32 {
        src.fetch(coord() * 2)
    }

    fn last(src: Texture<f32>) -> f32 {
        src.fetch(src.size() - 1) + src.size().x as f32 * 100.0
    }

    fn grey(color: Vec3) -> f32 {
        color.y
    }

    fn positive(value: f32) -> f32 {
        if value > 4.0 {
            discard();
        }
        value
    }

    fn repeated(value: f32, #[host] step: &Program) -> f32 {
        let mut value = value;
        while value < 5.0 {
            value = step.call::<Val<f32>>(value);
        }
        value
    }

    fn above_one(value: f32, #[host] inner: &Program) -> f32 {
        if value <= 1.0 {
            return 0.0;
        }
        inner.call::<Val<f32>>(value)
    }

    fn filtered(src: Texture<f32>, #[host] filter: &Program) -> f32 {
        let squares = stage(|| src.offset(0, 0) * src.offset(0, 0));
        filter.with_texture(squares).call::<Val<f32>>(())
    }
}

const ROW: [f32; 4] = [1.0, 2.0, 4.0, 8.0];

/// The outputs when the inputs are `ROW`, then `ROW` reversed.
#[track_caller]
fn run(program: &Program) -> Vec<Vec<f32>> {
    let graph = program.graph().unwrap_or_else(|error| panic!("{error}"));
    let rows = [Picture::row(&ROW, 1), Picture::row(&[8f32, 4.0, 2.0, 1.0], 1)];
    let names: Vec<String> = graph.inputs.iter().map(|port| port.full_name()).collect();
    let bindings: Vec<_> =
        names.iter().zip(&rows).map(|(name, row)| (&name[..], row.into())).collect();
    let outputs = vec![Picture::row(&[-1f32; 4], 1); graph.outputs.len()];
    Everywhere::new(program).run_many(&bindings, &outputs).iter().map(Picture::packed).collect()
}

#[track_caller]
fn error(program: Program) -> String {
    program.graph().unwrap_err().to_string()
}

fn listing(program: &Program) -> String {
    program.interface().unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn names_connect_whatever_the_order() {
    assert_eq!(
        run(&split::program().connect_by_name(&difference::program())),
        [[9.0, 18.0, 36.0, 72.0]]
    );
    let renamed = left::program().rename("value", "a");
    assert_eq!(run(&split::program().connect_by_name(&renamed)), [[10.0, 10.0, 20.0, 40.0], ROW]);
    assert_eq!(
        error(split::program().connect_by_name(&scale::program())),
        "no output (`split.b`, `split.a`) has the name of an input (`scale.value`)"
    );
    assert_eq!(
        error((split::program() & split::program()).connect_by_name(&difference::program())),
        "input `difference.a` matches each of `split.a`, `split#2.a`; `rename` all but one"
    );
    assert!(
        error(left::program().rename("x", "y"))
            .starts_with("there is no port `x`; the program has")
    );
}

#[test]
fn inputs_of_one_name_are_shared() {
    let all = increment::program()
        .combine_by_name(&scale::program())
        .combine_by_name(&left::program())
        .combine_by_name(&left::program());
    let shifted = [1.0, 1.0, 2.0, 4.0];
    assert_eq!(run(&all), [[2.0, 3.0, 5.0, 9.0], [2.0, 4.0, 8.0, 16.0], shifted, shifted]);
    assert_eq!(run(&difference::program().merge_inputs("a", "b")), [[0.0; 4]]);
    assert_eq!(
        error(scale::program().combine_by_name(&grey::program().rename("color", "value"))),
        "cannot merge input `scale.value` (f32) with input `grey.value` (f32x3)"
    );
}

#[test]
fn values_move_between_inputs_uniforms_and_constants() {
    assert_eq!(run(&difference::program().curry(10)), [[9.0, 8.0, 6.0, 2.0]]);
    assert_eq!(run(&difference::program().curry((3.0, 1.0))), [[2.0; 4]]);
    assert_eq!(run(&increment::program().curry(1.0)), [[2.0; 4]]);
    assert_eq!(run(&scale::program().uniform_to_input("by")), [[8.0; 4]]);
    assert_eq!(
        run(&difference::program().input_to_uniform("b").freeze("b", 1)),
        [[0.0, 1.0, 3.0, 7.0]]
    );
    assert_eq!(listing(&scale::program().freeze("by", 3)), "input value: f32; output out: f32");
    assert_eq!(
        error(grey::program().curry(1.0)),
        "cannot curry input `grey.color`: its type f32x3 has 3 components, but 1 was given"
    );
    assert!(error(left::program().curry(1.0)).contains("`left.value` is a texture"));
    assert!(error(scale::program().curry((1.0, 2.0))).starts_with("there is no input 1 to curry"));
}

#[test]
fn ports_are_chosen_repeated_and_reordered() {
    let tens = [10.0, 20.0, 40.0, 80.0];
    assert_eq!(run(&split::program().select_outputs(["a", "b", "a"])), [tens, ROW, tens]);
    assert_eq!(run(&split::program().lose_output(0)), [tens]);
    assert_eq!(run(&difference::program().reorder_inputs(["b"])), [[7.0, 2.0, -2.0, -7.0]]);
    assert_eq!(
        error(difference::program().reorder_inputs([1, 1])),
        "input `difference.b` is listed twice"
    );
    assert!(error(split::program().select_outputs([2])).starts_with("there is no output 2"));

    let [keep, lose, dup] =
        [Program::keep::<Val<f32>>(), Program::lose::<Val<f32>>(), Program::dup::<Val<f32>>()];
    assert_eq!(run(&(split::program() >> (lose & &keep))), [tens]);
    assert_eq!(
        run(&(dup >> (keep & left::program()) >> difference::program())),
        [[0.0, 1.0, 2.0, 4.0]]
    );
}

#[test]
fn a_sized_program_keeps_its_size() {
    let half = halve::program().sized(|size| ivec2(size.x / 2, size.y));
    assert_eq!(run(&(&half >> last::program())), [[204.0; 4]]);
    assert_eq!(run(&(&half >> increment::program() >> last::program())), [[205.0; 4]]);
    assert_eq!(run(&(increment::program() >> &half >> &half >> last::program())), [[102.0; 4]]);
    assert_eq!(
        run(&(increment::program() >> scale::program().sized(|size| size))),
        [[4.0, 6.0, 10.0, 18.0]]
    );
    assert_eq!(
        run(&(increment::program() & left::program().sized(|size| size))),
        [[2.0, 3.0, 5.0, 9.0], [8.0, 8.0, 4.0, 2.0]]
    );
    let mut row = Picture::row(&ROW, 1);
    let error =
        Device::cpu().load(&half).unwrap().bind("src", &row.clone()).run(&mut row).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("a sized stage is 2x1, but must be as large as the output, 4x1")
    );
}

#[test]
fn a_program_is_called_inside_another() {
    let step = increment::program() >> scale::program();
    assert_eq!(run(&repeated::program(&step)), [[10.0, 6.0, 10.0, 8.0]]);
    assert_eq!(
        listing(&repeated::program(&step)),
        "input value: f32; uniform by: f32 = 2; output out: f32"
    );
    assert_eq!(run(&above_one::program(&positive::program())), [[0.0, 2.0, 4.0, -1.0]]);
    assert_eq!(
        run(&filtered::program(&(left::program() >> left::program()))),
        [[1.0, 1.0, 1.0, 4.0]]
    );
    assert_eq!(
        build_error(&repeated::program(&difference::program())).0,
        "cannot call this program: its inputs are (`difference.a`: f32, `difference.b`: f32), but the call has (f32)"
    );
    let neighbourly = increment::program() >> left::program();
    assert!(build_error(&repeated::program(&neighbourly)).0.contains("connect it with `>>`"));
}

#[test]
fn every_port_has_a_name_of_its_own() {
    assert_eq!(
        listing(&((scale::program() >> scale::program()) & scale::program() & left::program())),
        "input scale.value: f32; input scale#3.value: f32; texture left.value: f32; \
         uniform scale.by: f32 = 2; uniform scale#2.by: f32 = 2; uniform scale#3.by: f32 = 2; \
         output scale#2.out: f32; output scale#3.out: f32; output left.out: f32"
    );
    assert_eq!(
        listing(&difference::program().rename("b", "a").select_outputs([0, 0])),
        "input difference.a: f32; input difference#2.a: f32; output difference.out: f32; output difference#2.out: f32"
    );
}

#[test]
fn a_drawing_keeps_names_as_text() {
    let dot =
        (scale::program().rename("by", "\"]; a -> b \\N&lt;") >> left::program()).to_dot().unwrap();
    assert!(dot.contains(r#"scale.\"]; a -> b \\N&amp;lt;\l"];"#), "{dot}");
    let arrows: Vec<&str> = dot
        .lines()
        .filter(|line| !line.contains("label") && line.contains("->"))
        .map(str::trim)
        .collect();
    assert_eq!(
        arrows,
        ["input0 -> stage0;", "stage0 -> stage1;", "stage1 -> output0;", "uniform0 -> stage0;"]
    );
}

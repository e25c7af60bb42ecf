//! Uniforms of more than one number.

use shpix::prelude::*;
use shpix::{Call, Result};

use crate::harness::*;

pixel_program! {
    #[derive(Clone, Copy, Pixel)]
    struct Light {
        color: Vec2,
        steps: u8,
    }

    fn lit(#[uniform] light: Light, #[uniform] light2: Light) -> Vec2 {
        light.color * light.steps as f32 + light2.color
    }

    fn listed(#[uniform] lights: [Light; 2], #[uniform] palette: [Vec2; 2]) -> Vec2 {
        lights[1].color * lights[0].steps as f32 + palette[coord().x as usize]
    }

    fn light(#[uniform] color: Vec2) -> Vec2 {
        color
    }
}

fn lamp(x: f32, steps: u8) -> Light {
    Light { color: vec2(x, x + 1.0), steps: steps.into() }
}

fn run(program: &Program, bind: impl Fn(Call<'_>) -> Call<'_>) -> Result<[f32; 4]> {
    let on = |device: Device| {
        let (kernel, mut out) = (device.load(program)?, [0f32; 4]);
        bind(kernel.call()).run(ImageMut::new(&mut out, 2, 1, 2))?;
        Ok(out)
    };
    let expected = on(Device::interpreter());
    assert!(compiled_devices().into_iter().all(|device| on(device) == expected));
    expected
}

#[test]
fn a_struct_is_bound_whole_or_by_field() {
    let whole = run(&lit::program(), |call| {
        call.bind("light", lamp(1.0, 3)).bind("lit.light2", lamp(10.0, 0))
    });
    assert_eq!(whole.unwrap(), [13.0, 17.0, 13.0, 17.0]);
    let frozen = lit::program().freeze("light2", lamp(10.0, 0));
    let mixed = run(&frozen, |call| call.bind("light", lamp(1.0, 3)).bind("light.steps", 1));
    assert_eq!(mixed.unwrap(), [11.0, 13.0, 11.0, 13.0]);
}

#[test]
fn arrays_and_slices_are_bound_whole() {
    let palette = [vec2(100.0, 200.0), vec2(300.0, 400.0)];
    let result = run(&listed::program(), |call| {
        call.bind("lights", [lamp(0.0, 2), lamp(5.0, 0)]).bind("palette", &palette[..])
    });
    assert_eq!(result.unwrap(), [110.0, 212.0, 310.0, 412.0]);
}

#[test]
fn a_struct_that_does_not_fit_is_an_error() {
    let error = run(&lit::program(), |call| call.bind("light", 1.0)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "uniform `light`: its type (f32x2, u8) has 3 components, but 1 was given"
    );
    let error = run(&lit::program(), |call| call.bind("light", ([1.0, 2.0], 300))).unwrap_err();
    assert_eq!(error.to_string(), "uniform `light.steps`: u8 cannot hold 300 exactly");
    let error = run(&(lit::program() & lit::program()), |call| call.bind("light", lamp(0.0, 0)))
        .unwrap_err();
    assert_eq!(error.to_string(), "`light` is ambiguous; use one of `lit.light`, `lit#2.light`");
}

#[test]
fn a_field_does_not_hide_a_function_of_the_same_name() {
    let program =
        (light::program() & lit::program()).select_outputs([0]).freeze("light2", lamp(0.0, 0));
    let result =
        run(&program, |call| call.bind("lit.light", lamp(0.0, 0)).bind("light.color", [7.0, 8.0]));
    assert_eq!(result.unwrap(), [7.0, 8.0, 7.0, 8.0]);
}

#[cfg(feature = "glam")]
#[test]
fn glam_values_are_uniforms() {
    let result = run(&light::program(), |call| call.bind("color", glam::vec2(1.0, 2.0)));
    assert_eq!(result.unwrap(), [1.0, 2.0, 1.0, 2.0]);
    let program = listed::program().freeze("lights", [lamp(0.0, 0); 2]);
    let columns = [glam::vec2(1.0, 2.0), glam::vec2(3.0, 4.0)];
    assert_eq!(run(&program, |call| call.bind("palette", columns)).unwrap(), [1.0, 2.0, 3.0, 4.0]);
    let matrix = glam::Mat2::from_cols(columns[0], columns[1]);
    assert_eq!(run(&program, |call| call.bind("palette", matrix)).unwrap(), [1.0, 2.0, 3.0, 4.0]);
}

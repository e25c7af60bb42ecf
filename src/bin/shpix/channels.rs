//! Fits a filter's result to the channels that a file can hold.

use shpix::prelude::*;

/// What a picture is laid over when its format has no alpha.
pub const WHITE: f32 = 1.0;

pixel_program! {
    fn grey_to_rgb(grey: f32) -> Vec3 {
        Vec3::splat(grey)
    }

    fn grey_to_rgba(grey: Vec2) -> Vec4 {
        vec4(grey.x, grey.x, grey.x, grey.y)
    }

    fn flatten_grey(grey: Vec2, #[host] background: f32) -> f32 {
        grey.x * grey.y + (1.0 - grey.y) * background
    }

    fn flatten_rgb(color: Vec4, #[host] background: f32) -> Vec3 {
        color.xyz() * color.w + (1.0 - color.w) * background
    }
}

/// Follows `program`, which gives `from` channels, with whatever makes `to` of them: alpha is laid
/// over a grey `background`, and grey is repeated.
pub fn fit(program: Program, from: usize, to: usize, background: f32) -> Program {
    match (from, to) {
        (1, 3) => program >> grey_to_rgb::program(),
        (2, 4) => program >> grey_to_rgba::program(),
        (2, 1 | 3) => fit(program >> flatten_grey::program(background), 1, to, background),
        (4, 3) => program >> flatten_rgb::program(background),
        _ => program,
    }
}

//! The programs between a video's planes and the grey or RGB that filters see.
//!
//! Chroma is repeated on the way in and averaged on the way out, and nothing is clamped between.
//! So a video that no filter changes comes back with the same samples.

use clap::ValueEnum;
use shpix::prelude::*;

use crate::y4m::{Chroma, Header};

#[derive(Clone, Copy, ValueEnum)]
pub enum ColorMatrix {
    #[value(name = "601")]
    Bt601,
    #[value(name = "709")]
    Bt709,
    #[value(name = "2020")]
    Bt2020,
}

/// How samples, read on a scale of 0 to 1, stand for colours.
#[derive(Clone, Copy)]
pub struct Coding {
    matrix: YCbCr,
    black: f32,
    luma_span: f32,
    neutral: f32,
    chroma_span: f32,
}

impl Coding {
    pub fn new(header: &Header, matrix: Option<ColorMatrix>) -> Self {
        // Y4M does not name its matrix, and this is how players guess it.
        let high_definition = header.size[0] >= 1280 || header.size[1] > 576;
        let matrix = match matrix {
            Some(ColorMatrix::Bt2020) => YCbCr::Bt2020,
            Some(ColorMatrix::Bt709) => YCbCr::Bt709,
            None if high_definition => YCbCr::Bt709,
            Some(ColorMatrix::Bt601) | None => YCbCr::Bt601,
        };
        let level =
            |of_255: u32| (of_255 << (header.bits - 8)) as f32 / ((1 << header.bits) - 1) as f32;
        let [black, luma_span, chroma_span] =
            if header.full_range { [0.0, 1.0, 1.0] } else { [16, 219, 224].map(level) };
        Self { matrix, black, luma_span, neutral: level(128), chroma_span }
    }

    /// From the planes to grey or RGB. The planes are its first inputs.
    pub fn decoder(self, chroma: Chroma) -> Program {
        match chroma {
            Chroma::Mono => luma_to_grey::program(self),
            _ => planes_to_rgb::program(self, chroma.block().map(|side| side.ilog2() as i32)),
        }
    }

    /// From grey or RGB to planes that all have the full size.
    pub fn encoder(self, chroma: Chroma) -> Program {
        match chroma {
            Chroma::Mono => grey_to_luma::program(self),
            _ => rgb_to_planes::program(self),
        }
    }
}

pixel_program! {
    fn luma_to_grey(luma: f32, #[host] coding: Coding) -> f32 {
        (luma - coding.black) * coding.luma_span.recip()
    }

    fn grey_to_luma(grey: f32, #[host] coding: Coding) -> f32 {
        grey.mul_add(coding.luma_span, coding.black)
    }

    fn planes_to_rgb(
        luma: f32,
        cb: Texture<f32>,
        cr: Texture<f32>,
        #[host] coding: Coding,
        #[host] shift: [i32; 2],
    ) -> Vec3 {
        let position = ivec2(coord().x >> shift[0], coord().y >> shift[1]);
        let chroma = (vec2(cb.fetch(position), cr.fetch(position)) - coding.neutral) * coding.chroma_span.recip();
        coding.matrix.decode(vec3(luma_to_grey(luma, coding), chroma.x, chroma.y))
    }

    fn rgb_to_planes(rgb: Vec3, #[host] coding: Coding) -> (f32, f32, f32) {
        let ycbcr = coding.matrix.encode(rgb);
        let chroma = ycbcr.yz() * coding.chroma_span + coding.neutral;
        (grey_to_luma(ycbcr.x, coding), chroma.x, chroma.y)
    }

    fn block_mean(plane: Texture<f32>, #[host] rows: i32) -> f32 {
        let corner = coord() * ivec2(2, rows);
        let pair = |left: IVec2| plane.fetch(left) + plane.fetch(left + ivec2(1, 0));
        if rows == 1 { pair(corner) * 0.5 } else { (pair(corner) + pair(corner + ivec2(0, 1))) * 0.25 }
    }

    /// Halves the width of both chroma planes, and divides their height by `rows`, 1 or 2.
    pub fn subsample(cb: Texture<f32>, cr: Texture<f32>, #[host] rows: i32) -> (f32, f32) {
        (block_mean(cb, rows), block_mean(cr, rows))
    }
}

//! Filters that change each pixel's colour by itself, and leave its alpha alone.

use super::Layout;
use super::layout::splat;
use crate::prelude::*;

/// How [`tone_map()`] brings bright light below 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneCurve {
    /// `x / (1 + x)`.
    Reinhard,
    /// Krzysztof Narkowicz's fit of the ACES film curve.
    Aces,
}

/// The part of 0 to 1 that Y, U and V use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YuvRange {
    /// All of it, as in JPEG.
    Full,
    /// 16 to 235 of 255 for Y, and 16 to 240 for U and V, as in video.
    Limited,
}

impl YuvRange {
    /// The factor and the offset that take Y, Cb and Cr to stored values.
    fn encoding(self) -> (Vec3, Vec3) {
        let (luma, chroma, black) = match self {
            Self::Full => (255.0, 255.0, 0.0),
            Self::Limited => (219.0, 224.0, 16.0),
        };
        (vec3(luma, chroma, chroma) / 255.0, vec3(black, 128.0, 128.0) / 255.0)
    }
}

pixel_program! {
    /// The negative: `1 - color`.
    pub fn invert<P: Layout>(src: P) -> P {
        src.with_color(-src.color() + 1.0)
    }

    /// Raises the colour to the power `1 / gamma`, so more than 1 brightens. Negatives become 0.
    pub fn gamma<P: Layout>(src: P, #[uniform(default = 2.2)] gamma: f32) -> P {
        src.with_color(src.color().max(0.0).powf(gamma.recip()))
    }

    /// Stretches `black..white` to `0..1` and clamps, applies [`gamma()`] with `midtones`, and
    /// fits the result into `out_black..out_white`.
    pub fn levels<P: Layout>(
        src: P,
        #[uniform(default = 0.0)] black: f32,
        #[uniform(default = 1.0)] white: f32,
        #[uniform(default = 1.0)] midtones: f32,
        #[uniform(default = 0.0)] out_black: f32,
        #[uniform(default = 1.0)] out_white: f32,
    ) -> P {
        let mut color = ((src.color() - black) * (white - black).recip()).saturate();
        if midtones != 1.0 {
            color = gamma(color, midtones);
        }
        src.with_color(color * (out_white - out_black) + out_black)
    }

    /// White where the luma is at least `level`, and black elsewhere.
    pub fn threshold<P: Layout>(src: P, #[uniform(default = 0.5)] level: f32) -> P {
        src.with_color(splat(level.step(src.luma())))
    }

    /// `matrix * rgb + offset`. A grey picture becomes a colour one.
    pub fn color_matrix<P: Layout>(
        src: P,
        #[uniform(default = Mat3::IDENTITY)] matrix: Mat3,
        #[uniform(default = Vec3::ZERO)] offset: Vec3,
    ) -> P::InColor {
        Layout::from_parts(matrix * src.to_rgb() + offset, src.alpha())
    }

    /// Takes linear light of any brightness, raised by `exposure` stops, to sRGB from 0 to 1.
    pub fn tone_map<P: Layout>(
        src: P,
        #[host] curve: ToneCurve,
        #[uniform(default = 0.0)] exposure: f32,
    ) -> P {
        // Both curves are white long before the cap, which keeps infinity from giving NaN.
        let x = (src.color() * exposure.exp2()).max(0.0).min(1e9);
        let mapped = match curve {
            ToneCurve::Reinhard => x / (x + 1.0),
            ToneCurve::Aces => (x * (x * 2.51 + 0.03) / (x * (x * 2.43 + 0.59) + 0.14)).min(1.0),
        };
        src.with_color(linear_to_srgb(mapped))
    }

    /// Y, U and V in place of red, green and blue. U and V are neutral at 128/255.
    pub fn rgb_to_yuv<P: Layout>(
        src: P,
        #[host] standard: YCbCr,
        #[host] range: YuvRange,
    ) -> P::InColor {
        let (factor, offset) = range.encoding();
        Layout::from_parts(standard.encode(src.to_rgb()) * factor + offset, src.alpha())
    }

    /// The inverse of [`rgb_to_yuv()`]. A grey picture is Y, with neutral U and V.
    pub fn yuv_to_rgb<P: Layout>(
        src: P,
        #[host] standard: YCbCr,
        #[host] range: YuvRange,
    ) -> P::InColor {
        let (factor, offset) = range.encoding();
        let yuv = if P::CHANNELS.count() < 3 { offset.with_x(src.luma()) } else { src.to_rgb() };
        Layout::from_parts(standard.decode((yuv - offset) * factor.recip()), src.alpha())
    }
}

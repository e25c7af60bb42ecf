//! Separable blurs, and sharpening by them.

use super::Layout;
use super::limits::within;
use super::window::{MAX_RADIUS, box_mean, separable};
use crate::prelude::*;

/// A Gaussian is cut off at this many standard deviations.
const REACH: f32 = 3.0;

/// The sum of `exp(falloff * i * i)` from `-radius` to `radius`.
fn gaussian_sum(falloff: f32, radius: i32) -> f32 {
    (-radius..=radius).map(|i| (f64::from(falloff) * f64::from(i * i)).exp()).sum::<f64>() as f32
}

pixel_program! {
    /// The mean of the square that reaches `radius` pixels each way, from 0 to 3000.
    pub fn box_blur<P: Layout>(src: Texture<P>, #[host] radius: i32) -> P {
        box_mean(src, within("radius", radius, 0..=MAX_RADIUS))
    }

    /// A Gaussian blur that reaches `ceil(3 * sigma)` pixels. `sigma` is from 0 to 1000.
    pub fn gaussian_blur<P: Layout>(src: Texture<P>, #[host] sigma: f32) -> P {
        let sigma = within("sigma", sigma, 0.0..=MAX_RADIUS as f32 / REACH);
        let radius = (REACH * sigma).ceil() as i32;
        let falloff = (-0.5 / (sigma * sigma)).max(f32::MIN);
        let scale = gaussian_sum(falloff, radius).recip();
        let weight = |i: i32| ((i * i) as f32 * falloff).exp() * scale;
        separable(src, radius, weight).unpremultiplied()
    }

    /// Adds `amount` times the colour's difference from its [`gaussian_blur()`].
    pub fn unsharp_mask<P: Layout>(
        src: Texture<P>,
        #[host] sigma: f32,
        #[uniform(default = 1.0)] amount: f32,
    ) -> P {
        let blurred = gaussian_blur(src, sigma).color();
        let here = src.offset(0, 0);
        here.with_color(here.color() + (here.color() - blurred) * amount)
    }
}

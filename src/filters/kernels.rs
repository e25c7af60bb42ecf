//! Convolution, and the edges and corners that it finds.

use super::Layout;
use super::box_sum::box_mean;
use super::window::{FULL_SIZE, premultiply};
use crate::prelude::*;

/// Every weight is a step of the code, so this bounds the time to compile.
const MAX_WEIGHTS: usize = 625;

/// Sobel's kernels, scaled so that a step from 0 to 1 has a slope of 1.
const SLOPE_X: [f32; 9] = [-0.25, 0.0, 0.25, -0.5, 0.0, 0.5, -0.25, 0.0, 0.25];
const SLOPE_Y: [f32; 9] = [-0.25, -0.5, -0.25, 0.0, 0.0, 0.0, 0.25, 0.5, 0.25];

/// The offset and value of each weight that is not zero. A malformed kernel fails the build.
fn taps(weights: &[f32], width: usize) -> Vec<(i32, i32, f32)> {
    let (count, height) = (weights.len(), weights.len() / width.max(1));
    if count > MAX_WEIGHTS {
        fail_build(format!("a kernel has at most {MAX_WEIGHTS} weights, not {count}"));
    } else if count != width * height || count.is_multiple_of(2) {
        fail_build(format!(
            "{count} weights in rows of {width} do not make a kernel with odd sides"
        ));
    } else if let Some(weight) = weights.iter().find(|weight| !weight.is_finite()) {
        fail_build(format!("a kernel's weights must be finite, not {weight}"));
    } else {
        let offset = |at: usize, side: usize| at as i32 - side as i32 / 2;
        let tap = |(at, &weight)| (offset(at % width, width), offset(at / width, height), weight);
        return weights.iter().enumerate().map(tap).filter(|tap| tap.2 != 0.0).collect();
    }
    Vec::new()
}

pixel_program! {
    /// The weighted sum of the neighbours' colours, plus `bias`. Alpha stays as it is.
    ///
    /// `weights` are rows of `width`, laid over the picture as written. Both sides are odd, and
    /// there are at most 625. So that any kernel makes sense with alpha, a neighbour counts as if
    /// it were laid over this pixel's colour.
    pub fn convolve<P: Layout>(
        src: Texture<P>,
        #[host] weights: &[f32],
        #[host] width: usize,
        #[uniform(default = 0.0)] bias: f32,
    ) -> P {
        let (here, mixable) = (src.offset(0, 0), premultiply(src));
        here.with_color(correlate(mixable, here.color(), weights, width) + bias)
    }

    /// The strength of edges in each channel, where a step from 0 to 1 gives 1.
    pub fn sobel<P: Layout>(src: Texture<P>) -> P {
        let here = src.offset(0, 0);
        let [x, y] = slopes(premultiply(src), here.color());
        here.with_color((x * x + y * y).sqrt())
    }

    /// `gain` times Harris's measure of the luma: positive at corners, and negative along edges.
    ///
    /// It is `det - k * trace^2` of the products of [`sobel()`]'s slopes, averaged over 3 by 3.
    pub fn harris<P: Layout>(
        src: Texture<P>,
        #[uniform(default = 0.04)] k: f32,
        #[uniform(default = 1.0)] gain: f32,
    ) -> P::InGrey {
        let grey = || <P::InGrey>::from_parts(src.offset(0, 0).luma(), src.offset(0, 0).alpha());
        let mixable = stage(|| grey().premultiplied());
        let products = stage(|| {
            let [x, y] = slopes(mixable, grey().color());
            vec3(x * x, x * y, y * y) * grey().alpha()
        });
        let [xx, xy, yy] = box_mean(products, 1, FULL_SIZE).to_array();
        grey().with_color((xx * yy - xy * xy - k * (xx + yy) * (xx + yy)) * gain)
    }

    fn slopes<P: Layout>(mixable: Texture<P>, color: P::Color) -> [P::Color; 2] {
        [correlate(mixable, color, &SLOPE_X, 3), correlate(mixable, color, &SLOPE_Y, 3)]
    }

    /// The weighted sum of the neighbours in `mixable`, each laid over `color`.
    fn correlate<P: Layout>(
        mixable: Texture<P>,
        color: P::Color,
        #[host] weights: &[f32],
        #[host] width: usize,
    ) -> P::Color {
        let terms = taps(weights, width).into_iter().map(|(x, y, by)| mixable.offset(x, y) * by);
        let sum = terms.reduce(|sum, term| sum + term).unwrap_or_else(P::zeroed);
        if P::CHANNELS.has_alpha() {
            #[host]
            let total = weights.iter().sum::<f32>();
            sum.color() + color * (total - sum.alpha())
        } else {
            sum.color()
        }
    }
}

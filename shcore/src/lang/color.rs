//! Transfer curves and colour spaces. A hue is in turns, from 0 to 1.

use super::*;

/// Decodes sRGB values to linear light. Negative values stay on the straight segment.
pub fn srgb_to_linear<V: Real>(encoded: V) -> V {
    const KNEE: f32 = 0.04045;
    // Keeping the unused base away from zero keeps `powf` on its short path.
    let curve = ((encoded.clamp(KNEE, f32::INFINITY) + 0.055) * (1.0 / 1.055)).powf(2.4);
    curve.replace_where(encoded.cmple(KNEE), encoded * (1.0 / 12.92))
}

/// Encodes linear light as sRGB. Negative values stay on the straight segment.
pub fn linear_to_srgb<V: Real>(linear: V) -> V {
    const KNEE: f32 = 0.003_130_8;
    let root = linear.clamp(KNEE, f32::INFINITY).powf(1.0 / 2.4);
    // This form of `1.055 root - 0.055` keeps white at exactly 1.
    (root - 1.0).mul_add(1.055, 1.0).replace_where(linear.cmple(KNEE), linear * 12.92)
}

/// `a / b`, or 0 where `b` is.
fn ratio(a: Val<f32>, b: Val<f32>) -> Val<f32> {
    (a / b).replace_where(b.cmpeq(0.0), 0.0)
}

/// The hue, the greatest component, and how far the least is below that.
fn hexagon(rgb: Vec3) -> [Val<f32>; 3] {
    let [r, g, b] = rgb.to_array();
    let (top, chroma) = (rgb.max_element(), rgb.max_element() - rgb.min_element());
    let not_red = top.cmpeq(g).select(vec2(2.0, b - r), vec2(4.0, r - g));
    let sector = top.cmpeq(r).select(vec2(0.0, g - b), not_red);
    let hue = (sector.x + ratio(sector.y, chroma)) * (1.0 / 6.0);
    [hue.fract_gl(), top, chroma]
}

/// The inverse of [`hexagon`].
fn from_hexagon(hue: Val<f32>, top: Val<f32>, chroma: Val<f32>) -> Vec3 {
    let from_opposite = (hue - vec3(0.0, 1.0 / 3.0, 2.0 / 3.0)).fract_gl() - 0.5;
    top - chroma * from_opposite.abs().mul_add(-6.0, 2.0).saturate()
}

/// Hue, saturation and value. Greys have hue 0.
pub fn rgb_to_hsv(rgb: Vec3) -> Vec3 {
    let [hue, top, chroma] = hexagon(rgb);
    vec3(hue, ratio(chroma, top), top)
}

/// The inverse of [`rgb_to_hsv`]. The hue wraps.
pub fn hsv_to_rgb(hsv: Vec3) -> Vec3 {
    from_hexagon(hsv.x, hsv.z, hsv.y * hsv.z)
}

/// The greatest chroma that a colour of this lightness can have.
fn chroma_range(lightness: Val<f32>) -> Val<f32> {
    lightness.min(1.0 - lightness) * 2.0
}

/// Hue, saturation and lightness. Greys have hue 0.
pub fn rgb_to_hsl(rgb: Vec3) -> Vec3 {
    let [hue, top, chroma] = hexagon(rgb);
    let lightness = chroma.mul_add(-0.5, top);
    vec3(hue, ratio(chroma, chroma_range(lightness)), lightness)
}

/// The inverse of [`rgb_to_hsl`]. The hue wraps.
pub fn hsl_to_rgb(hsl: Vec3) -> Vec3 {
    let chroma = hsl.y * chroma_range(hsl.z);
    from_hexagon(hsl.x, chroma.mul_add(0.5, hsl.z), chroma)
}

/// A standard for luma and colour differences. Y is from 0 to 1, and Cb and Cr from -0.5 to 0.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum YCbCr {
    /// Rec. 601: standard definition and JPEG.
    Bt601,
    /// Rec. 709: high definition, with the primaries of sRGB.
    Bt709,
    /// Rec. 2020, with non-constant luminance.
    Bt2020,
}

impl YCbCr {
    fn weights(self) -> DVec3 {
        let (red, blue) = match self {
            Self::Bt601 => (0.299, 0.114),
            Self::Bt709 => (0.2126, 0.0722),
            Self::Bt2020 => (0.2627, 0.0593),
        };
        dvec3(red, 1.0 - red - blue, blue)
    }

    fn matrix(self) -> DMat3 {
        let luma = self.weights();
        let difference = |axis: DVec3| (axis - luma) * 0.5 / (1.0 - axis.dot(luma));
        DMat3::from_row_vectors([luma, difference(DVec3::Z), difference(DVec3::X)])
    }

    /// The weighted sum of red, green and blue.
    pub fn luma(self, rgb: Vec3) -> Val<f32> {
        rgb.dot(self.weights().as_vec3())
    }

    /// Y, Cb and Cr from red, green and blue.
    pub fn encode(self, rgb: Vec3) -> Vec3 {
        self.matrix().cast() * rgb
    }

    /// Red, green and blue from Y, Cb and Cr.
    pub fn decode(self, ycbcr: Vec3) -> Vec3 {
        let weights = self.weights();
        let reach = (1.0 - weights) * 2.0;
        let (on_green, reach) = ((reach * weights / -weights.y).as_vec3(), reach.as_vec3());
        let [y, cb, cr] = ycbcr.to_array();
        let green = cr.mul_add(on_green.x, cb.mul_add(on_green.z, y));
        vec3(cr.mul_add(reach.x, y), green, cb.mul_add(reach.z, y))
    }
}

/// The XYZ with Y = 1 of a chromaticity.
fn chromaticity(x: f64, y: f64) -> DVec3 {
    dvec3(x / y, 1.0, (1.0 - x - y) / y)
}

fn d65() -> DVec3 {
    chromaticity(0.3127, 0.3290)
}

fn xyz_matrix() -> DMat3 {
    let primaries = DMat3::from_cols(
        chromaticity(0.64, 0.33),
        chromaticity(0.3, 0.6),
        chromaticity(0.15, 0.06),
    );
    primaries * DMat3::from_diagonal(primaries.inverse() * d65())
}

/// CIE XYZ from linear sRGB. White is D65 with Y = 1.
pub fn linear_to_xyz(rgb: Vec3) -> Vec3 {
    xyz_matrix().cast() * rgb
}

/// The inverse of [`linear_to_xyz`].
pub fn xyz_to_linear(xyz: Vec3) -> Vec3 {
    xyz_matrix().inverse().cast() * xyz
}

/// Where CIELAB's cube root gives way to a line.
const LAB_KNEE: f32 = 6.0 / 29.0;
const LAB_SLOPE: f32 = 3.0 * LAB_KNEE * LAB_KNEE;

/// CIELAB under D65, with L from 0 to 100.
pub fn xyz_to_lab(xyz: Vec3) -> Vec3 {
    let t = xyz * d65().recip().as_vec3();
    let line = t.mul_add(LAB_SLOPE.recip(), 4.0 / 29.0);
    let f = t.cbrt().replace_where(line.cmple(LAB_KNEE), line);
    vec3(f.y * 116.0 - 16.0, (f.x - f.y) * 500.0, (f.y - f.z) * 200.0)
}

/// The inverse of [`xyz_to_lab`].
pub fn lab_to_xyz(lab: Vec3) -> Vec3 {
    let y = (lab.x + 16.0) * (1.0 / 116.0);
    let f = vec3(lab.y.mul_add(1.0 / 500.0, y), y, lab.z.mul_add(-1.0 / 200.0, y));
    (f * f * f).replace_where(f.cmple(LAB_KNEE), (f - 4.0 / 29.0) * LAB_SLOPE) * d65().as_vec3()
}

/// The two matrices that define Björn Ottosson's Oklab: to cone responses, and from their roots.
fn oklab_matrices() -> [DMat3; 2] {
    let cones = [
        dvec3(0.4122214708, 0.5363325363, 0.0514459929),
        dvec3(0.2119034982, 0.6806995451, 0.1073969566),
        dvec3(0.0883024619, 0.2817188376, 0.6299787005),
    ];
    let opponents = [
        dvec3(0.2104542553, 0.7936177850, -0.0040720468),
        dvec3(1.9779984951, -2.4285922050, 0.4505937099),
        dvec3(0.0259040371, 0.7827717662, -0.8086757660),
    ];
    [cones, opponents].map(DMat3::from_row_vectors)
}

/// Oklab from linear sRGB, with L from 0 to 1.
pub fn linear_to_oklab(rgb: Vec3) -> Vec3 {
    let [cones, opponents] = oklab_matrices().map(DMat3::cast::<f32>);
    opponents * (cones * rgb).cbrt()
}

/// The inverse of [`linear_to_oklab`].
pub fn oklab_to_linear(oklab: Vec3) -> Vec3 {
    let [cones, opponents] = oklab_matrices().map(|matrix| matrix.inverse().cast::<f32>());
    let roots = opponents * oklab;
    cones * (roots * roots * roots)
}

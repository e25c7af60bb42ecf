//! The filters that change each pixel's colour.

use super::*;

#[track_caller]
fn check_color(filter: &str, reference: impl Fn(Rgba, usize) -> f64) {
    check(filter, |src| src.recolor(|x, y, c| reference(src.at(x, y), c)));
}

#[test]
fn curves() {
    check_color("invert", |p, c| 1.0 - p[c]);
    check_color("gamma gamma=1.8", |p, c| p[c].powf(1.0 / 1.8));
    check_color("threshold level=0.4", |p, _| f64::from(luma(p) >= 0.4));
    check_color("levels black=0.1 white=0.8 midtones=0.7 out_black=0.2 out_white=0.9", |p, c| {
        0.2 + 0.7 * ((p[c] - 0.1) / 0.7).clamp(0.0, 1.0).powf(1.0 / 0.7)
    });
}

#[test]
fn tone_mapping() {
    let srgb = |v: f64| if v <= 0.0031308 { 12.92 * v } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
    check_color("tone_map curve=reinhard exposure=1", |p, c| srgb(2.0 * p[c] / (1.0 + 2.0 * p[c])));
    check_color("tone_map exposure=3", |p, c| {
        let x = 8.0 * p[c];
        srgb((x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)).min(1.0))
    });
}

#[test]
fn matrices() {
    check_color("color_matrix matrix=1,2,3;0,1,0;-1,0,.5 offset=0,.1,.2", |[r, g, b, _], c| {
        [r + 2.0 * g + 3.0 * b, g + 0.1, 0.5 * b - r + 0.2][c]
    });
    check_color("rgb_to_yuv range=limited", |[r, g, b, _], c| {
        let y = 0.299 * r + 0.587 * g + 0.114 * b;
        [16.0 + 219.0 * y, 128.0 + 224.0 * (b - y) / 1.772, 128.0 + 224.0 * (r - y) / 1.402][c]
            / 255.0
    });
    check("yuv_to_rgb standard=bt709", |src| {
        src.recolor(|x, y, c| {
            let p = src.at(x, y);
            let [u, v] =
                [1, 2].map(|c| if src.channels.count() < 3 { 0.0 } else { p[c] - 128.0 / 255.0 });
            p[0] + [1.5748 * v, -0.187324 * u - 0.468124 * v, 1.8556 * u][c]
        })
    });
}

#[test]
fn blend_modes() {
    fn hard_light(b: f64, s: f64) -> f64 {
        if s <= 0.5 { 2.0 * b * s } else { 1.0 - 2.0 * (1.0 - b) * (1.0 - s) }
    }
    fn soft_light(b: f64, s: f64) -> f64 {
        let d = if b <= 0.25 { ((16.0 * b - 12.0) * b + 4.0) * b } else { b.sqrt() };
        if s <= 0.5 { b - (1.0 - 2.0 * s) * b * (1.0 - b) } else { b + (2.0 * s - 1.0) * (d - b) }
    }
    type Mode = fn(f64, f64) -> f64;
    let modes: [(&str, Mode); 14] = [
        ("normal", |_, s| s),
        ("multiply", |b, s| b * s),
        ("screen", |b, s| 1.0 - (1.0 - b) * (1.0 - s)),
        ("overlay", |b, s| hard_light(s, b)),
        ("darken", f64::min),
        ("lighten", f64::max),
        ("color_dodge", |b, s| (b / (1.0 - s)).min(1.0)),
        ("color-burn", |b, s| 1.0 - ((1.0 - b) / s).min(1.0)),
        ("hard_light", hard_light),
        ("soft_light", soft_light),
        ("difference", |b, s| (b - s).abs()),
        ("exclusion", |b, s| b + s - 2.0 * b * s),
        ("add", |b, s| (b + s).min(1.0)),
        ("Subtract", |b, s| (b - s).max(0.0)),
    ];
    for ((name, mode), channels) in
        modes.into_iter().flat_map(|mode| Channels::ALL.map(|c| (mode, c)))
    {
        let with_alpha = Channels::from_count(channels.count().next_multiple_of(2)).unwrap();
        let (src, layer) = (Plain::noise(channels, SIZE, 1), Plain::noise(with_alpha, SIZE, 2));
        let expected = src.each(|x, y| {
            let (b, s) = (src.at(x, y), layer.at(x, y));
            let (ab, at) = (b[3], 0.75 * s[3]);
            let color = |c: usize| {
                at * (1.0 - ab) * s[c] + at * ab * mode(b[c], s[c]) + (1.0 - at) * ab * b[c]
            };
            straight([color(0), color(1), color(2), at + ab - at * ab])
        });
        let filter = format!("blend layer=top.png mode={name} opacity=0.75");
        check_with(&filter, &src, &[("layer", (&layer.picture()).into())], &expected);
    }
}

#[test]
fn equalizing() {
    check("equalize bins=16", |src| {
        let bin = |pixel| (luma(pixel) * 15.0).round() as i32;
        let bins: Vec<i32> = src.pixels.iter().filter(|p| p[3] > 0.0).map(|&p| bin(p)).collect();
        let rank = |of: i32| bins.iter().filter(|&&bin| bin <= of).count() as f64;
        let darkest = rank(*bins.iter().min().unwrap());
        src.recolor(|x, y, c| {
            let p = src.at(x, y);
            p[c] - luma(p) + (rank(bin(p)) - darkest) / (bins.len() as f64 - darkest)
        })
    });
    let flat = Plain::noise(Channels::Rgb, SIZE, 1).map(|_| [0.5, 0.25, 0.75, 1.0]);
    check_with("equalize", &flat, &[], &flat);
}

//! The filters that mix neighbours.

use super::*;

/// Keeps the interpreter quick under a large window.
const SMALL: [usize; 2] = [9, 5];

fn blurred(src: &Plain, radius: i32, weight: impl Fn(f64) -> f64) -> Plain {
    src.each(|x, y| {
        let tap = |(dx, dy)| (src.at(x + dx, y + dy), weight(f64::from(dx * dx + dy * dy)));
        mix(square(radius).map(tap))
    })
}

fn gaussian(src: &Plain, sigma: f64) -> Plain {
    blurred(src, (3.0 * sigma).ceil() as i32, |squared| (-squared / (2.0 * sigma * sigma)).exp())
}

#[test]
fn blurs() {
    check("box_blur radius=2", |src| blurred(src, 2, |_| 1.0));
    check("gaussian_blur sigma=1.2", |src| gaussian(src, 1.2));
    check("gaussian_blur sigma=0", Plain::clone);
    check_at(SMALL, "gaussian_blur sigma=6", |src| gaussian(src, 6.0));
    check("unsharp_mask sigma=1 amount=0.5", |src| {
        let soft = gaussian(src, 1.0);
        src.recolor(|x, y, c| 1.5 * src.at(x, y)[c] - 0.5 * soft.at(x, y)[c])
    });
}

#[test]
fn wide_blurs() {
    for size in [[2, 45], [45, 2]] {
        check_at(size, "box_blur radius=17", |src| blurred(src, 17, |_| 1.0));
        check_at(size, "gaussian_blur sigma=6.5", |src| {
            blurred(src, 36, |squared| (-squared / (2.0 * 6.5 * 6.5)).exp())
        });
    }
    let src = Plain::noise(Channels::Grey, [3, 4], 1);
    check_with("box_blur radius=24", &src, &[], &blurred(&src, 24, |_| 1.0));
    let expected = blurred(&src, 220, |squared| (-squared / (2.0 * 40.0 * 40.0)).exp());
    check_with("gaussian_blur sigma=40", &src, &[], &expected);
}

/// A neighbour's channel, laid over that of the pixel at `x` and `y`.
fn seen(src: &Plain, x: i32, y: i32, c: usize) -> impl Fn(i32, i32) -> f64 {
    move |dx, dy| {
        let other = src.at(x + dx, y + dy);
        other[c] * other[3] + src.at(x, y)[c] * (1.0 - other[3])
    }
}

fn slopes(at: impl Fn(i32, i32) -> f64) -> [f64; 2] {
    let smooth = |at: &dyn Fn(i32) -> f64| (at(-1) + 2.0 * at(0) + at(1)) / 4.0;
    [smooth(&|i| at(1, i) - at(-1, i)), smooth(&|i| at(i, 1) - at(i, -1))]
}

#[test]
fn kernels() {
    check("convolve kernel=1,0,0,0,2;0,0,3,0,0;0,-4,0,0,0 columns=5 divisor=2 bias=0.25", |src| {
        src.recolor(|x, y, c| {
            let at = seen(src, x, y, c);
            (at(-2, -1) + 2.0 * at(2, -1) + 3.0 * at(0, 0) - 4.0 * at(-1, 1)) / 2.0 + 0.25
        })
    });
    check("sobel", |src| {
        src.recolor(|x, y, c| {
            let [across, down] = slopes(seen(src, x, y, c));
            across.hypot(down)
        })
    });
    check("harris k=0.05 gain=100", |src| {
        let grey = src.recolor(|x, y, _| luma(src.at(x, y)));
        let products = grey.each(|x, y| {
            let [u, v] = slopes(seen(&grey, x, y, 0));
            premultiplied([u * u, u * v, v * v, grey.at(x, y)[3]])
        });
        src.recolor(|x, y, _| {
            let mean = |c: usize| square(1).map(|(i, j)| products.at(x + i, y + j)[c] / 9.0).sum();
            let [xx, xy, yy]: [f64; 3] = from_fn(mean);
            100.0 * (xx * yy - xy * xy - 0.05 * (xx + yy).powi(2))
        })
    });
}

/// The value that lies `fraction` of the way through each sorted square.
fn ranked(src: &Plain, radius: i32, fraction: f64) -> Plain {
    src.each(|x, y| {
        straight(from_fn(|c| {
            let mut values: Vec<f64> =
                square(radius).map(|(i, j)| premultiplied(src.at(x + i, y + j))[c]).collect();
            values.sort_by(f64::total_cmp);
            values[((values.len() - 1) as f64 * fraction) as usize]
        }))
    })
}

#[test]
fn ranks() {
    check("median", |src| ranked(src, 1, 0.5));
    check_at(SMALL, "median radius=4", |src| ranked(src, 4, 0.5));
    check("morphology radius=6", |src| ranked(src, 6, 1.0));
    check("morphology operation=erode", |src| ranked(src, 1, 0.0));
    check("morphology operation=open", |src| ranked(&ranked(src, 1, 0.0), 1, 1.0));
    check("morphology operation=close radius=2", |src| ranked(&ranked(src, 2, 1.0), 2, 0.0));
}

fn mean_square(a: Rgba, b: Rgba) -> f64 {
    (0..3).map(|c| (a[c] - b[c]).powi(2) / 3.0).sum()
}

/// The colour mixed by `weight(x, y, dx, dy)`, with the alpha as it was.
fn smoothed(src: &Plain, radius: i32, weight: impl Fn(i32, i32, i32, i32) -> f64) -> Plain {
    src.recolor(|x, y, c| {
        mix(square(radius).map(|(i, j)| (src.at(x + i, y + j), weight(x, y, i, j))))[c]
    })
}

#[test]
fn bilateral() {
    for sigma in [1, 2] {
        check_at(SMALL, &format!("bilateral sigma_space={sigma} sigma_range=0.25"), |src| {
            smoothed(src, 2 * sigma, |x, y, i, j| {
                let in_space = f64::from(i * i + j * j) / f64::from(2 * sigma * sigma);
                (-in_space - mean_square(src.at(x, y), src.at(x + i, y + j)) / 0.125).exp()
            })
        });
    }
}

#[test]
fn non_local_means() {
    check_at(SMALL, "non_local_means radius=2 patch=1 strength=0.4", |src| {
        let colors = src.map(premultiplied);
        smoothed(src, 2, |x, y, i, j| {
            let gap =
                |(u, v)| mean_square(colors.at(x + u, y + v), colors.at(x + i + u, y + j + v));
            (-square(1).map(gap).sum::<f64>() / 9.0 / 0.16).exp()
        })
    });
}

#[test]
fn guided() {
    check("guided radius=2 epsilon=0.05", |src| {
        let mean = |of: &dyn Fn(i32, i32, usize) -> f64| blurred(&src.recolor(of), 2, |_| 1.0);
        let first = mean(&|x, y, c| src.at(x, y)[c]);
        let second = mean(&|x, y, c| src.at(x, y)[c].powi(2));
        let slope =
            |x, y, c: usize| 1.0 - 0.05 / (second.at(x, y)[c] - first.at(x, y)[c].powi(2) + 0.05);
        let (a, b) = (mean(&slope), mean(&|x, y, c| first.at(x, y)[c] * (1.0 - slope(x, y, c))));
        src.recolor(|x, y, c| a.at(x, y)[c] * src.at(x, y)[c] + b.at(x, y)[c])
    });
}

fn halved(src: &Plain) -> Plain {
    let weight = |i: i32| [1.0, 3.0, 3.0, 1.0][i as usize];
    src.sized((src.width + 1) / 2, (src.height + 1) / 2, |x, y| {
        let tap =
            |at| (src.at(2 * x + at % 4 - 1, 2 * y + at / 4 - 1), weight(at % 4) * weight(at / 4));
        mix((0..16).map(tap))
    })
}

fn doubled(src: &Plain, x: i32, y: i32) -> f64 {
    let taps = |at: i32| [(at / 2, 3.0), (at / 2 + at % 2 * 2 - 1, 1.0)];
    mix(taps(x).into_iter().flat_map(|(x, u)| taps(y).map(|(y, v)| (src.at(x, y), u * v))))[0]
}

fn collapsed(grey: &Plain, bands: &[Plain], levels: i32) -> Plain {
    if levels == 0 {
        return grey.clone();
    }
    let halves: Vec<Plain> = bands.iter().map(halved).collect();
    let rest = collapsed(&halved(grey), &halves, levels - 1);
    grey.recolor(|x, y, _| {
        let place = grey.at(x, y)[0] * 7.0;
        let (band, t) = (place as usize, place.fract());
        let detail = |band: usize| bands[band].at(x, y)[0] - doubled(&halves[band], x, y);
        doubled(&rest, x, y) + (1.0 - t) * detail(band) + t * detail(band + 1)
    })
}

#[test]
fn local_laplacian() {
    check("local_laplacian levels=2 detail=1.5 contrast=0.75", |src| {
        let grey = src.recolor(|x, y, _| luma(src.at(x, y)));
        let bands: [Plain; 8] = from_fn(|band| {
            grey.recolor(|x, y, _| {
                let gap = grey.at(x, y)[0] - band as f64 / 7.0;
                band as f64 / 7.0 + gap * (0.75 + 1.5 * (-(7.0 * gap).powi(2) / 2.0).exp())
            })
        });
        let result = collapsed(&grey, &bands, 2);
        src.recolor(|x, y, c| src.at(x, y)[c] + result.at(x, y)[0] - grey.at(x, y)[0])
    });
}

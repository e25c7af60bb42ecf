//! `Math::Within` keeps every output within its budget, and uses it.
//!
//! `SHPIX_PROGRAMS` sets how many random programs are tried.

use shpix::prelude::*;
use shpix::{Emit, Instructions};

use crate::harness::*;

type Float = Val<f32>;

/// Writes random arithmetic on the inputs, of the kinds that filters have.
struct Generator {
    random: Random,
    bytes: Texture<Float>,
    /// The same, unscaled.
    codes: Texture<Float>,
    pool: Vec<Float>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.below(options.len())]
    }

    fn number(&mut self) -> f32 {
        (self.random.unit() * 2.0 - 0.6) * self.pick(&[1.0, 1.0, 1.0, 0.05, 7.0])
    }

    /// Recent values are likelier, which makes long chains.
    fn value(&mut self) -> Float {
        let back = self.random.below(self.pool.len()).min(self.random.below(self.pool.len()));
        self.pool[self.pool.len() - 1 - back]
    }

    fn stencil(&mut self, texture: Texture<Float>) -> Float {
        let (radius, [x, y]) = (self.pick(&[1, 2, 4]), self.pick(&[[1, 0], [0, 1], [1, 1]]));
        let weights: Vec<f32> = (0..=radius).map(|_| self.number() / radius as f32).collect();
        let sign = self.pick(&[1.0, 1.0, -1.0]);
        let tap = |i: i32| {
            texture.offset(i * x, i * y)
                * (weights[i.unsigned_abs() as usize] * if i < 0 { sign } else { 1.0 })
        };
        (-radius..=radius).map(tap).reduce(|a, b| a + b).unwrap()
    }

    fn curve(&mut self, x: Float) -> Float {
        let (a, b) = (self.number(), self.number());
        match self.random.below(14) {
            0 => x.max(0.0).powf(self.pick(&[0.2, 1.0 / 2.4, 2.2, 6.3])),
            1 => x.abs().sqrt(),
            2 => (x.abs() + a.abs() + 1e-3).ln(),
            3 => (x * a * 9.0 + b).sin(),
            4 => (x * a).tanh() + (x * b).atan() + x.cos(),
            5 => x / (x.abs() + a.abs() + 0.01),
            6 => ((x * -8.0 * a).exp() + 1.0).recip(),
            7 => (x * x * -a.abs() * 20.0 + b).exp(),
            8 => (x * a * 30.0).exp2(),
            9 => x.cmplt(a).select(x * b, x.abs().cbrt()),
            // A spike that no sampling would find.
            10 => x.abs().sqrt() + (((x - 0.4) * (x - 0.4)) * -1e9).exp(),
            11 => x.cmpeq(0.4).select(x + 1.0, x.abs().ln_1p()),
            12 => x.max(a).min(a + 1.0).abs().powf(1.7),
            _ => linear_to_srgb(x),
        }
    }

    fn step(&mut self) -> Float {
        let (x, y, z, a, b) =
            (self.value(), self.value(), self.value(), self.number(), self.number());
        match self.random.below(19) {
            0 | 1 => x * a + y * b - z + self.number(),
            2 => x * y + a,
            3 => x.lerp(y, z.clamp(0.0, 1.0)),
            4 => x / (y * y + a.abs() + 0.05),
            5 => self.pick(&[x.min(y), x.max(y), x.clamp(a, a + 1.0), (x + 4096.0) - 4096.0]),
            6 => self.pick(&[self.bytes.offset(1, 0), z]).cmplt(0.5).select(x, y),
            7 | 8 => self.stencil(self.bytes),
            9 => {
                let first = stage(|| {
                    let sum = self.stencil(self.bytes);
                    if self.random.below(3) == 0 { self.curve(sum) } else { sum }
                });
                self.stencil(first)
            }
            10 => {
                let (mut total, mut weights) = (x, Float::ONE);
                for i in 1..4 {
                    let sample = self.bytes.offset(i, 1);
                    let weight = ((sample - x) * (sample - x) * -9.0 * a.abs() - b).exp();
                    (total, weights) = (total + weight * sample, weights + weight);
                }
                total / weights
            }
            11 => {
                let weights = [1, 2].map(|dx| self.codes.offset(dx, 0));
                let (own, other) = (self.pick(&[1.0, 1e-3]), self.pick(&[1.0, 0.3]));
                (x * own + weights[0] * y * other + weights[1] * z)
                    / (weights[0] * other + weights[1] + own)
            }
            12 => {
                let both = branch(x, y, a, self.random.below(2) == 0);
                both.x + both.y * b
            }
            13 => looped(x * a + y, z) * b + x,
            _ => self.curve(x),
        }
    }
}

fn generate(seed: u64, [bytes, codes]: [Texture<Float>; 2], deep: Float, wild: Float) -> Vec2 {
    let mut random = Random(seed);
    let mut pool = vec![bytes.offset(0, 0), deep, wild.clamp(0.0, 1.0)];
    pool.extend((random.below(8) == 0).then_some(wild));
    pool.rotate_left(random.below(3));
    let mut generator = Generator { random, bytes, codes, pool };
    for _ in 0..1 + generator.random.below(6) {
        let value = generator.step();
        generator.pool.push(value);
    }
    vec2(generator.pool[generator.pool.len() - 1], generator.value())
}

pixel_program! {
    pub fn random(bytes: Texture<f32>, codes: Texture<f32>, deep: f32, wild: f32, #[host] seed: u64) -> Vec2 {
        generate(seed, [bytes, codes], deep, wild)
    }

    fn branch(t: f32, u: f32, #[host] limit: f32, #[host] swapped: bool) -> Vec2 {
        let mut pair = if swapped { vec2(u, t) } else { vec2(t, u) };
        if t > limit {
            let (curve, mixed) = (t.abs().powf(2.2), (t * u).sin() * 0.3 + u * 0.4);
            pair = if swapped { vec2(mixed, curve) } else { vec2(curve, mixed) };
        }
        pair
    }

    fn looped(start: f32, rate: f32) -> f32 {
        let (mut value, mut steps) = (start, 0);
        while value < 2.0 && steps < 40 {
            (value, steps) = (value + rate.abs().sqrt() * 0.3, steps + 1);
        }
        value.clamp(0.0, 3.0)
    }

    fn regrade(src: Vec3) -> Vec3 {
        let linear = srgb_to_linear(src);
        linear_to_srgb(linear.lerp(Vec3::splat(linear.dot(vec3(0.3, 0.6, 0.1))), 0.4))
    }

    fn blur(src: Texture<Vec3>) -> Vec3 {
        let rows = stage(|| (src.offset(-1, 0) + src.offset(1, 0)) * 0.27 + src.offset(0, 0) * 0.46);
        (rows.offset(0, -1) + rows.offset(0, 1)) * 0.27 + rows.offset(0, 0) * 0.46
    }

    fn threshold(src: Vec3) -> Vec3 {
        let y = src.dot(vec3(0.3, 0.6, 0.1)).powf(0.45);
        vec3(if y < 0.5 { 0.0 } else { 1.0 }, (y * 9.0).floor() / 9.0, (y * 200.0).round() / 255.0)
    }
}

fn devices() -> Vec<Device> {
    let older = [Instructions::Sse2, Instructions::Avx2].map(Device::cpu_with);
    compiled_devices().into_iter().chain(older.into_iter().flatten()).collect()
}

/// Noise, with runs of the extremes and of the values at which curves are least smooth.
fn inputs(seed: u64) -> (Picture<u8>, Picture<u16>, Picture<f32>) {
    let (mut random, [width, height]) = (Random(seed), [67, 24]);
    let bytes = Picture::from_fn(width, height, 1, |_, y, _| match y / 8 {
        0 => [0, 255][random.below(2)],
        1 => [0, 1, 2, 102, 254, 255][random.below(6)],
        _ => random.bits() as u8,
    });
    let deep = Picture::from_fn(width, height, 1, |_, _, _| {
        [random.bits() as u16 >> random.below(16), 26_214, 65_535]
            [random.below(8).saturating_sub(5)]
    });
    let wild = Picture::from_fn(width, height, 1, |_, _, _| match random.below(12) {
        0 => [f32::NAN, f32::INFINITY, -0.0, 0.4, 1.0, -3.0, 1e-40][random.below(7)],
        1..4 => random.unit() * 0.5f32.powi(random.below(40) as i32),
        _ => random.unit(),
    });
    (bytes, deep, wild)
}

/// Holds one random program to `budget`, and gives the share of it that was used.
pub fn check_random(seed: u64, budget: f64, device: &Device) -> f64 {
    let (program, (bytes, deep, wild)) = (random::program(seed), inputs(seed));
    let bindings = [
        ("bytes", (&bytes).into()),
        ("codes", Given::Image(bytes.as_image().raw())),
        ("deep", (&deep).into()),
        ("wild", (&wild).into()),
    ];
    let kernel = device.load(&program.clone().math(Math::Within(budget))).unwrap();
    let [mut exact, mut floats] =
        [1; 2].map(|seed| Picture::<f32>::noise(bytes.width, bytes.height, 2, seed));
    let mut codes = Picture::<u8>::noise(bytes.width, bytes.height, 2, 1);
    bind(&Device::interpreter().load(&program).unwrap(), &bindings).run(&mut exact).unwrap();
    bind(&kernel, &bindings)
        .run(&mut floats)
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    bind(&kernel, &bindings).run(&mut codes).unwrap_or_else(|error| panic!("seed {seed}: {error}"));

    let mut used = 0f64;
    for ((exact, float), code) in
        exact.packed().into_iter().zip(floats.packed()).zip(codes.packed())
    {
        let context = || {
            format!("seed {seed} on {device}: {float} and code {code} for {exact}, within {budget}")
        };
        let is_same = exact == float || (exact.is_nan() && float.is_nan());
        let distance = if is_same { 0.0 } else { (f64::from(float) - f64::from(exact)).abs() };
        assert!(distance <= budget, "{}", context());
        let unrounded =
            if exact.is_nan() { 0.0 } else { f64::from((exact * 255.0).clamp(0.0, 255.0)) };
        assert!((f64::from(code) - unrounded).abs() <= 0.5 + 255.0 * budget, "{}", context());
        used = used.max(distance / budget);
    }
    used
}

#[test]
fn random_programs_keep_to_their_budgets() {
    let count = std::env::var("SHPIX_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let (devices, mut moved, mut most_used) = (devices(), 0, 0f64);
    for seed in 0..count {
        let (budget, device) = (
            [0.02, 1.0 / 255.0, 1e-3, 1e-4, 2e-6][seed as usize % 5],
            &devices[seed as usize / 5 % devices.len()],
        );
        let used = check_random(seed, budget, device);
        (moved, most_used) = (moved + u64::from(used > 0.01), most_used.max(used));
    }
    println!(
        "{moved} of {count} moved by more than 1% of the budget, and one by {most_used:.2} of it"
    );
    assert!(moved > count / 5 && most_used > 0.5, "the budgets were hardly used");
}

/// The plan for RGB of type `T`, and whether any sample differs from the exact one.
fn plan<T: Sample + PartialEq>(program: &Program, budget: f64) -> (String, bool) {
    let src = Picture::<T>::noise(70, 40, 3, 1);
    let [exact, near] = [Math::Exact, Math::Within(budget)]
        .map(|math| Device::cpu().load(&program.clone().math(math)).unwrap());
    let [expected, mut actual] = [&exact, &near].map(|kernel| {
        let mut out = src.clone();
        kernel.bind("src", &src).run(&mut out).unwrap();
        out
    });
    (
        near.bind("src", &src).emit(Emit::Plan, &mut actual).unwrap(),
        expected.samples != actual.samples,
    )
}

#[test]
fn a_weighted_sum_of_bytes_runs_in_16_bits() {
    let (plan, moved) = plan::<u8>(&blur::program(), 1.0 / 255.0);
    assert!(plan.contains("mul_high") && !plan.contains("f32") && moved, "{plan}");
}

#[test]
fn transfer_curves_are_fitted() {
    let ((fitted, moved), (exact, _)) =
        (plan::<u16>(&regrade::program(), 1.0 / 255.0), plan::<u16>(&regrade::program(), 0.0));
    assert!(moved && 3 * fitted.lines().count() < exact.lines().count(), "{fitted}");
}

#[test]
fn nothing_moves_where_no_bound_can_be_shown() {
    assert!(!plan::<f32>(&blur::program(), 0.1).1, "floats have no range");
    assert!(!plan::<u16>(&regrade::program(), 0.0).1);
    assert!(!plan::<u8>(&threshold::program(), 0.5 / 255.0).1, "a step magnifies any error");
}

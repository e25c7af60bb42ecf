//! The expression of each plane, compiled, and the running of one.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use shpix::expr::{self, Expr, SampleKind};
use shpix::{Image, ImageMut, Kernel};

use crate::engine::Engine;
use crate::files;

/// The expression that copies the first clip.
const COPY: &str = "x";

#[derive(Args)]
pub struct ExprOptions {
    /// The next plane's expression; the last also serves the remaining planes, but not alpha
    #[arg(short, long = "plane", value_name = "EXPR", allow_hyphen_values = true)]
    planes: Vec<String>,
    /// What relative reads find beyond an edge
    #[arg(long, default_value = "clamp")]
    boundary: Boundary,
    /// Keep integers in wrapping 32-bit arithmetic, as akarin's opt=1 does
    #[arg(long)]
    integers: bool,
    /// A frame property, for every clip
    #[arg(short = 's', long = "set", value_name = "NAME=NUMBER", value_parser = parse_property)]
    properties: Vec<(String, f32)>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Boundary {
    Clamp,
    Mirror,
}

fn parse_property(text: &str) -> Result<(String, f32), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, n)| Some((name.into(), n.parse().ok()?)));
    parsed.ok_or("expected NAME=NUMBER")
}

/// The text that an argument holds, or names with `@`.
fn text_of(argument: &str) -> Result<String> {
    match argument.strip_prefix('@') {
        Some(path) => files::read_text(path).with_context(|| format!("cannot read {path}")),
        None => Ok(if argument.is_empty() { COPY } else { argument }.into()),
    }
}

pub struct Planes<'a> {
    engine: &'a Engine,
    properties: HashMap<String, f32>,
    /// Each plane's expression.
    texts: Vec<String>,
    kernels: HashMap<String, (Expr, Kernel)>,
}

impl<'a> Planes<'a> {
    /// Compiles for `count` planes, of which those after the `colors` are alpha.
    pub fn load(
        first: &str,
        given: &ExprOptions,
        clips: Vec<SampleKind>,
        [colors, count]: [usize; 2],
        engine: &'a Engine,
    ) -> Result<Self> {
        let arguments = std::iter::once(first).chain(given.planes.iter().map(String::as_str));
        let mut texts = arguments.map(text_of).collect::<Result<Vec<_>>>()?;
        let written = texts.len();
        ensure!(written <= count, "there are more expressions ({written}) than planes ({count})");
        texts.resize(written.max(colors), texts[written - 1].clone());
        texts.resize(count, COPY.into());

        let options = expr::Options {
            output: clips[0],
            clips,
            mirror: given.boundary == Boundary::Mirror,
            integer_arithmetic: given.integers,
        };
        let mut kernels = HashMap::new();
        for text in texts.iter().map(String::as_str).chain([COPY]) {
            if !kernels.contains_key(text) {
                let expr = expr::compile(text, &options)?;
                let kernel = engine.load(&expr.program)?;
                kernels.insert(text.into(), (expr, kernel));
            }
        }
        for (name, _) in &given.properties {
            let mut read = kernels.values().flat_map(|(expr, _)| &expr.properties);
            ensure!(
                read.any(|each| each.name == *name),
                "no expression reads the property `{name}`"
            );
        }
        Ok(Self { engine, properties: given.properties.iter().cloned().collect(), texts, kernels })
    }

    /// Computes one plane of one frame from that plane of every clip.
    pub fn run(
        &self,
        plane: usize,
        frame: i64,
        clips: &[Image<'_>],
        mut output: ImageMut<'_>,
    ) -> Result<()> {
        let text = &self.texts[plane];
        if self.engine.only_prints() && self.texts[..plane].contains(text) {
            return Ok(());
        }
        if self.kernels[text].0.may_skip_pixels && !self.engine.only_prints() {
            self.run_text(COPY, frame, clips, output.reborrow())?;
        }
        self.run_text(text, frame, clips, output)
    }

    fn run_text(
        &self,
        text: &str,
        frame: i64,
        clips: &[Image<'_>],
        mut output: ImageMut<'_>,
    ) -> Result<()> {
        let (expr, kernel) = &self.kernels[text];
        let mut call = kernel.call();
        for &clip in &expr.clips {
            call = call.bind(&format!("src{clip}"), clips[clip].raw());
        }
        if expr.frame_number {
            call = call.bind("N", frame);
        }
        for property in &expr.properties {
            if let Some(&value) = self.properties.get(&property.name) {
                call = call.bind(&property.port, if property.exists_only { 1.0 } else { value });
            }
        }
        self.engine.run(kernel, call, vec![output.reborrow().raw()])
    }
}

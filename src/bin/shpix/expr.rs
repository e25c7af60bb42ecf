//! `shpix expr`: expressions on the planes of several inputs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use image::DynamicImage;
use shpix::expr::SampleKind;
use shpix::prelude::*;

use crate::batch::{self, Job, OutputOptions};
use crate::engine::{Engine, EngineOptions};
use crate::files::{self, Input, Reader};
use crate::formats::Format;
use crate::picture::{self, Picture};
use crate::planes::{ExprOptions, Planes};
use crate::video::{Companion, Moment};
use crate::y4m::{Frame, Header};
use crate::{channels, report, video};

#[derive(Args)]
#[command(after_help = "Example: shpix expr 'x y - abs 4 *' a.png b.png -o difference.png")]
pub struct Options {
    /// The expression in reverse Polish notation, or @FILE to read it from a file
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// The clips x, y, z, a, b and so on: pictures or Y4M videos, or - for standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    language: ExprOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: Options) -> Result<()> {
    let Options { expression, inputs, output, language, engine } = options;
    let engine = Engine::start(engine)?;
    let standard_inputs = inputs.iter().filter(|path| files::is_standard(path)).count();
    ensure!(standard_inputs <= 1, "standard input can be only one of the inputs");

    let (mut pictures, mut videos) = (Vec::new(), Vec::new());
    for path in &inputs {
        let mut open = || -> Result<()> {
            match files::open(path)? {
                Input::Picture(bytes) => pictures.push(Picture::decode(bytes, &engine)?),
                Input::Video(header, reader) => {
                    engine.check_size("it", header.size)?;
                    videos.push((header, reader));
                }
            }
            Ok(())
        };
        open().with_context(|| files::input_name(path))?;
    }
    let jobs = batch::plan(&inputs[..1], output.path.as_deref(), output.format, &engine)?;
    let task = Task { expression, inputs, language, engine };
    match (pictures.is_empty(), videos.is_empty()) {
        (_, true) => task.on_pictures(&pictures, &jobs[0], output.quality),
        (true, _) => task.on_videos(videos, &jobs[0]),
        _ => bail!("the inputs must be all pictures or all videos"),
    }
}

struct Task {
    expression: String,
    inputs: Vec<PathBuf>,
    language: ExprOptions,
    engine: Engine,
}

impl Task {
    /// Compiles for inputs with these samples and plane sizes. Alpha comes after the `colors`.
    fn load(&self, clips: Vec<(SampleKind, Vec<[usize; 2]>)>, colors: usize) -> Result<Planes<'_>> {
        let describe = |sizes: &[[usize; 2]]| {
            Vec::from_iter(sizes.iter().map(|[width, height]| format!("{width}x{height}")))
                .join(", ")
        };
        let first = &clips[0].1;
        for ((_, sizes), path) in clips.iter().zip(&self.inputs) {
            let (name, has, wanted) = (files::input_name(path), describe(sizes), describe(first));
            ensure!(sizes == first, "{name} has planes of {has}, but the first input {wanted}");
        }
        let kinds = clips.iter().map(|clip| clip.0).collect();
        Planes::load(&self.expression, &self.language, kinds, [colors, first.len()], &self.engine)
    }

    fn on_pictures(&self, sources: &[Picture], job: &Job, quality: u8) -> Result<()> {
        let format = job.format.unwrap_or(sources[0].format);
        let color = sources[0].pixels.color();
        let count = usize::from(color.channel_count());
        let clip = |source: &Picture| {
            let kind = match picture::sample_bytes(source.pixels.color()) {
                4 => SampleKind::Float(32),
                bytes => SampleKind::Integer(8 * u32::from(bytes)),
            };
            (kind, vec![source.size(); source.pixels.color().channel_count().into()])
        };
        let planes =
            self.load(sources.iter().map(clip).collect(), count - usize::from(color.has_alpha()))?;

        let mut pixels = sources[0].pixels.clone();
        for plane in 0..count {
            let clips = Vec::from_iter(sources.iter().map(|s| s.pixels.as_image().channel(plane)));
            planes.run(plane, 0, &clips, pixels.as_image_mut().channel(plane))?;
        }
        if self.engine.only_prints() {
            return Ok(());
        }
        let result = self.fit(pixels, &sources[0], format, &job.output)?;
        files::write(&job.output, |sink| {
            result.encode(sink, quality).with_context(|| files::cannot_write(&job.output))
        })
    }

    /// `pixels` with the depth and channels that `format` can hold.
    fn fit(
        &self,
        pixels: DynamicImage,
        like: &Picture,
        format: Format,
        path: &Path,
    ) -> Result<Picture> {
        let note = |text: &str| report::note(&format!("{}: {text}", path.display()));
        let from = pixels.color().channel_count().into();
        let mut result = like.blank_like(format, from, like.size(), &note)?;
        if result.pixels.color() == pixels.color() {
            return Ok(Picture { pixels, ..result });
        }
        let copy = match from {
            1 => Program::keep::<Val<f32>>(),
            2 => Program::keep::<Vec2>(),
            3 => Program::keep::<Vec3>(),
            _ => Program::keep::<Vec4>(),
        };
        let to = result.pixels.color().channel_count().into();
        let kernel = self.engine.load(&channels::fit(copy, from, to, channels::WHITE))?;
        kernel
            .bind(&kernel.program().interface()?[0].full_name, &pixels)
            .run(&mut result.pixels)?;
        Ok(result)
    }

    fn on_videos(&self, mut videos: Vec<(Header, Reader)>, job: &Job) -> Result<()> {
        video::check_format(job)?;
        let clip =
            |(header, _): &(Header, _)| (SampleKind::Integer(header.bits), header.plane_sizes());
        let planes =
            self.load(videos.iter().map(clip).collect(), videos[0].0.plane_sizes().len())?;
        let (header, reader) = videos.remove(0);
        let companion = |((header, reader), path): (_, &PathBuf)| Companion {
            name: files::input_name(path),
            header,
            reader,
        };
        let companions = videos.into_iter().zip(&self.inputs[1..]).map(companion).collect();
        let compute = |moment: &Moment, result: &mut Frame| {
            result.planes_mut().enumerate().try_for_each(|(plane, output)| {
                let clips = moment.frames.iter().filter_map(|frame| frame.planes().nth(plane));
                planes.run(plane, moment.number, &Vec::from_iter(clips), output)
            })
        };
        let result = (&header, &*job.output);
        video::stream((&header, reader), companions, result, &self.engine, || Ok(compute))
    }
}

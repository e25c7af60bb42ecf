//! Runs filters on the frames of a video.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use shpix::{Image, ImageMut, Kernel};

use crate::batch::Job;
use crate::chain::{Chain, Loaded};
use crate::channels;
use crate::engine::Engine;
use crate::files::{self, Reader};
use crate::formats::Format;
use crate::overlap::overlap;
use crate::y4m::{Chroma, Frame, Header};
use crate::yuv::{self, Coding, ColorMatrix};

const BLACK: f32 = 0.0;

pub fn check_format(job: &Job) -> Result<()> {
    let is_y4m = job.format.is_none_or(|format| format == Format::Y4m);
    ensure!(is_y4m, "a video can only be written as Y4M");
    Ok(())
}

/// Writes what `compute` makes of each frame. Under `--emit` it is given one blank frame instead.
pub fn stream(
    (source, mut reader): (&Header, Reader),
    (result, output): (&Header, &Path),
    engine: &Engine,
    mut compute: impl FnMut(&Frame, &mut Frame) -> Result<()>,
) -> Result<()> {
    if engine.only_prints() {
        return compute(&Frame::new(source), &mut Frame::new(result));
    }
    let cannot_write = || files::cannot_write(output);
    files::write(output, |sink| {
        writeln!(sink.writer(), "{result}").with_context(cannot_write)?;
        let mut number = 0u64;
        overlap(
            (|| Frame::new(source), || Frame::new(result)),
            move |frame| {
                number += 1;
                frame.read(&mut reader).with_context(|| format!("frame {number}"))
            },
            |from, to| {
                to.tags.clone_from(&from.tags);
                compute(from, to)
            },
            |frame| frame.write(sink.writer()).with_context(cannot_write),
        )
    })
}

/// A chain of filters, fused with the conversions from and to one video's planes.
pub struct VideoFilter<'a> {
    /// What the filtered video is like.
    pub result: Header,
    engine: &'a Engine,
    loaded: Loaded,
    subsampler: Option<Subsampler>,
}

/// A program's outputs share one size, so smaller chroma planes take a second run.
struct Subsampler {
    kernel: Kernel,
    /// Cb and Cr at full size, in 16 bits so that only their mean is rounded noticeably.
    planes: [Vec<u16>; 2],
}

impl<'a> VideoFilter<'a> {
    pub fn new(
        chain: &Chain,
        source: &Header,
        matrix: Option<ColorMatrix>,
        engine: &'a Engine,
    ) -> Result<Self> {
        let channels_of = |header: &Header| if header.chroma == Chroma::Mono { 1 } else { 3 };
        let filters = chain.build(channels_of(source), source.size, engine)?;
        let from = filters.channels;
        let mut result = if from > 2 { source.clone().in_color() } else { source.clone() };
        result.size = filters.size;

        let coding = Coding::new(source, matrix);
        let loaded = filters.load(engine, |program| {
            let filtered = coding.decoder(source.chroma) >> program;
            channels::fit(filtered, from, channels_of(&result), BLACK)
                >> coding.encoder(result.chroma)
        })?;
        let subsampler = match result.chroma.block() {
            [1, 1] => None,
            [_, rows] => Some(Subsampler {
                kernel: engine.load(&yuv::subsample::program(rows as i32))?,
                planes: [(); 2].map(|()| vec![0; result.size[0] * result.size[1]]),
            }),
        };
        Ok(Self { result, engine, loaded, subsampler })
    }

    pub fn run(&mut self, from: &Frame, to: &mut Frame) -> Result<()> {
        let mut outputs = to.planes_mut();
        let Some(Subsampler { kernel, planes }) = &mut self.subsampler else {
            return self.loaded.run(self.engine, from.planes(), outputs.collect());
        };
        let [width, height] = self.result.size;
        let mut full_size = Vec::from_iter(outputs.next());
        full_size.extend(planes.iter_mut().map(|plane| ImageMut::new(plane, width, height, 1)));
        self.loaded.run(self.engine, from.planes(), full_size)?;
        if !self.engine.only_prints() {
            let [cb, cr] = planes.each_ref().map(|plane| Image::new(plane, width, height, 1));
            kernel.bind("cb", cb).bind("cr", cr).run(Vec::from_iter(outputs))?;
        }
        Ok(())
    }
}

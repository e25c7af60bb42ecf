//! A chain of filters, fitted to the planes of one video.

use std::convert::identity;

use anyhow::Result;
use shpix::{AsImageMut, DeviceImage, Kernel};

use crate::chain::{Chain, Loaded};
use crate::channels;
use crate::engine::Engine;
use crate::video::Moment;
use crate::y4m::{Chroma, Frame, Header};
use crate::yuv::{self, Coding, ColorMatrix};

const BLACK: f32 = 0.0;

pub struct VideoFilter<'a> {
    /// What the filtered video is like.
    pub result: Header,
    engine: &'a Engine,
    /// For luma, or for all planes if the route is through RGB.
    loaded: Loaded,
    route: Route,
}

enum Route {
    /// Each plane is filtered by itself. Smaller chroma planes have filters of their own.
    Planes { chroma: Option<Loaded> },
    /// The filters are fused with the conversions from and to the planes. A program's outputs
    /// share one size, so smaller chroma planes take a second run.
    Rgb { subsampler: Option<Kernel> },
}

impl<'a> VideoFilter<'a> {
    pub fn new(
        chain: &Chain,
        source: &Header,
        matrix: Option<ColorMatrix>,
        engine: &'a Engine,
    ) -> Result<Self> {
        Self::on_planes(chain, source, engine)?
            .map_or_else(|| Self::through_rgb(chain, source, matrix, engine), Ok)
    }

    fn on_planes(chain: &Chain, source: &Header, engine: &'a Engine) -> Result<Option<Self>> {
        let load = |block| {
            let filters = chain.build_for_plane(source.size, block, engine)?;
            filters.map(|filters| filters.load(engine, identity)).transpose()
        };
        let Some(smallest) = load(source.chroma.block())? else { return Ok(None) };
        let luma = if source.chroma.block() == [1, 1] { None } else { load([1, 1])? };
        let (loaded, chroma) = match luma {
            Some(luma) => (luma, Some(smallest)),
            None => (smallest, None),
        };
        let mut result = source.clone();
        result.size = loaded.filters.size;
        Ok(Some(Self { result, engine, loaded, route: Route::Planes { chroma } }))
    }

    fn through_rgb(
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
            [_, rows] => Some(engine.load(&yuv::subsample::program(rows as i32))?),
        };
        Ok(Self { result, engine, loaded, route: Route::Rgb { subsampler } })
    }

    /// Something that filters one frame at a time.
    pub fn worker(&self) -> Result<impl FnMut(&Moment, &mut Frame) -> Result<()> + Send> {
        // Cb and Cr at full size, in 16 bits so that only their mean is rounded noticeably.
        let count = if matches!(self.route, Route::Rgb { subsampler: Some(_) }) { 2 } else { 0 };
        let planes = (0..count).map(|_| self.engine.plane::<u16>(self.result.size));
        let mut chroma = planes.collect::<Result<Vec<_>>>()?;
        Ok(move |from: &Moment, to: &mut Frame| self.run(&from.frames[0], &mut chroma, to))
    }

    fn run(&self, from: &Frame, chroma: &mut [DeviceImage], to: &mut Frame) -> Result<()> {
        let mut outputs = to.planes_mut();
        let kernel = match &self.route {
            Route::Rgb { subsampler: Some(kernel) } => kernel,
            Route::Rgb { subsampler: None } => {
                return self.loaded.run(self.engine, from.planes(), outputs.collect());
            }
            Route::Planes { chroma } => {
                // A listing shows each kernel once.
                let kernels = [Some(&self.loaded), chroma.as_ref(), None];
                let repeated =
                    (!self.engine.only_prints()).then(|| kernels[1].unwrap_or(&self.loaded));
                let kernels = kernels.into_iter().map_while(|own| own.or(repeated));
                return kernels.zip(from.planes()).zip(outputs).try_for_each(
                    |((loaded, from), to)| loaded.run(self.engine, [from.raw()], vec![to.raw()]),
                );
            }
        };
        let mut full_size = Vec::from_iter(outputs.next());
        full_size.extend(chroma.iter_mut().map(DeviceImage::as_image_mut));
        self.loaded.run(self.engine, from.planes(), full_size)?;
        if !self.engine.only_prints() {
            kernel.bind("cb", &chroma[0]).bind("cr", &chroma[1]).run(Vec::from_iter(outputs))?;
        }
        Ok(())
    }
}

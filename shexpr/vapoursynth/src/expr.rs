//! `core.shpix.Expr`: a program for each plane, run at every pixel.

use std::ffi::CStr;
use std::sync::Arc;

use shpix::Kernel;
use shpix::expr::{self, Options};

use crate::cache::Cache;
use crate::host::{Clip, Core, Filter, Format, Frame, Map, NewFrame};
use crate::recipe::{Recipe, Uniforms};
use crate::{Result, arguments, samples};

/// A loaded expression, for planes of any size.
struct PlaneProgram {
    kernel: Kernel,
    /// Each clip that is read, and its port.
    clips: Vec<(usize, String)>,
    uniforms: Uniforms,
    may_skip_pixels: bool,
}

impl PlaneProgram {
    fn shared(text: &str, recipe: &Recipe) -> Result<Arc<Self>> {
        static PROGRAMS: Cache<(String, Recipe), PlaneProgram> = Cache::new();
        PROGRAMS.get_or_make((text.into(), recipe.clone()), || {
            let compiled = expr::compile(text, &recipe.options)?;
            Ok(Self {
                kernel: recipe.load(&compiled.program)?,
                clips: compiled.clips.iter().map(|&clip| (clip, format!("src{clip}"))).collect(),
                uniforms: Uniforms::new(compiled.frame_number, &compiled.properties)?,
                may_skip_pixels: compiled.may_skip_pixels,
            })
        })
    }
}

pub struct Expr {
    format: Format,
    options: Options,
    /// `None` where the first clip's plane is passed on.
    planes: Vec<Option<Arc<PlaneProgram>>>,
    /// Turns the first clip's samples into the output's, if they differ.
    converter: Option<Arc<PlaneProgram>>,
}

fn check_shapes(clips: &[Clip]) -> Result<()> {
    let describe = |clip: &Clip| {
        let (info, format) = (clip.info(), &clip.info().format);
        let [across, down] = [format.sub_sampling_w, format.sub_sampling_h].map(|log| 1 << log);
        let (width, height, planes) = (info.width, info.height, format.num_planes);
        format!("{width}x{height} with {planes} plane(s) subsampled {across}x{down}")
    };
    let first = describe(&clips[0]);
    match clips.iter().map(describe).enumerate().find(|(_, shape)| *shape != first) {
        Some((index, shape)) => {
            Err(format!("clip {index} is {shape}, but clip 0 is {first}").into())
        }
        None => Ok(()),
    }
}

impl Expr {
    /// `first` is the first clip's format, and `format` the output's.
    pub fn of(texts: &[String], recipe: &Recipe, first: &Format, format: Format) -> Result<Self> {
        let (given, count) = (texts.len(), first.num_planes as usize);
        if !(1..=count).contains(&given) {
            return Err(format!("there are {given} expressions for {count} plane(s)").into());
        }
        let converter =
            (format != *first).then(|| PlaneProgram::shared("x", recipe)).transpose()?;
        let program = |plane: usize| match texts[plane.min(given - 1)].as_str() {
            "" => Ok(converter.clone()),
            text => PlaneProgram::shared(text, recipe)
                .map(Some)
                .map_err(|error| format!("plane {plane}: {error}")),
        };
        let planes = (0..count).map(program).collect::<Result<_, _>>()?;
        Ok(Self { format, options: recipe.options.clone(), planes, converter })
    }
}

impl Filter for Expr {
    const NAME: &CStr = c"Expr";
    const ARGUMENTS: &str = "expr:data[];format:int:opt;opt:int:opt;boundary:int:opt;\
        approx_math:int:opt;device:data:opt;";

    fn new(core: Core, clips: &[Clip], arguments: Map<'_>) -> Result<Self> {
        check_shapes(clips)?;
        let first = &clips[0].info().format;
        let format = arguments::output_format(core, arguments, first)?;
        let recipe = Recipe::new(clips, &format, arguments)?;
        Self::of(&Vec::from_iter(arguments.strings(c"expr")), &recipe, first, format)
    }

    fn format(&self) -> &Format {
        &self.format
    }

    fn frame(&self, core: Core, number: i32, sources: &[Frame]) -> Result<NewFrame> {
        // A pixel that is skipped shows the first clip.
        let shows_source =
            |plane: usize| self.planes[plane].as_ref().is_none_or(|each| each.may_skip_pixels);
        let keeps = |plane| self.converter.is_none() && shows_source(plane);
        let mut frame = NewFrame::like(core, &sources[0], &self.format, keeps)?;
        for (plane, bytes) in frame.planes_mut(|plane| self.planes[plane].is_some())? {
            let mut target = samples::image_mut(bytes, self.options.output);
            let program = self.planes[plane].as_ref();
            let background = self.converter.as_ref().filter(|_| shows_source(plane));
            for program in background.into_iter().chain(program) {
                let mut call = program.uniforms.bind(program.kernel.call(), number, sources);
                for &(clip, ref port) in &program.clips {
                    let source = sources[clip].plane(plane)?;
                    call = call.bind(port, samples::image(source, self.options.clips[clip]));
                }
                call.run(&mut target)?;
            }
        }
        Ok(frame)
    }
}

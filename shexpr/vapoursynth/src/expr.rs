//! `core.shpix.Expr`: a program for each plane, run at every pixel.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use shpix::expr::{self, Options, SampleKind};
use shpix::{Kernel, Math};

use crate::arguments::{self, DeviceName};
use crate::cache::Cache;
use crate::host::{Clip, Core, Filter, Format, Frame, Map, NewFrame};
use crate::{Result, samples};

/// All that a plane's code depends on. Sizes are not among it.
#[derive(Clone, PartialEq)]
struct Recipe {
    text: String,
    options: Options,
    math: Math,
    device: DeviceName,
}

/// A loaded expression, with the names that each frame needs made once.
struct PlaneProgram {
    kernel: Kernel,
    /// Each clip that is read, and its port.
    clips: Vec<(usize, String)>,
    properties: Vec<(expr::Property, CString)>,
    frame_number: bool,
    may_skip_pixels: bool,
}

static PROGRAMS: Cache<Recipe, PlaneProgram> = Cache::new();

impl PlaneProgram {
    fn new(Recipe { text, options, math, device }: &Recipe) -> Result<Self> {
        let compiled = expr::compile(text, options)?;
        let keyed =
            |property: expr::Property| CString::new(&*property.name).map(|key| (property, key));
        Ok(Self {
            kernel: device.open()?.load(&compiled.program.math(*math))?,
            clips: compiled.clips.iter().map(|&clip| (clip, format!("src{clip}"))).collect(),
            properties: compiled.properties.into_iter().map(keyed).collect::<Result<_, _>>()?,
            frame_number: compiled.frame_number,
            may_skip_pixels: compiled.may_skip_pixels,
        })
    }
}

pub struct Expr {
    format: Format,
    inputs: Vec<SampleKind>,
    output: SampleKind,
    /// `None` where the first clip's plane is passed on.
    planes: Vec<Option<Arc<PlaneProgram>>>,
    /// For each plane that may skip pixels, what converts the first clip's to the output's samples.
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

impl Filter for Expr {
    const NAME: &CStr = c"Expr";
    const ARGUMENTS: &str = "expr:data[];format:int:opt;opt:int:opt;boundary:int:opt;\
        approx_math:int:opt;device:data:opt;";

    fn new(core: Core, clips: &[Clip], arguments: Map<'_>) -> Result<Self> {
        check_shapes(clips)?;
        let first = &clips[0].info().format;
        let format = arguments::output_format(core, arguments, first)?;
        let kinds = clips.iter().map(|clip| samples::kind(&clip.info().format));
        let (inputs, output) = (kinds.collect::<Result<Vec<_>>>()?, samples::kind(&format)?);
        let conversion = Recipe {
            text: "x".into(),
            options: Options {
                clips: inputs.clone(),
                output,
                mirror: arguments::flag(arguments, c"boundary")?,
                integer_arithmetic: arguments::flag(arguments, c"opt")?,
            },
            math: arguments::math(arguments)?,
            device: DeviceName::from(arguments)?,
        };
        let load = |recipe| PROGRAMS.get_or_make(recipe, PlaneProgram::new);
        let converter = (format != *first).then(|| load(conversion.clone())).transpose()?;

        let (texts, count) =
            (Vec::from_iter(arguments.strings(c"expr")), first.num_planes as usize);
        if !(1..=count).contains(&texts.len()) {
            return Err(
                format!("there are {} expressions for {count} plane(s)", texts.len()).into()
            );
        }
        let program = |plane: usize| match &texts[plane.min(texts.len() - 1)] {
            text if text.is_empty() => Ok(converter.clone()),
            text => load(Recipe { text: text.clone(), ..conversion.clone() })
                .map(Some)
                .map_err(|error| format!("plane {plane}: {error}")),
        };
        let planes = (0..count).map(program).collect::<Result<_, _>>()?;
        Ok(Self { format, inputs, output, planes, converter })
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
        for (plane, program) in self.planes.iter().enumerate() {
            let Some(program) = program else { continue };
            let background = self.converter.iter().filter(|_| program.may_skip_pixels);
            for program in background.chain([program]) {
                self.run(program, number, sources, plane, &mut frame)?;
            }
        }
        Ok(frame)
    }
}

impl Expr {
    fn run(
        &self,
        program: &PlaneProgram,
        number: i32,
        sources: &[Frame],
        plane: usize,
        frame: &mut NewFrame,
    ) -> Result<()> {
        let mut call = program.kernel.call();
        for (clip, port) in &program.clips {
            call =
                call.bind(port, samples::image(sources[*clip].plane(plane)?, self.inputs[*clip]));
        }
        if program.frame_number {
            call = call.bind("N", number);
        }
        for (property, key) in &program.properties {
            let properties = sources[property.clip].properties();
            let value = match property.exists_only {
                true => properties.contains(key).into(),
                false => properties.number(key).unwrap_or(f32::NAN),
            };
            call = call.bind(&property.port, value);
        }
        Ok(call.run(samples::image_mut(frame.plane_mut(plane)?, self.output))?)
    }
}

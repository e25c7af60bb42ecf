//! `core.shpix.SingleExpr`: a program that runs once for each frame, on a copy of the first clip.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use shpix::expr::{self, Options, Update};
use shpix::{ImageMut, Kernel};

use crate::cache::Cache;
use crate::expr::Expr;
use crate::host::{Clip, Core, Filter, Format, Frame, Map, NewFrame, Number};
use crate::recipe::{Recipe, Uniforms};
use crate::{Result, arguments, samples};

/// The width and height of each plane of each clip.
type Sizes = Vec<Vec<[usize; 2]>>;

struct FrameProgram {
    compiled: expr::SingleExpr,
    kernel: Kernel,
    uniforms: Uniforms,
}

impl FrameProgram {
    fn shared(text: &str, recipe: &Recipe, sizes: &Sizes) -> Result<Arc<Self>> {
        static PROGRAMS: Cache<(String, Recipe, Sizes), FrameProgram> = Cache::new();
        PROGRAMS.get_or_make((text.into(), recipe.clone(), sizes.clone()), || {
            let compiled = expr::compile_single(text, &recipe.options, sizes)?;
            let uniforms = Uniforms::new(compiled.frame_number, &compiled.properties)?;
            Ok(Self { kernel: recipe.load(&compiled.program)?, uniforms, compiled })
        })
    }
}

pub struct SingleExpr {
    /// Passes on the first clip, in the output's format.
    copier: Expr,
    options: Options,
    program: Arc<FrameProgram>,
}

fn plane_sizes(clip: &Clip) -> Vec<[usize; 2]> {
    let (info, format) = (clip.info(), &clip.info().format);
    let chroma = [info.width >> format.sub_sampling_w, info.height >> format.sub_sampling_h];
    let sizes = [[info.width, info.height], chroma, chroma];
    sizes[..format.num_planes as usize].iter().map(|size| size.map(|side| side as usize)).collect()
}

impl Filter for SingleExpr {
    const NAME: &CStr = c"SingleExpr";
    const ARGUMENTS: &str =
        "expr:data;format:int:opt;boundary:int:opt;approx_math:int:opt;device:data:opt;";

    fn new(core: Core, clips: &[Clip], arguments: Map<'_>) -> Result<Self> {
        let first = &clips[0].info().format;
        let format = arguments::output_format(core, arguments, first)?;
        let recipe = Recipe::new(clips, &format, arguments)?;
        let text = arguments.strings(c"expr").next().unwrap_or_default();
        Ok(Self {
            program: FrameProgram::shared(
                &text,
                &recipe,
                &clips.iter().map(plane_sizes).collect(),
            )?,
            copier: Expr::of(&[String::new()], &recipe, first, format)?,
            options: recipe.options,
        })
    }

    fn format(&self) -> &Format {
        self.copier.format()
    }

    fn frame(&self, core: Core, number: i32, sources: &[Frame]) -> Result<NewFrame> {
        let FrameProgram { compiled, kernel, uniforms } = &*self.program;
        let mut frame = self.copier.frame(core, number, sources)?;
        let channels = compiled.result_channels();
        let mut results = vec![0f32; channels];
        let mut call = uniforms.bind(kernel.call(), number, sources);
        for &(clip, plane) in &compiled.reads {
            let image = samples::image(sources[clip].plane(plane)?, self.options.clips[clip]);
            call = call.bind(&format!("src{clip}_{plane}"), image);
        }
        for (plane, bytes) in frame.planes_mut(|plane| compiled.writes.contains(&plane))? {
            call =
                call.bind(&format!("dst{plane}"), samples::image_mut(bytes, self.options.output));
        }
        call.bind("results", ImageMut::new(&mut results, 1, 1, channels)).run(())?;

        for (name, update) in compiled.updates(&results).map_err(|error| error.to_string())? {
            let key = CString::new(name)?;
            let value = match update {
                Update::Delete => None,
                Update::Set { value, integer, keeps_type } => {
                    let kept = sources[0].properties().is_integer(&key).filter(|_| keeps_type);
                    Some(match kept.unwrap_or(integer) {
                        true => Number::Integer(value.round() as i64),
                        false => Number::Float(value.into()),
                    })
                }
            };
            frame.set_property(&key, value)?;
        }
        Ok(frame)
    }
}

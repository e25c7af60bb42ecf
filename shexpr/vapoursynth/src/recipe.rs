//! What both filters make of their arguments, and bind for each frame.

use std::ffi::CString;

use shpix::expr::{Options, Property};
use shpix::{Call, DeviceName, Kernel, Math, Program};

use crate::arguments;
use crate::host::{Clip, Format, Frame, Map};
use crate::{Result, samples};

/// All that an expression's code depends on, but for its text.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    pub options: Options,
    math: Math,
    device: DeviceName,
}

impl Recipe {
    pub fn new(clips: &[Clip], output: &Format, arguments: Map<'_>) -> Result<Self> {
        let kinds = clips.iter().map(|clip| samples::kind(&clip.info().format));
        Ok(Self {
            options: Options {
                clips: kinds.collect::<Result<_>>()?,
                output: samples::kind(output)?,
                mirror: arguments::flag(arguments, c"boundary")?,
                integer_arithmetic: arguments::flag(arguments, c"opt")?,
            },
            math: arguments::math(arguments)?,
            device: arguments::device(arguments)?,
        })
    }

    pub fn load(&self, program: &Program) -> Result<Kernel> {
        Ok(arguments::open(self.device)?.load(&program.math(self.math))?)
    }
}

/// The values of a frame that a program reads.
pub struct Uniforms {
    frame_number: bool,
    /// Each with its name as VapourSynth takes it.
    properties: Vec<(Property, CString)>,
}

impl Uniforms {
    pub fn new(frame_number: bool, properties: &[Property]) -> Result<Self> {
        let keyed = |property: &Property| Ok((property.clone(), CString::new(&*property.name)?));
        Ok(Self { frame_number, properties: properties.iter().map(keyed).collect::<Result<_>>()? })
    }

    pub fn bind<'a>(&self, mut call: Call<'a>, number: i32, sources: &[Frame]) -> Call<'a> {
        if self.frame_number {
            call = call.bind("N", number);
        }
        for (property, key) in &self.properties {
            let properties = sources[property.clip].properties();
            let value = match property.exists_only {
                true => properties.contains(key).into(),
                false => properties.number(key).unwrap_or(f32::NAN),
            };
            call = call.bind(&property.port, value);
        }
        call
    }
}

//! Frames, whose planes are used where they lie.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr::null;

use vapoursynth4_sys::{self as ffi, VSMapAppendMode::Replace};

use super::{Core, Format, Map};
use crate::Result;

/// A reference to a video frame.
pub struct Frame {
    pub(super) api: &'static ffi::VSAPI,
    /// Never null.
    pub(super) frame: *const ffi::VSFrame,
}

/// The rows of one plane.
pub struct Plane<B> {
    pub bytes: B,
    pub width: usize,
    pub height: usize,
    /// The bytes from one row to the next.
    pub stride: usize,
}

pub type PlaneMut<'a> = Plane<&'a mut [u8]>;

impl Frame {
    pub fn format(&self) -> &Format {
        // SAFETY: this is a video frame, whose format lives as long as it does.
        unsafe { &*(self.api.getVideoFrameFormat)(self.frame) }
    }

    pub fn properties(&self) -> Map<'_> {
        // SAFETY: every frame has a map, which lives as long as it does.
        Map { api: self.api, map: unsafe { &*(self.api.getFramePropertiesRO)(self.frame) } }
    }

    /// The width, height and stride of a plane.
    fn shape(&self, plane: usize) -> [usize; 3] {
        assert!(plane < self.format().num_planes as usize, "the frame has no plane {plane}");
        let (api, plane) = (self.api, plane as i32);
        // SAFETY: the frame is live, and has this plane.
        unsafe {
            [
                (api.getFrameWidth)(self.frame, plane) as usize,
                (api.getFrameHeight)(self.frame, plane) as usize,
                (api.getStride)(self.frame, plane) as usize,
            ]
        }
    }

    pub fn plane(&self, plane: usize) -> Result<Plane<&[u8]>> {
        let [width, height, stride] = self.shape(plane);
        // SAFETY: the frame is live, and has this plane.
        let start = unsafe { (self.api.getReadPtr)(self.frame, plane as i32) };
        if start.is_null() {
            return Err("a frame is in GPU memory; download the clip first".into());
        }
        // SAFETY: a plane is `height` whole strides, and nothing writes to a frame that is shared.
        let bytes = unsafe { std::slice::from_raw_parts(start, stride * height) };
        Ok(Plane { bytes, width, height, stride })
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: this reference is owned, and is not used again.
        unsafe { (self.api.freeFrame)(self.frame) }
    }
}

/// The value of a property.
pub enum Number {
    Integer(i64),
    Float(f64),
}

/// A frame that nothing else refers to yet.
pub struct NewFrame(Frame);

impl NewFrame {
    /// A frame with the size and properties of `model`, which also shares the planes that it `keeps`.
    pub fn like(
        core: Core,
        model: &Frame,
        format: &Format,
        keeps: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let [width, height, _] = model.shape(0).map(|side| side as i32);
        let keeps = |plane| plane < format.num_planes as usize && keeps(plane);
        assert!(format == model.format() || !(0..3).any(keeps), "a kept plane keeps its format");
        let sources = [0, 1, 2].map(|plane| if keeps(plane) { model.frame } else { null() });
        // SAFETY: no format has more than three planes, and those that are shared have this format.
        let frame = unsafe {
            let (sources, planes) = (sources.as_ptr(), [0, 1, 2]);
            let (new, planes) = (core.api.newVideoFrame2, planes.as_ptr());
            new(format, width, height, sources, planes, model.frame, core.handle)
        };
        if frame.is_null() {
            return Err("VapourSynth cannot make the frame".into());
        }
        Ok(Self(Frame { api: core.api, frame }))
    }

    /// The planes that are `wanted`, with their numbers. One that was shared is copied first.
    pub fn planes_mut(
        &mut self,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<(usize, PlaneMut<'_>)>> {
        let writable = |plane| {
            let Plane { width, height, stride, .. } = self.0.plane(plane)?;
            // SAFETY: the plane is `height` whole strides in host memory. The call makes them this
            // plane's alone, and each plane is taken once.
            let bytes = unsafe {
                let start = (self.0.api.getWritePtr)(self.0.frame.cast_mut(), plane as i32);
                std::slice::from_raw_parts_mut(start, stride * height)
            };
            Ok((plane, Plane { bytes, width, height, stride }))
        };
        (0..self.0.format().num_planes as usize).filter(|&at| wanted(at)).map(writable).collect()
    }

    /// `None` deletes it.
    pub fn set_property(&mut self, key: &CStr, value: Option<Number>) -> Result<()> {
        let (api, name) = (self.0.api, key.as_ptr());
        // SAFETY: nothing else refers to this frame or its map, and the key is checked and copied.
        let refused = unsafe {
            let map = (api.getFramePropertiesRW)(self.0.frame.cast_mut());
            match value {
                Some(Number::Integer(value)) => (api.mapSetInt)(map, name, value, Replace) != 0,
                Some(Number::Float(value)) => (api.mapSetFloat)(map, name, value, Replace) != 0,
                None => {
                    (api.mapDeleteKey)(map, name);
                    false
                }
            }
        };
        if refused { Err(format!("a property cannot be called {key:?}").into()) } else { Ok(()) }
    }

    pub(super) fn into_raw(self) -> *const ffi::VSFrame {
        ManuallyDrop::new(self).0.frame
    }
}

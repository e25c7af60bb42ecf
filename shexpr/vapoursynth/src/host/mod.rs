//! Safe wrappers of the parts of VapourSynth's C API that the filters use.

mod filter;
mod frame;
mod map;

use std::ptr::NonNull;

use vapoursynth4_sys as ffi;
pub use vapoursynth4_sys::{VSSampleType as SampleType, VSVideoFormat as Format};

pub use filter::{Filter, register};
pub use frame::{Frame, NewFrame, Number, Plane};
pub use map::Map;

use crate::Result;

/// The VapourSynth instance that is calling. It outlives its filters, and all that they hold.
#[derive(Clone, Copy)]
pub struct Core {
    api: &'static ffi::VSAPI,
    handle: *mut ffi::VSCore,
}

impl Core {
    /// The format that a script names by `id`.
    pub fn format(self, id: i64) -> Result<Format> {
        let mut format = Format {
            color_family: ffi::VSColorFamily::Undefined,
            sample_type: SampleType::Integer,
            bits_per_sample: 0,
            bytes_per_sample: 0,
            sub_sampling_w: 0,
            sub_sampling_h: 0,
            num_planes: 0,
        };
        // SAFETY: the core is live, and it checks the id.
        let known =
            |id| unsafe { (self.api.getVideoFormatByID)(&mut format, id, self.handle) } != 0;
        if u32::try_from(id).is_ok_and(known) && format.num_planes > 0 {
            Ok(format)
        } else {
            Err(format!("{id} is not a video format").into())
        }
    }
}

/// A reference to a video clip.
pub struct Clip {
    api: &'static ffi::VSAPI,
    node: NonNull<ffi::VSNode>,
}

// SAFETY: VapourSynth lets any thread use and free a node.
unsafe impl Send for Clip {}
// SAFETY: as above.
unsafe impl Sync for Clip {}

impl Clip {
    pub fn info(&self) -> &ffi::VSVideoInfo {
        // SAFETY: this is a video node, whose description is constant and lives as long as it does.
        unsafe { &*(self.api.getVideoInfo)(self.node.as_ptr()) }
    }
}

impl Drop for Clip {
    fn drop(&mut self) {
        // SAFETY: this reference is owned, and is not used again.
        unsafe { (self.api.freeNode)(self.node.as_ptr()) }
    }
}

//! The functions that VapourSynth calls. Each turns errors and panics into VapourSynth's errors.

use std::ffi::{CStr, CString, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

use vapoursynth4_sys::{self as ffi, VSActivationReason, VSRequestPattern};

use super::{Clip, Core, Format, Frame, Map, NewFrame};
use crate::Result;

/// A filter that makes frame `n` from frame `n` of each clip, with the first one's size and length.
pub trait Filter: Sized + Send + Sync {
    const NAME: &CStr;
    /// The declaration of the arguments that follow `clips`.
    const ARGUMENTS: &str;

    /// There is at least one clip, and each has a constant size and format.
    fn new(core: Core, clips: &[Clip], arguments: Map<'_>) -> Result<Self>;

    fn format(&self) -> &Format;

    fn frame(&self, core: Core, number: i32, sources: &[Frame]) -> Result<NewFrame>;
}

struct Instance<F> {
    filter: F,
    clips: Vec<Clip>,
}

/// # Safety
/// `plugin` must be the one that is being initialised.
pub unsafe fn register<F: Filter>(api: &ffi::VSPLUGINAPI, plugin: *mut ffi::VSPlugin) {
    let arguments = c_string(format!("clips:vnode[];{}", F::ARGUMENTS));
    let (name, result) = (F::NAME.as_ptr(), c"clip:vnode;".as_ptr());
    // SAFETY: the caller vouches for the plugin, and the strings are copied.
    unsafe {
        (api.registerFunction)(name, arguments.as_ptr(), result, create::<F>, null_mut(), plugin)
    };
}

fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The result of `work`, or the message for its error or panic.
fn guarded<F: Filter, T>(work: impl FnOnce() -> Result<T>) -> Result<T, CString> {
    let problem = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            format!("internal error: {}", text.unwrap_or("a panic"))
        }
    };
    Err(c_string(format!("shpix.{}: {problem}", F::NAME.to_string_lossy())))
}

fn instantiate<F: Filter>(core: Core, arguments: Map<'_>) -> Result<Box<Instance<F>>> {
    let clips = arguments.clips(c"clips");
    if clips.is_empty() {
        return Err("there must be at least one clip".into());
    }
    let varies = |clip: &Clip| clip.info().width == 0 || clip.info().format.num_planes == 0;
    if let Some(index) = clips.iter().position(varies) {
        return Err(format!("clip {index} must have a constant format and size").into());
    }
    Ok(Box::new(Instance { filter: F::new(core, &clips, arguments)?, clips }))
}

unsafe extern "system-unwind" fn create<F: Filter>(
    arguments: *const ffi::VSMap,
    out: *mut ffi::VSMap,
    _: *mut c_void,
    handle: *mut ffi::VSCore,
    api: *const ffi::VSAPI,
) {
    // SAFETY: VapourSynth passes its static table, and a map that lives throughout the call.
    let (api, map) = unsafe { (&*api, &*arguments) };
    let instance =
        match guarded::<F, _>(|| instantiate::<F>(Core { api, handle }, Map { api, map })) {
            Ok(instance) => instance,
            // SAFETY: `out` is live, and the message is copied.
            Err(message) => return unsafe { (api.mapSetError)(out, message.as_ptr()) },
        };
    let format = instance.filter.format().clone();
    let info = ffi::VSVideoInfo { format, ..*instance.clips[0].info() };
    let dependency = |clip: &Clip| ffi::VSFilterDependency {
        source: clip.node.as_ptr(),
        request_pattern: if clip.info().num_frames < info.num_frames {
            VSRequestPattern::General
        } else {
            VSRequestPattern::StrictSpatial
        },
    };
    let dependencies: Vec<_> = instance.clips.iter().map(dependency).collect();
    // SAFETY: the description and the list are copied. The instance has the type that the two
    // functions expect, and any number of threads may share it.
    unsafe {
        (api.createVideoFilter)(
            out,
            F::NAME.as_ptr(),
            &info,
            get_frame::<F>,
            Some(free::<F>),
            ffi::VSFilterMode::Parallel,
            dependencies.as_ptr(),
            dependencies.len() as c_int,
            Box::into_raw(instance).cast(),
            handle,
        );
    }
}

unsafe extern "system-unwind" fn get_frame<F: Filter>(
    number: c_int,
    reason: VSActivationReason,
    instance: *mut c_void,
    _: *mut *mut c_void,
    context: *mut ffi::VSFrameContext,
    handle: *mut ffi::VSCore,
    api: *const ffi::VSAPI,
) -> *const ffi::VSFrame {
    // SAFETY: VapourSynth passes its static table, and the instance from `create` until it frees it.
    let (api, Instance { filter, clips }) = unsafe { (&*api, &*instance.cast::<Instance<F>>()) };
    // A shorter clip repeats its last frame.
    let wanted = clips.iter().map(|clip| (number.min(clip.info().num_frames - 1), clip.node));
    match reason {
        // SAFETY: the nodes and the context are live.
        VSActivationReason::Initial => wanted.for_each(|(number, node)| unsafe {
            (api.requestFrameFilter)(number, node.as_ptr(), context)
        }),
        VSActivationReason::AllFramesReady => {
            let source = |(number, node): (c_int, std::ptr::NonNull<_>)| {
                // SAFETY: the node and the context are live, and this frame was requested.
                let frame = unsafe { (api.getFrameFilter)(number, node.as_ptr(), context) };
                (!frame.is_null()).then(|| Frame { api, frame }).ok_or("a source frame is missing")
            };
            let made = guarded::<F, _>(|| {
                let sources = wanted.map(source).collect::<Result<Vec<_>, _>>()?;
                filter.frame(Core { api, handle }, number, &sources)
            });
            match made {
                Ok(frame) => return frame.into_raw(),
                // SAFETY: the context is live, and the message is copied.
                Err(message) => unsafe { (api.setFilterError)(message.as_ptr(), context) },
            }
        }
        VSActivationReason::Error => {}
    }
    null()
}

unsafe extern "system-unwind" fn free<F: Filter>(
    instance: *mut c_void,
    _: *mut ffi::VSCore,
    _: *const ffi::VSAPI,
) {
    // SAFETY: this is the box from `create`, which VapourSynth frees once, after its last use.
    let instance = unsafe { Box::from_raw(instance.cast::<Instance<F>>()) };
    // There is nobody to report a panic to.
    _ = catch_unwind(AssertUnwindSafe(|| drop(instance)));
}

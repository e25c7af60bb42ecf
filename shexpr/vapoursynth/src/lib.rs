//! The VapourSynth plugin `shpix`. See `docs/vapoursynth.md`.

mod arguments;
mod cache;
mod expr;
mod host;
mod recipe;
mod samples;
mod single_expr;

use vapoursynth4_sys as ffi;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The entry point.
///
/// # Safety
/// Only VapourSynth may call it, as it loads the library.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn VapourSynthPluginInit2(
    plugin: *mut ffi::VSPlugin,
    api: *const ffi::VSPLUGINAPI,
) {
    // VapourSynth runs frames in parallel. With a pool of one, which starts no thread, a kernel
    // stays on its caller's. This copy of rayon is private, and only a second core finds it set up.
    _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();

    let [major, minor] = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR")]
        .map(|part| part.parse().unwrap_or(0));
    // SAFETY: VapourSynth passes its table and the plugin that it is initialising.
    unsafe {
        ((*api).configPlugin)(
            c"rs.shpix.expr".as_ptr(),
            c"shpix".as_ptr(),
            c"Expressions compiled by shpix".as_ptr(),
            ffi::vs_make_version(major, minor),
            ffi::VAPOURSYNTH_API_VERSION,
            0,
            plugin,
        );
        host::register::<expr::Expr>(&*api, plugin);
        host::register::<single_expr::SingleExpr>(&*api, plugin);
    }
}

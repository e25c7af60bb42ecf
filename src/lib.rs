#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![forbid(unsafe_code)]

extern crate self as shpix;

mod bindable;
mod debug;
mod device;
#[cfg(feature = "llvm")]
mod device_image;
#[cfg(feature = "llvm")]
mod device_name;
pub mod filters;
#[cfg(feature = "glam")]
mod glam_values;
mod kernel;
#[cfg(feature = "ndarray")]
mod ndarray_views;

pub use bindable::{AsImage, AsImageMut, Bindable, Outputs};
pub use device::Device;
pub use half::bf16;
pub use kernel::{Call, Emit, Kernel};
pub use shcore::graph::Math;
pub use shcore::plan::{Fusion, Tuning};
pub use shcore::storage::{
    Format as ImageFormat, Image, ImageMut, Layout as ImageLayout, MipChain, Sample, View,
};
pub use shcore::{Application, Error, PortInfo, PortKey, Program, Result, Role};
#[doc(inline)]
pub use shexpr as expr;
pub use shmacro::pixel_program;
#[cfg(feature = "llvm")]
pub use {
    device_image::DeviceImage,
    device_name::DeviceName,
    shbackends::cpu::Instructions,
    shbackends::nvptx::{Architecture, CudaSlice, CudaStream},
};

/// The types and functions that pixel programs are written with.
pub mod lang {
    pub use half::f16;
    pub use shcore::Element;
    pub use shcore::lang::*;
    pub use shcore::sampling::{Filter, Wrap};
    pub use shmacro::Pixel;
}

/// The graph that a [`Program`] holds, for those who inspect, transform or build one directly.
///
/// It shows the compiler's own types, so unlike the rest of this crate it may change in any release.
pub mod graph {
    pub use shcore::graph::*;
    pub use shcore::op::Op;
    #[doc(hidden)]
    pub use shcore::plan::check_legal;
    pub use shcore::{Constant, Scalar, Splits, Transformer};
}

/// Everything that writing and running a pixel program takes.
pub mod prelude {
    #[cfg(feature = "llvm")]
    pub use crate::DeviceImage;
    pub use crate::lang::*;
    pub use crate::{
        AsImage, AsImageMut, Device, Image, ImageMut, Kernel, Math, MipChain, Program, debug,
        pixel_program,
    };
}

#[doc(hidden)]
pub use shcore::DebugLine;
#[doc(hidden)]
pub use shcore::staging as __private;

/// Compiles and runs the examples in the guides.
#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../docs/algebra.md")]
    struct Algebra;
    #[doc = include_str!("../docs/filters.md")]
    struct Filters;
    #[doc = include_str!("../docs/library.md")]
    struct Library;
    #[doc = include_str!("../docs/expr.md")]
    struct Expr;
    #[doc = include_str!("../docs/gpu.md")]
    struct Gpu;
    #[doc = include_str!("../docs/images.md")]
    struct Images;
    #[doc = include_str!("../docs/language.md")]
    struct Language;
    #[doc = include_str!("../docs/pipelines.md")]
    struct Pipelines;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/within.md")]
    struct Within;
}

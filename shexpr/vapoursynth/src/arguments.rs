//! The optional arguments that the filters have in common.

use std::ffi::CStr;
use std::sync::LazyLock;

use shpix::{Device, DeviceName, Math};

use crate::Result;
use crate::host::{Core, Format, Map};

/// An argument that is 0, its default, or 1.
pub fn flag(arguments: Map<'_>, name: &CStr) -> Result<bool> {
    match arguments.integer(name).unwrap_or(0) {
        value @ (0 | 1) => Ok(value == 1),
        other => Err(format!("{} must be 0 or 1, not {other}", name.to_string_lossy()).into()),
    }
}

/// `input`, with the samples of the argument `format`.
pub fn output_format(core: Core, arguments: Map<'_>, input: &Format) -> Result<Format> {
    let Some(id) = arguments.integer(c"format") else { return Ok(input.clone()) };
    let Format { sample_type, bits_per_sample, bytes_per_sample, num_planes, .. } =
        core.format(id)?;
    if num_planes != input.num_planes {
        let planes = input.num_planes;
        return Err(
            format!("format must have the clips' {planes} plane(s), not {num_planes}").into()
        );
    }
    Ok(Format { sample_type, bits_per_sample, bytes_per_sample, ..*input })
}

/// llvmexpr has two ways to turn `approx_math` on, and both are taken.
pub fn math(arguments: Map<'_>) -> Result<Math> {
    match arguments.integer(c"approx_math").unwrap_or(0) {
        0 => Ok(Math::Exact),
        1 | 2 => Ok(Math::Fast),
        other => Err(format!("approx_math must be 0, 1 or 2, not {other}").into()),
    }
}

/// The argument `device`.
pub fn device(arguments: Map<'_>) -> Result<DeviceName> {
    Ok(arguments.strings(c"device").next().as_deref().unwrap_or("cpu").parse()?)
}

/// Opens a device. The usual ones are detected only once.
pub fn open(name: DeviceName) -> Result<Device> {
    static CPU: LazyLock<Device> = LazyLock::new(Device::cpu);
    static AUTO: LazyLock<Device> = LazyLock::new(Device::auto);
    Ok(match name {
        DeviceName::Cpu => CPU.clone(),
        DeviceName::Auto => AUTO.clone(),
        other => other.open()?,
    })
}

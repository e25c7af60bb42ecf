//! Devices as people name them in options.

use std::str::FromStr;

use crate::{Device, Error, Result};

/// A device that is not opened yet. It parses from `cpu`, `cuda`, `cuda:N`, `auto` or `interpreter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceName {
    /// [`Device::cpu`].
    Cpu,
    /// [`Device::cuda`].
    Cuda(usize),
    /// [`Device::auto`].
    Auto,
    /// [`Device::interpreter`].
    Interpreter,
}

impl DeviceName {
    /// Opens the device.
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Cpu => Ok(Device::cpu()),
            Self::Cuda(ordinal) => Device::cuda(ordinal),
            Self::Auto => Ok(Device::auto()),
            Self::Interpreter => Ok(Device::interpreter()),
        }
    }
}

impl FromStr for DeviceName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let numbered = || name.strip_prefix("cuda:")?.parse().ok().map(Self::Cuda);
        match name {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "auto" => Ok(Self::Auto),
            "interpreter" => Ok(Self::Interpreter),
            _ => numbered().ok_or_else(|| {
                Error::Device(format!(
                    "device must be cpu, cuda, cuda:N, auto or interpreter, not `{name}`"
                ))
            }),
        }
    }
}

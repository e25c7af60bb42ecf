//! Chooses the architecture and PTX version to generate.

use std::str::FromStr;

use shcore::library::Features;
use shcore::plan::Target;
use shcore::{Error, Result};

use crate::machine::Machine;

/// The architectures that can be asked for, each with the first PTX version that has all it needs.
const KNOWN: [(u32, u32); 11] = [
    (50, 60),
    (60, 60),
    (70, 60),
    (75, 63),
    (80, 70),
    (86, 71),
    (87, 74),
    (89, 78),
    (90, 80),
    (100, 88),
    (120, 88),
];

/// The architectures that bring something which kernels use, each with the first driver that takes its
/// PTX. The driver of any later GPU compiles that too.
const USEFUL: [(u32, i32); 7] = [
    (50, OLDEST_DRIVER),
    (60, OLDEST_DRIVER),
    (70, OLDEST_DRIVER),
    (75, OLDEST_DRIVER),
    (80, OLDEST_DRIVER),
    (90, OLDEST_DRIVER),
    (100, 12_090),
];

/// The oldest driver whose interface this was written for, as `cuDriverGetVersion` numbers it.
const OLDEST_DRIVER: i32 = 12_000;

/// A GPU architecture, such as `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    sm: u32,
    ptx: u32,
}

impl Architecture {
    /// The newest that has anything to offer.
    pub const NEWEST: Self = Self { sm: 100, ptx: 88 };

    /// The oldest that gets the best from a GPU of this compute capability with this driver.
    pub(super) fn choose((major, minor): (i32, i32), driver: i32) -> Result<Self> {
        if driver < OLDEST_DRIVER {
            let (have, need) = (cuda_version(driver), cuda_version(OLDEST_DRIVER));
            return Err(Error::Device(format!(
                "the NVIDIA driver supports CUDA {have}, but shpix needs {need} or later"
            )));
        }
        let capability = u32::try_from(major * 10 + minor).unwrap_or(0);
        let useful = USEFUL.iter().rfind(|&&(sm, needed)| sm <= capability && needed <= driver);
        let known = useful.and_then(|useful| KNOWN.iter().find(|known| known.0 == useful.0));
        let too_old = || {
            Error::Device(format!(
                "the GPU has compute capability {major}.{minor}, but shpix needs 5.0 or later"
            ))
        };
        known.map(|&(sm, ptx)| Self { sm, ptx }).ok_or_else(too_old)
    }

    pub(super) fn machine(self) -> Machine {
        Machine {
            triple: "nvptx64-nvidia-cuda".into(),
            cpu: format!("sm_{}", self.sm),
            features: format!("+ptx{}", self.ptx),
        }
    }

    pub(super) fn target(self) -> Target {
        Target {
            max_tuple: 4,
            by_rows: false,
            shuffles: self.sm >= 70,
            pairs: self.sm >= 90,
            looked_up: 0,
            features: Features::ALL,
        }
    }

    /// The bytes in the widest load or store.
    pub(super) fn widest_access(self) -> usize {
        if self.sm >= 100 { 32 } else { 16 }
    }

    pub(super) fn ptx_version(self) -> String {
        format!("{}.{}", self.ptx / 10, self.ptx % 10)
    }
}

pub(super) fn cuda_version(driver: i32) -> String {
    format!("{}.{}", driver / 1000, driver % 1000 / 10)
}

impl Default for Architecture {
    fn default() -> Self {
        Self::choose((7, 5), OLDEST_DRIVER).expect("it is in the table")
    }
}

impl FromStr for Architecture {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        KNOWN
            .iter()
            .find(|(sm, _)| name == format!("sm_{sm}"))
            .map(|&(sm, ptx)| Self { sm, ptx })
            .ok_or_else(|| {
                let names = KNOWN.map(|(sm, _)| format!("sm_{sm}")).join(", ");
                Error::Device(format!("unknown GPU architecture `{name}`; choose from {names}"))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_newer_than_llvm_gets_ptx_that_its_driver_can_compile() {
        assert_eq!(Architecture::choose((31, 4), 25_000), "sm_100".parse());
        assert_eq!(Architecture::choose((12, 0), 12_080), "sm_90".parse());
    }

    #[test]
    fn an_older_gpu_gets_no_newer_architecture() {
        assert_eq!(Architecture::choose((6, 1), 12_020), "sm_60".parse());
    }

    #[test]
    fn refusals_give_both_versions() {
        let message =
            |capability, driver| Architecture::choose(capability, driver).unwrap_err().to_string();
        assert_eq!(
            message((9, 0), 11_040),
            "the NVIDIA driver supports CUDA 11.4, but shpix needs 12.0 or later"
        );
        assert_eq!(
            message((3, 7), 12_000),
            "the GPU has compute capability 3.7, but shpix needs 5.0 or later"
        );
    }
}

//! The levels of vector instructions that code can be generated for.

use crate::machine::Machine;

/// A set of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Instructions {
    /// 128 bits, on every x86-64.
    Sse2,
    /// 128 bits, with rounding.
    Sse4,
    /// 256 bits, with FMA and `f16` conversion.
    Avx2,
    /// 512 bits.
    Avx512,
    /// 128 bits, on every AArch64.
    Neon,
}

impl Instructions {
    /// LLVM's names for the architecture, for its plainest processor, and for these features.
    pub(super) fn names(self) -> (&'static str, &'static str, Vec<&'static str>) {
        let levels = [
            "sse2",
            "ssse3,sse4.1,sse4.2",
            "avx,avx2,fma,f16c",
            "avx512f,avx512bw,avx512dq,avx512vl",
        ];
        match levels.get(..=self as usize) {
            Some(levels) => {
                ("x86_64", "x86-64", levels.iter().flat_map(|level| level.split(',')).collect())
            }
            None => ("aarch64", "generic", vec!["neon"]),
        }
    }

    /// A processor with no more than these, for Linux.
    pub(super) fn machine(self) -> Machine {
        let (architecture, cpu, features) = self.names();
        Machine {
            triple: format!("{architecture}-unknown-linux-gnu"),
            cpu: cpu.into(),
            features: format!("+{}", features.join(",+")),
        }
    }
}

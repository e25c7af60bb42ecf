//! What a pixel value holds while a program is built.

use bytemuck::{Pod, Zeroable};

use crate::scalar::{Constant, Scalar};

/// One component of a pixel value: a constant, or a reference into a recording.
///
/// It is plain bytes, so that tuples can be viewed as structs with the fields `x`, `y` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Handle {
    tag: u8,
    payload: [u8; 8],
}

/// Components of one type.
pub(crate) type Run<'a> = (Scalar, &'a [Handle]);

pub(crate) enum Meaning {
    Constant(u64),
    Recorded { serial: u32, index: usize },
    Stray,
}

impl Handle {
    /// The result of using a recorded value where nothing is being recorded.
    pub(crate) const STRAY: Self = Self { tag: 2, payload: [0; 8] };

    pub(crate) const fn from_bits(bits: u64) -> Self {
        Self { tag: 0, payload: bits.to_le_bytes() }
    }

    pub(crate) const fn constant(value: Constant) -> Self {
        Self::from_bits(value.bits())
    }

    pub(super) fn recorded(serial: u32, index: usize) -> Self {
        Self { tag: 1, payload: (u64::from(serial) << 32 | index as u64).to_le_bytes() }
    }

    pub(crate) fn meaning(self) -> Meaning {
        let payload = u64::from_le_bytes(self.payload);
        match self.tag {
            0 => Meaning::Constant(payload),
            1 => {
                Meaning::Recorded { serial: (payload >> 32) as u32, index: payload as u32 as usize }
            }
            _ => Meaning::Stray,
        }
    }

    pub(crate) fn as_constant(self, scalar: Scalar) -> Option<Constant> {
        match self.meaning() {
            Meaning::Constant(bits) => Some(Constant::from_bits(scalar, bits)),
            _ => None,
        }
    }
}

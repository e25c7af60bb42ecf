//! Images in memory, and how their samples become a program's values and back.

mod bfloat;
mod format;
mod memory;
mod mip_chain;
mod sample;
mod view;

pub use format::Format;
pub use memory::{Memory, Resident};
pub use mip_chain::MipChain;
pub(crate) use mip_chain::mip_level;
pub use sample::Sample;
pub use view::{Description, Image, ImageMut, Layout, View};

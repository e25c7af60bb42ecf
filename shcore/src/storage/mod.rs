//! Images in memory, and how their samples become a program's values and back.

mod format;
mod mip_chain;
mod view;

pub use format::Format;
pub use mip_chain::MipChain;
pub(crate) use mip_chain::mip_level;
pub use view::{Image, ImageMut, Layout, MAX_SIDE, Sample, View};

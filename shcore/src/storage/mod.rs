//! Images in memory, and how their samples become a program's values and back.

mod format;
mod view;

pub use format::Format;
pub use view::{Image, ImageMut, Layout, MAX_SIDE, Sample, View};

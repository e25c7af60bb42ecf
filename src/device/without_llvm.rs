//! Without the `llvm` feature, asking for a fast device is a compile error that names the feature.
//!
//! ```compile_fail,E0277
//! shpix::Device::auto();
//! ```
//!
//! The interpreter runs.
//!
//! ```
//! use shpix::prelude::*;
//!
//! pixel_program! {
//!     fn sum_of_neighbours(src: Texture<u8>) -> u8 {
//!         src.offset(-1, 0) + src.offset(1, 0)
//!     }
//! }
//!
//! let kernel = Device::interpreter().load(&sum_of_neighbours::program())?;
//! let sums = kernel.bind("src", Image::new(&[1u8, 2, 4], 3, 1, 1)).read::<u8>(3)?;
//! assert_eq!(sums, [3, 5, 6]);
//! # Ok::<(), shpix::Error>(())
//! ```

use crate::{Device, Result};

/// Nothing implements it, so nothing can call the functions below.
#[diagnostic::on_unimplemented(
    message = "this device needs the `llvm` feature of shpix",
    label = "shpix was built without a compiler",
    note = "add `features = [\"llvm\"]` to the dependency, or use the slow `Device::interpreter()`"
)]
pub trait NeedsLlvm {}

// A bound with no lifetime to vary would be refused here, and not at the call.
#[doc(hidden)]
impl Device {
    pub fn cpu() -> Self
    where
        for<'a> &'a Self: NeedsLlvm,
    {
        unreachable!()
    }

    pub fn cuda(_ordinal: usize) -> Result<Self>
    where
        for<'a> &'a Self: NeedsLlvm,
    {
        unreachable!()
    }

    pub fn auto() -> Self
    where
        for<'a> &'a Self: NeedsLlvm,
    {
        unreachable!()
    }
}

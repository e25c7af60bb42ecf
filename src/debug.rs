//! Printing from inside a pixel program.

use std::cell::RefCell;

use shcore::bind::Bindings;

use crate::Result;

/// Prints a line from a pixel program, for the pixel that [`Call::debug_at`](crate::Call::debug_at) chooses.
///
/// It takes `println!`'s syntax, with a width and a precision if wanted. Pass pixel values and
/// numbers as arguments, and name any other host value inside the string. It is never compiled
/// into a kernel, so it costs nothing.
///
/// ```
/// use shpix::prelude::*;
///
/// pixel_program! {
///     fn ramp() -> f32 {
///         debug!("{} has uv {:.2}", coord(), uv());
///         uv().x
///     }
/// }
///
/// let (mut out, mut lines) = (image::GrayImage::new(2, 2), Vec::new());
/// Device::cpu().load(&ramp::program())?.call().debug_into(1, 0, &mut lines).run(&mut out)?;
/// assert_eq!(lines, ["[1, 0] has uv [0.75, 0.25]"]);
/// # Ok::<(), shpix::Error>(())
/// ```
#[macro_export]
macro_rules! debug {
    ($format:literal $(, $value:expr)* $(,)?) => {{
        let line = $crate::DebugLine::default();
        line.record(::core::format_args!($format $(, line.show($value))*));
    }};
}

/// The pixel that a run debugs.
pub(crate) struct Watch<'a> {
    pub pixel: [usize; 2],
    /// `None` for standard error.
    pub lines: Option<&'a mut Vec<String>>,
}

impl Watch<'_> {
    pub fn report(self, bindings: &Bindings<'_>) -> Result<()> {
        let lines = self.lines.map(RefCell::new);
        shcore::interpret::debug(bindings, self.pixel, &|line| match &lines {
            Some(lines) => lines.borrow_mut().push(line),
            None => eprintln!("{line}"),
        })
    }
}

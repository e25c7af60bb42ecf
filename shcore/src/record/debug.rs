//! Records a `debug!` line. Rust's own formatting writes the text, and leaves holes for the values.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::sync::Arc;

use super::Handle;
use crate::graph::{Effect, Hole, Message, Type};
use crate::lang::{IntoPixel, handles, port_types};
use crate::scalar::Scalar;

/// A line that is being formatted.
#[derive(Default)]
pub struct DebugLine {
    message: RefCell<Message>,
    values: RefCell<Vec<(Scalar, [Handle; 1])>>,
}

impl DebugLine {
    /// Stands for `value` among the arguments of [`record`](Self::record).
    pub fn show<V: IntoPixel>(&self, value: V) -> Shown<'_> {
        Shown {
            line: self,
            parts: port_types::<V::Pixel>(""),
            components: handles(value.into_pixel()),
        }
    }

    /// Records the statement that prints `text`.
    pub fn record(&self, text: fmt::Arguments<'_>) {
        let mut writer = self;
        _ = writer.write_fmt(text);
        let values = self.values.take();
        let runs: Vec<_> = values.iter().map(|(scalar, one)| (*scalar, &one[..])).collect();
        super::with(|recorder| {
            recorder.effect(Effect::Print(Arc::new(self.message.take())), &runs)
        });
    }
}

impl Write for &DebugLine {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.message.borrow_mut().rest.write_str(text)
    }
}

/// A pixel value that formats as holes in its line.
pub struct Shown<'a> {
    line: &'a DebugLine,
    parts: Vec<(String, Type)>,
    components: Vec<Handle>,
}

impl Shown<'_> {
    fn part(
        &self,
        f: &mut fmt::Formatter<'_>,
        scalar: Scalar,
        components: &[Handle],
    ) -> fmt::Result {
        let [open, close] = if components.len() > 1 { ["[", "]"] } else { [""; 2] };
        for (index, &component) in components.iter().enumerate() {
            f.write_str(if index == 0 { open } else { ", " })?;
            let mut message = self.line.message.borrow_mut();
            let before = std::mem::take(&mut message.rest);
            message.holes.push(Hole {
                before,
                width: f.width().unwrap_or(0),
                precision: f.precision(),
            });
            self.line.values.borrow_mut().push((scalar, [component]));
        }
        f.write_str(close)
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = &self.components[..];
        let [open, close] = if self.parts.len() > 1 { ["(", ")"] } else { [""; 2] };
        for (index, (name, ty)) in self.parts.iter().enumerate() {
            f.write_str(if index == 0 { open } else { ", " })?;
            if let Some(field) = name.strip_prefix('.') {
                write!(f, "{field}: ")?;
            }
            self.part(f, ty.scalar, rest.split_off(..ty.len).unwrap_or_default())?;
        }
        f.write_str(close)
    }
}

impl fmt::Debug for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

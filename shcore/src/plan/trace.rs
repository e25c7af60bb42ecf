//! A record of the graph after each step of the compiler.

use std::fmt::{self, Write};
use std::time::Instant;

use crate::simplify::Report;

/// The graph after each step, with the rules that fired and the time taken. The default keeps nothing.
#[derive(Default)]
pub struct Trace {
    /// The text so far, and when the current step began.
    kept: Option<(String, Instant)>,
    pub(super) report: Report,
}

impl Trace {
    /// A trace that is kept, for `Display` to show.
    pub fn kept() -> Self {
        Self { kept: Some((String::new(), Instant::now())), report: Report::default() }
    }

    pub(super) fn step(&mut self, name: &str, result: &dyn fmt::Display) {
        let Report { fired, ran_out } = std::mem::take(&mut self.report);
        let Some((text, start)) = &mut self.kept else { return };
        _ = writeln!(
            text,
            "== {name} ({:.2?}){}",
            start.elapsed(),
            if ran_out { ", stopped at its limit" } else { "" }
        );
        fired.iter().for_each(|(rule, count)| _ = writeln!(text, "rule {rule} x{count}"));
        _ = writeln!(text, "{result}");
        *start = Instant::now();
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kept.as_ref().map_or("", |kept| &kept.0))
    }
}

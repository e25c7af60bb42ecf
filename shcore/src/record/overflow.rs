//! Stops a recording that has passed a limit.
//!
//! The host's loop or recursion may never end by itself, so its stack is unwound.

use std::panic::{self, AssertUnwindSafe};

use super::{Recorder, with};
use crate::error::Result;
use crate::limits::{self, Limit};

/// What the stack is unwound with.
struct Overflow;

/// Runs `build` until it ends or passes a limit.
pub(super) fn catch(build: impl FnOnce()) {
    match panic::catch_unwind(AssertUnwindSafe(build)) {
        Err(other) if !other.is::<Overflow>() => panic::resume_unwind(other),
        _ => {}
    }
}

/// Ends the current recording if `count` is past `limit`.
pub(crate) fn keep_within(limit: Limit, count: usize) {
    with(|recorder| recorder.heed(limit.check(count)));
}

impl Recorder {
    /// Notes a limit that was passed. The recording stops once the present work is done.
    pub(super) fn heed(&mut self, check: Result<()>) {
        if let Err(refusal) = check {
            self.fail(refusal.to_string());
            self.overflowed = true;
        }
    }

    /// Leaves the user's code if a limit was passed. The recorder must be in order, since
    /// destructors go on to use it.
    pub(super) fn stop_if_overflowed(&self) {
        match &self.error {
            Some(_) if !self.overflowed || std::thread::panicking() => {}
            Some(_) if cfg!(panic = "unwind") => panic::resume_unwind(Box::new(Overflow)),
            Some(error) => panic!("{error}"),
            None => {}
        }
    }

    pub fn enter_call(&mut self) {
        self.calls += 1;
        self.heed(limits::CALLS.check(self.calls));
    }

    pub fn leave_call(&mut self) {
        self.calls = self.calls.saturating_sub(1);
    }
}

//! What the command says on standard error, one line at a time.

use std::io::{self, Write};

pub fn note(text: &str) {
    line("note", text);
}

pub fn error(error: &anyhow::Error) {
    if let Some(error) = error.downcast_ref::<shpix::expr::Error>() {
        // Its pointer needs a line of its own.
        writeln!(io::stderr(), "error: {error}").ok();
        return;
    }
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        // Some errors already quote their cause.
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    line("error", &text);
}

fn line(kind: &str, text: &str) {
    // If standard error is closed, there is nobody to tell.
    writeln!(io::stderr(), "{kind}: {}", text.trim_end().replace(['\r', '\n'], " ")).ok();
}

//! `shpix list`: the filters and their settings.

use std::fmt::Write;

use anyhow::Result;
use shpix::filters::{SettingKind, catalogue};

use crate::chain::find_filter;

/// Describes the named filters, or all if none is named.
pub fn describe(names: &[String]) -> Result<String> {
    let entries = match names {
        [] => catalogue().iter().collect(),
        _ => names.iter().map(|name| find_filter(name)).collect::<Result<Vec<_>>>()?,
    };
    let mut text = String::new();
    for entry in entries {
        writeln!(text, "{:<26} {}", entry.name, entry.about)?;
        for setting in entry.settings {
            let usage = format!("{}={}", setting.name, setting.default.unwrap_or(".."));
            write!(text, "    {usage:<24} {}", setting.about)?;
            if let SettingKind::Choice(words) = setting.kind {
                write!(text, " ({})", words.join(", "))?;
            }
            text.push('\n');
        }
    }
    Ok(text)
}

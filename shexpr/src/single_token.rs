//! The tokens that SingleExpr adds, changes or lacks.

use shcore::{Constant, Scalar};

use crate::Options;
use crate::single::PropertyType;
use crate::token::{self, Attempt, Word, clip_number, count};

/// The width and height of each plane of each clip.
pub type Sizes<'a> = &'a [Vec<[usize; 2]>];

pub fn word<'t>(text: &'t str, options: &Options, sizes: Sizes<'_>) -> Result<Word<'t>, String> {
    let growing = text.strip_suffix("{}^").filter(|name| !name.is_empty()).map(Word::Resize);
    let word = (growing.or_else(|| property_write(text)).map(Ok))
        .or_else(|| plane_access(text, options, sizes))
        .unwrap_or_else(|| token::word(text, options))?;
    match word {
        Word::Relative { .. } | Word::Absolute { plane: None, .. } => {
            Err("SingleExpr reads a pixel with a plane, as in `x^0[]`".into())
        }
        Word::Scatter(None) => Err("SingleExpr writes a pixel with a plane, as in `@[]^0`".into()),
        Word::Coord(_) | Word::Exit => Err("SingleExpr has no current pixel".into()),
        word => Ok(word),
    }
}

fn property_write(text: &str) -> Option<Word<'_>> {
    let (name, suffix) = text.rsplit_once('$').filter(|(name, _)| !name.is_empty())?;
    let (integer, keeps_type) = match suffix {
        "d" => return Some(Word::DeleteProperty(name)),
        "" | "f" => (false, false),
        "i" => (true, false),
        "af" => (false, true),
        "ai" => (true, true),
        _ => return None,
    };
    Some(Word::SetProperty(name, PropertyType { integer, keeps_type }))
}

/// Reads, writes and sizes of a plane.
fn plane_access(text: &str, options: &Options, sizes: Sizes<'_>) -> Attempt<'static> {
    let (subject, plane) = text.split_once('^').unwrap_or((text, "0"));
    let on_plane = |clip: usize, plane, word: &dyn Fn(usize, [usize; 2]) -> Word<'static>| {
        let plane = count(plane)?;
        let size =
            sizes.get(clip).filter(|_| clip < options.clips.len()).and_then(|all| all.get(plane));
        let missing = || format!("there is no plane {plane} of a clip {clip}, counting from 0");
        Some(size.map(|&size| word(plane, size)).ok_or_else(missing))
    };
    if let Some(plane) = plane.strip_suffix("[]") {
        let (clip, wrap) = (clip_number(subject)?, token::boundary(options));
        return on_plane(clip, plane, &|plane, _| Word::Absolute {
            clip,
            plane: Some(plane),
            wrap,
        });
    }
    if let Some(plane) = text.strip_prefix("@[]^") {
        return on_plane(0, plane, &|plane, _| Word::Scatter(Some(plane)));
    }
    let (clip, side) = subject.split_once(':').unwrap_or(("x", subject));
    let axis = ["width", "height"].iter().position(|&name| name == side)?;
    let number = |_, size: [usize; 2]| Word::Number(Constant::int(Scalar::I32, size[axis] as i128));
    on_plane(clip_number(clip)?, plane, &number)
}

//! Splits the text into tokens, and says what each one is.

use std::ops::Range;

use shcore::graph::Axis;
use shcore::sampling::Wrap;
use shcore::{Constant, Scalar};

use crate::arithmetic::{self, Operator};
use crate::error::Problem;
use crate::ranking::Ranking;
use crate::single::PropertyType;
use crate::{Options, limits, literal};

pub struct Token<'t> {
    pub word: Word<'t>,
    span: Range<usize>,
}

impl Token<'_> {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { span: Some(self.span.clone()), message: message.into() }
    }
}

#[derive(Clone, Copy)]
pub enum Word<'t> {
    Number(Constant),
    Operator(Operator),
    /// `?`.
    Choose,
    Dup(usize),
    Swap(usize),
    Drop(usize),
    Rank(Ranking, usize),
    FrameNumber,
    Coord(Axis),
    Size(Axis),
    Relative {
        clip: usize,
        offset: [i32; 2],
        wrap: Wrap,
    },
    /// Without a plane, it reads the current one.
    Absolute {
        clip: usize,
        plane: Option<usize>,
        wrap: Wrap,
    },
    Property {
        clip: usize,
        name: &'t str,
        exists_only: bool,
    },
    Store(&'t str),
    Load(&'t str),
    Declare(&'t str, usize),
    StoreItem(&'t str),
    LoadItem(&'t str),
    Label(&'t str),
    Jump(&'t str),
    /// Writes a pixel of this plane, or else of the current one.
    Scatter(Option<usize>),
    Resize(&'t str),
    SetProperty(&'t str, PropertyType),
    DeleteProperty(&'t str),
    Exit,
}

impl Word<'_> {
    /// How many items it needs on the stack, and how many it leaves in their place.
    pub fn stack_effect(self) -> (usize, usize) {
        match self {
            Self::Number(_) | Self::FrameNumber | Self::Coord(_) | Self::Size(_) => (0, 1),
            Self::Relative { .. } | Self::Property { .. } | Self::Load(_) | Self::Exit => (0, 1),
            Self::Operator(operator) => (operator.arity, 1),
            Self::Choose => (3, 1),
            Self::Dup(below) => (below + 1, below + 2),
            Self::Swap(below) => (below + 1, below + 1),
            Self::Drop(count) => (count, 0),
            Self::Rank(Ranking::Sort | Ranking::ArgSort, count) => (count, count),
            Self::Rank(Ranking::ArgMin | Ranking::ArgMax, count) => (count, 1),
            Self::Absolute { .. } => (2, 1),
            Self::Store(_) | Self::Jump(_) | Self::Resize(_) | Self::SetProperty(..) => (1, 0),
            Self::Declare(..) | Self::Label(_) | Self::DeleteProperty(_) => (0, 0),
            Self::StoreItem(_) => (2, 0),
            Self::LoadItem(_) => (1, 1),
            Self::Scatter(_) => (3, 0),
        }
    }
}

pub fn scan<'t>(
    text: &'t str,
    word: impl Fn(&'t str) -> Result<Word<'t>, String>,
) -> Result<Vec<Token<'t>>, Problem> {
    let token = |(index, piece): (usize, &'t str)| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        let span = start..start + piece.len();
        let word = match index {
            limits::TOKENS => Err(format!("an expression has at most {} tokens", limits::TOKENS)),
            _ => word(piece),
        };
        match word {
            Ok(word) => Ok(Token { word, span }),
            Err(message) => Err(Problem { span: Some(span), message }),
        }
    };
    // A label or a jump has a name, so `#`s alone are free to start a comment.
    let is_code = |piece: &&str| piece.contains(|character| character != '#');
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let pieces = lines.flat_map(|line| line.split_whitespace().take_while(is_code));
    pieces.enumerate().map(token).collect()
}

/// `None` if the text is not of this form, and an error if it is but is wrong.
pub type Attempt<'t> = Option<Result<Word<'t>, String>>;

pub fn word<'t>(text: &'t str, options: &Options) -> Result<Word<'t>, String> {
    let number = || literal::parse(text, options.integer_arithmetic).map(Word::Number);
    (keyword(text).or_else(number).map(Ok))
        .or_else(|| named(text))
        .or_else(|| counted(text))
        .or_else(|| clip_access(text, options))
        .unwrap_or_else(|| Err("there is no such token".into()))
}

fn keyword(text: &str) -> Option<Word<'static>> {
    Some(match text {
        "?" => Word::Choose,
        "dup" => Word::Dup(0),
        "swap" => Word::Swap(1),
        "drop" => Word::Drop(1),
        "N" => Word::FrameNumber,
        "X" => Word::Coord(Axis::X),
        "Y" => Word::Coord(Axis::Y),
        "width" => Word::Size(Axis::X),
        "height" => Word::Size(Axis::Y),
        "pi" => Word::Number(Constant::float(Scalar::F32, std::f64::consts::PI)),
        "@[]" => Word::Scatter(None),
        "^exit^" => Word::Exit,
        _ => Word::Operator(arithmetic::operator(text)?),
    })
}

/// Variables, arrays, labels and jumps.
fn named(text: &str) -> Attempt<'_> {
    let before = |suffix| text.strip_suffix(suffix).filter(|name: &&str| !name.is_empty());
    let simple = (before("{}!").map(Word::StoreItem))
        .or(before("{}@").map(Word::LoadItem))
        .or(before("!").map(Word::Store))
        .or(before("@").map(Word::Load))
        .or(before("#").map(Word::Jump))
        .or(text.strip_prefix('#').filter(|name| !name.is_empty()).map(Word::Label));
    simple.map(Ok).or_else(|| {
        let (name, length) = text.split_once("{}^").filter(|(name, _)| !name.is_empty())?;
        let length = count(length).filter(|length| (1..=limits::ARRAY_LENGTH).contains(length));
        Some(length.map(|length| Word::Declare(name, length)).ok_or_else(|| {
            format!("an array needs a length from 1 to {} after `^`", limits::ARRAY_LENGTH)
        }))
    })
}

/// Decimal digits. A number too large for any stack or list of clips stays too large.
pub fn count(digits: &str) -> Option<usize> {
    let is_number = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(i32::MAX) as usize)
}

/// Stack operations that end in a number.
fn counted(text: &str) -> Attempt<'static> {
    let (name, digits) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (ranking, least) = match name {
        "dup" => return Some(Ok(Word::Dup(count(digits)?))),
        "swap" => return Some(Ok(Word::Swap(count(digits)?))),
        "drop" => return Some(Ok(Word::Drop(count(digits)?))),
        "sort" => (Ranking::Sort, 0),
        "argsort" => (Ranking::ArgSort, 0),
        "argmin" => (Ranking::ArgMin, 1),
        "argmax" => (Ranking::ArgMax, 1),
        _ => return None,
    };
    let items = count(digits).filter(|items| (least..=limits::RANKED_ITEMS).contains(items));
    Some(items.map(|items| Word::Rank(ranking, items)).ok_or_else(|| {
        format!("it needs a count from {least} to {}, as in `{name}3`", limits::RANKED_ITEMS)
    }))
}

pub fn clip_number(name: &str) -> Option<usize> {
    match name.strip_prefix("src") {
        Some(digits) => count(digits),
        None => "xyzabcdefghijklmnopqrstuvw".find(name).filter(|_| name.len() == 1),
    }
}

pub fn boundary(options: &Options) -> Wrap {
    if options.mirror { Wrap::Mirror } else { Wrap::Clamp }
}

/// A clip's name, and whatever follows it.
fn clip_access<'t>(text: &'t str, options: &Options) -> Attempt<'t> {
    let (name, rest) = text.split_at(text.find(['[', '.']).unwrap_or(text.len()));
    let clip = clip_number(name)?;
    Some(if clip >= options.clips.len() {
        Err(format!("there is no clip {clip}, counting from 0; {} given", options.clips.len()))
    } else if let Some(name) = rest.strip_prefix('.') {
        match name.strip_suffix('?').map_or((name, false), |name| (name, true)) {
            ("", _) => Err("the property's name is missing".into()),
            (name, exists_only) => Ok(Word::Property { clip, name, exists_only }),
        }
    } else if let Some(rest) = rest.strip_prefix('[') {
        pixel_read(clip, rest, boundary(options))
    } else {
        Ok(Word::Relative { clip, offset: [0, 0], wrap: Wrap::Clamp })
    })
}

/// What follows a clip's `[`.
fn pixel_read(clip: usize, text: &str, boundary: Wrap) -> Result<Word<'static>, String> {
    let (inside, suffix) = text.split_once(']').ok_or("`]` is missing; a token has no blanks")?;
    let wrap = match suffix {
        "" if inside.is_empty() => Wrap::Clamp,
        "" | ":b" => boundary,
        ":c" => Wrap::Clamp,
        ":m" => Wrap::Mirror,
        _ => return Err("only `:c`, `:m` or `:b` may follow `]`".into()),
    };
    if inside.is_empty() {
        return Ok(Word::Absolute { clip, plane: None, wrap });
    }
    let reach = limits::OFFSET;
    let distance = |text: &str| text.parse().ok().filter(|by| (-reach..=reach).contains(by));
    let offset = inside.split_once(',').and_then(|(x, y)| Some([distance(x)?, distance(y)?]));
    let offset =
        offset.ok_or_else(|| format!("it needs two whole offsets from -{reach} to {reach}"))?;
    Ok(Word::Relative { clip, offset, wrap })
}

//! The file formats, and what each can hold.

use std::fmt;
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use image::{ColorType, ImageFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Png,
    #[value(name = "jpg", aliases = ["jpeg", "jpe", "jfif"])]
    Jpeg,
    #[value(alias = "tif")]
    Tiff,
    Webp,
    Bmp,
    Exr,
    Y4m,
}

impl Format {
    /// The format that a file's extension asks for, if it has an extension.
    pub fn of_path(path: &Path) -> Result<Option<Self>> {
        let Some(extension) = path.extension() else { return Ok(None) };
        Self::from_str(&extension.to_string_lossy(), true).map(Some).map_err(|_| {
            let known: Vec<_> = Self::value_variants().iter().map(|one| one.extension()).collect();
            anyhow!("cannot write .{} files, only {}", extension.display(), known.join(", "))
        })
    }

    /// The picture format that a file's first bytes announce.
    pub fn of_content(bytes: &[u8]) -> Result<(Self, ImageFormat)> {
        let unknown = "it is not a PNG, JPEG, TIFF, WebP, BMP, EXR or Y4M file";
        let codec = image::guess_format(bytes).map_err(|_| anyhow!(unknown))?;
        let format = match codec {
            ImageFormat::Png => Self::Png,
            ImageFormat::Jpeg => Self::Jpeg,
            ImageFormat::Tiff => Self::Tiff,
            ImageFormat::WebP => Self::Webp,
            ImageFormat::Bmp => Self::Bmp,
            ImageFormat::OpenExr => Self::Exr,
            _ => return Err(anyhow!(unknown)),
        };
        Ok((format, codec))
    }

    pub fn extension(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// How much memory the decoder may take for itself, in multiples of the picture.
    pub fn working_copies(self) -> u64 {
        match self {
            Self::Png | Self::Bmp | Self::Y4m => 0,
            Self::Tiff | Self::Exr => 1,
            Self::Jpeg | Self::Webp => 2,
        }
    }

    /// The pixel type that loses least of `channels` samples of `bytes` bytes each.
    pub fn nearest_color(self, channels: usize, bytes: u8) -> ColorType {
        let bytes = match self {
            Self::Png => bytes.min(2),
            Self::Tiff => bytes,
            Self::Exr => 4,
            Self::Jpeg | Self::Webp | Self::Bmp | Self::Y4m => 1,
        };
        let channels = match (self, channels) {
            (Self::Jpeg, 2 | 4) => channels - 1,
            (Self::Tiff | Self::Bmp, 2) | (Self::Webp, 1 | 2) => channels + 2,
            _ => channels,
        };
        match (bytes, channels) {
            (1, 1) => ColorType::L8,
            (1, 2) => ColorType::La8,
            (1, 3) => ColorType::Rgb8,
            (1, _) => ColorType::Rgba8,
            (2, 1) => ColorType::L16,
            (2, 2) => ColorType::La16,
            (2, 3) => ColorType::Rgb16,
            (2, _) => ColorType::Rgba16,
            (_, 1 | 3) => ColorType::Rgb32F,
            _ => ColorType::Rgba32F,
        }
    }

    /// Whether a file of `color` pixels can carry the ICC `profile`.
    pub fn holds_profile(self, profile: &[u8], color: ColorType) -> bool {
        let space = if color.has_color() { b"RGB " } else { b"GRAY" };
        !matches!(self, Self::Bmp | Self::Exr) && profile.get(16..20) == Some(space)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

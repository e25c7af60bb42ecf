//! The files that settings name: a second picture, or a colour table.

use std::fs;
use std::sync::Arc;

use anyhow::{Result, ensure};
use image::DynamicImage;
use shpix::filters::{Channels, CubeLut, SettingKind};
use shpix::{AsImage, Image};

use crate::engine::Engine;
use crate::files;
use crate::picture::{Picture, sample_bytes};

#[derive(Clone)]
pub enum Attachment {
    Picture(Arc<DynamicImage>),
    Lut(Arc<CubeLut>),
}

impl Attachment {
    /// The file at `path`, if a setting of this kind names one.
    pub fn read(kind: SettingKind, path: &str, engine: &Engine) -> Result<Option<Self>> {
        Ok(match kind {
            SettingKind::Image => {
                Some(Self::Picture(Picture::decode(fs::read(path)?, engine)?.pixels.into()))
            }
            SettingKind::Lut => Some(Self::Lut(CubeLut::parse(&files::read_text(path)?)?.into())),
            _ => None,
        })
    }

    /// A picture with the channels that a filter wants of it, if it has the size.
    pub fn fitted(&self, channels: Channels, [width, height]: [usize; 2]) -> Result<Self> {
        let Self::Picture(picture) = self else { return Ok(self.clone()) };
        let actual = [picture.width() as usize, picture.height() as usize];
        ensure!(
            actual == [width, height],
            "it is {}x{}, but must be {width}x{height} like the picture that it joins",
            actual[0],
            actual[1]
        );
        if usize::from(picture.color().channel_count()) == channels.count() {
            return Ok(self.clone());
        }
        Ok(Self::Picture(Arc::new(match (channels, sample_bytes(picture.color())) {
            (Channels::Grey, _) => picture.to_luma16().into(),
            (Channels::GreyAlpha, _) => picture.to_luma_alpha16().into(),
            (Channels::Rgb, 1) => picture.to_rgb8().into(),
            (Channels::Rgb, _) => picture.to_rgb32f().into(),
            (Channels::Rgba, 1) => picture.to_rgba8().into(),
            (Channels::Rgba, _) => picture.to_rgba32f().into(),
        })))
    }
}

impl AsImage for Attachment {
    fn as_image(&self) -> Image<'_> {
        match self {
            Self::Picture(picture) => picture.as_image(),
            Self::Lut(lut) => lut.as_image(),
        }
    }
}

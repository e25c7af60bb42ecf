//! Decodes and encodes still pictures.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use image::codecs::bmp::BmpEncoder;
use image::codecs::openexr::OpenExrEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::codecs::tiff::{TiffDecoder, TiffEncoder};
use image::codecs::webp::WebPEncoder;
use image::metadata::Orientation;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits,
};

use crate::engine::Engine;
use crate::files::Sink;
use crate::formats::Format;
use crate::jpeg;

pub struct Picture {
    pub pixels: DynamicImage,
    pub format: Format,
    pub profile: Option<Vec<u8>>,
}

impl Picture {
    /// Decodes a file, and turns it upright.
    pub fn decode(bytes: Vec<u8>, engine: &Engine) -> Result<Self> {
        let (format, codec) = Format::of_content(&bytes)?;
        let damaged = || format!("cannot decode this {format}");
        let mut decoder = decoder(&bytes, codec).with_context(damaged)?;

        let [width, height] = <[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize);
        let most = format.most_pixels_in_a_byte().map(|most| most.saturating_mul(bytes.len()));
        ensure!(
            most.is_none_or(|most| width.saturating_mul(height) <= most),
            "its header claims {width}x{height} pixels, which {} bytes cannot hold",
            bytes.len()
        );
        engine.check_size("it", [width, height])?;
        ensure!(format != Format::Jpeg || !jpeg::is_cut(&bytes), "this JPEG is cut short");
        // The size is trusted now, so the default allowance only has to cover the rest.
        let mut limits = Limits::default();
        limits.max_alloc = limits.max_alloc.map(|rest| rest + 2 * decoder.total_bytes());
        let profile = decoder.icc_profile().ok().flatten();
        // Broken metadata is no reason to refuse the pixels.
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        decoder.set_limits(limits).with_context(damaged)?;

        let mut pixels = DynamicImage::from_decoder(decoder).with_context(damaged)?;
        pixels.apply_orientation(orientation);
        Ok(Self { pixels, format, profile })
    }

    pub fn size(&self) -> [usize; 2] {
        [self.pixels.width() as usize, self.pixels.height() as usize]
    }

    /// A blank picture in `format` for results with `channels`, as much like this one as can be.
    /// `note` hears of whatever is lost.
    pub fn blank_like(
        &self,
        format: Format,
        channels: usize,
        [width, height]: [usize; 2],
        note: &dyn Fn(&str),
    ) -> Result<Self> {
        let bytes = sample_bytes(self.pixels.color());
        let color = format.nearest_color(channels, bytes);
        if sample_bytes(color) < bytes {
            let (had, has) = (8 * bytes, 8 * sample_bytes(color));
            note(&format!("{format} holds {has} bits a sample, not {had}"));
        }
        if channels.is_multiple_of(2) && !color.has_alpha() {
            note(&format!("{format} has no alpha, so the picture is laid over white"));
        }
        let profile = self.profile.clone().filter(|profile| format.holds_profile(profile, color));
        if profile.is_none() && self.profile.is_some() {
            note(&format!("the ICC profile does not suit this {format}, and is left out"));
        }
        let pixels = DynamicImage::new(width.try_into()?, height.try_into()?, color);
        Ok(Self { pixels, format, profile })
    }

    pub fn encode(&self, sink: &mut Sink, quality: u8) -> Result<()> {
        match self.format {
            Format::Png => self.encode_with(PngEncoder::new_with_quality(
                sink.writer(),
                CompressionType::Fast,
                FilterType::Adaptive,
            )),
            Format::Jpeg => {
                jpeg::encode(&self.pixels, self.profile.as_deref(), quality, sink.writer())
            }
            Format::Tiff => sink.seeking(|writer| self.encode_with(TiffEncoder::new(writer))),
            Format::Webp => self.encode_with(WebPEncoder::new_lossless(sink.writer())),
            Format::Bmp => self.encode_with(BmpEncoder::new(sink.writer())),
            Format::Exr => sink.seeking(|writer| self.encode_with(OpenExrEncoder::new(writer))),
            Format::Y4m => bail!("a picture cannot be written as Y4M video"),
        }
    }

    fn encode_with(&self, mut encoder: impl ImageEncoder) -> Result<()> {
        if let Some(profile) = &self.profile {
            encoder.set_icc_profile(profile.clone())?;
        }
        Ok(self.pixels.write_with_encoder(encoder)?)
    }
}

fn decoder(file: &[u8], codec: ImageFormat) -> Result<Box<dyn ImageDecoder + '_>> {
    Ok(match codec {
        // Under `ImageReader`'s limits, a small TIFF has no room for its ICC profile.
        ImageFormat::Tiff => Box::new(TiffDecoder::new(Cursor::new(file))?),
        _ => Box::new(ImageReader::with_format(Cursor::new(file), codec).into_decoder()?),
    })
}

pub fn sample_bytes(color: ColorType) -> u8 {
    color.bytes_per_pixel() / color.channel_count()
}

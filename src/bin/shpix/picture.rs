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
use crate::{claims, jpeg};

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

        let size = <[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize);
        claims::check(format, &bytes, size, engine)?;
        ensure!(format != Format::Jpeg || !jpeg::is_cut(&bytes), "this JPEG is cut short");
        let stored_bytes = u64::from(decoder.original_color_type().bits_per_pixel().div_ceil(8));
        let working_bytes = format.working_copies() * stored_bytes;
        check_memory(size, u64::from(decoder.color_type().bytes_per_pixel()) + working_bytes)?;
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
        check_memory([width, height], color.bytes_per_pixel().into())?;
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
        ImageFormat::Tiff => {
            check_tiff_colors(file)?;
            Box::new(TiffDecoder::new(Cursor::new(file))?)
        }
        _ => Box::new(ImageReader::with_format(Cursor::new(file), codec).into_decoder()?),
    })
}

/// Names the kinds of TIFF that the decoder refuses in obscure words.
fn check_tiff_colors(file: &[u8]) -> Result<()> {
    use tiff::tags::{PhotometricInterpretation as Colors, Tag};
    let mut tiff = tiff::decoder::Decoder::new(Cursor::new(file))?;
    let colors = tiff.find_tag_unsigned(Tag::PhotometricInterpretation)?.and_then(Colors::from_u16);
    let kind = match (colors, tiff.find_tag_unsigned::<u16>(Tag::SamplesPerPixel)?) {
        (Some(Colors::RGBPalette), _) => "a palette",
        (Some(Colors::YCbCr), _) => "YCbCr samples",
        (Some(Colors::BlackIsZero | Colors::WhiteIsZero), Some(2)) => "grey with alpha",
        _ => return Ok(()),
    };
    bail!("it has {kind}; save it as RGB, RGBA or plain grey, or as a PNG")
}

/// The codecs abort when an allocation fails, so this tries one of the same size first.
fn check_memory([width, height]: [usize; 2], pixel_bytes: u64) -> Result<()> {
    let bytes = (width * height).saturating_mul(pixel_bytes as usize);
    ensure!(
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok(),
        "there is not enough memory for {width}x{height} pixels, which take {} MB",
        bytes / 1_000_000
    );
    Ok(())
}

pub fn sample_bytes(color: ColorType) -> u8 {
    color.bytes_per_pixel() / color.channel_count()
}

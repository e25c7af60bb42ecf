//! Holds the size in a picture's header against the length of its file.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use exr::compression::Compression;
use tiff::tags::{CompressionMethod, Tag};

use crate::engine::Engine;
use crate::formats::Format;
use crate::jpeg;

/// The most bits that a byte of Deflate can stand for.
const DEFLATE_BITS: usize = 1032 * 8;
/// Each block of 8x8 takes a bit, and may be subsampled by 2 each way.
const JPEG_PIXELS: usize = 8 * 64 * 4;
/// Each block of 8x8 takes a code for its mean, and one to end it.
const BASELINE_JPEG_PIXELS: usize = 4 * 64;
/// The modes of each block of 16x16 take more than a bit.
const VP8_PIXELS: usize = 8 * 256;

/// The most pixels that a byte can stand for, where the compression has a bound.
type Density = Option<usize>;

/// Refuses a `size` that `file` cannot hold, or that is over the limit.
pub fn check(format: Format, file: &[u8], size: [usize; 2], engine: &Engine) -> Result<()> {
    let check = |[width, height]: [usize; 2], density: Density| {
        let most = density.map(|pixels| pixels.saturating_mul(file.len()));
        ensure!(
            most.is_none_or(|most| width.saturating_mul(height) <= most),
            "its header claims {width}x{height} pixels, which {} bytes cannot hold",
            file.len()
        );
        engine.check_size("it", [width, height])
    };
    let density = match format {
        Format::Png => png(file),
        Format::Jpeg if jpeg::is_baseline(file) => Some(BASELINE_JPEG_PIXELS),
        Format::Jpeg => Some(JPEG_PIXELS),
        Format::Tiff => tiff(file).context("cannot decode this TIFF")?,
        Format::Bmp => bmp(file),
        Format::Webp => (file.get(12..16) == Some(b"VP8 ")).then_some(VP8_PIXELS),
        Format::Exr => {
            // The picture is a window, and what is stored has a size of its own.
            for layer in exr::meta::MetaData::read_from_buffered(file, false)?.headers {
                check([layer.layer_size.width(), layer.layer_size.height()], exr(&layer))?;
            }
            None
        }
        Format::Y4m => None,
    };
    check(size, density)
}

fn pixels_in(bits: usize, pixel_bits: usize) -> Density {
    Some(bits.div_ceil(pixel_bits.max(1)))
}

fn png(file: &[u8]) -> Density {
    let &[depth, color] = file.get(24..)?.first_chunk()?;
    let channels = match color {
        2 => 3,
        4 => 2,
        6 => 4,
        _ => 1,
    };
    pixels_in(DEFLATE_BITS, channels * usize::from(depth))
}

fn bmp(file: &[u8]) -> Density {
    let word = |at: usize| Some(u16::from_le_bytes(*file.get(at..)?.first_chunk()?));
    let is_oldest_header = word(14)? == 12;
    let (bits, compression) =
        if is_oldest_header { (word(24)?, 0) } else { (word(28)?, word(30)?) };
    // Run lengths may skip any number of pixels.
    pixels_in(8, bits.into()).filter(|_| !matches!(compression, 1 | 2))
}

fn tiff(file: &[u8]) -> Result<Density> {
    let mut tiff = tiff::decoder::Decoder::new(Cursor::new(file))?;
    let color = tiff.colortype()?;
    let method = tiff.find_tag_unsigned(Tag::Compression)?.unwrap_or(1);
    let bits = match CompressionMethod::from_u16_exhaustive(method) {
        CompressionMethod::None => 8,
        CompressionMethod::PackBits => 64 * 8,
        CompressionMethod::Deflate | CompressionMethod::OldDeflate => DEFLATE_BITS,
        // A code takes over a byte, and stands for at most 4,096.
        CompressionMethod::LZW => 4096 * 8,
        CompressionMethod::ModernJPEG => return Ok(Some(JPEG_PIXELS)),
        _ => return Ok(None),
    };
    Ok(pixels_in(bits, usize::from(color.bit_depth()) * usize::from(color.num_samples())))
}

fn exr(layer: &exr::meta::header::Header) -> Density {
    let bits = match layer.compression {
        Compression::Uncompressed => 8,
        Compression::RLE | Compression::B44 | Compression::B44A => 64 * 8,
        Compression::ZIP1 | Compression::ZIP16 | Compression::PIZ => DEFLATE_BITS,
        // It deflates three bytes of each four.
        Compression::PXR24 => DEFLATE_BITS * 4 / 3,
        _ => return None,
    };
    pixels_in(bits, 8 * layer.channels.bytes_per_pixel).filter(|_| !layer.deep)
}

//! Borrowed pixels and the description of how they lie in memory.

use super::{Format, Memory, Sample};
use crate::error::{Error, Result};
use crate::limits::MAX_SIDE;
use crate::scalar::{Constant, Scalar};

/// Borrowed pixels: an [`Image`] to read or an [`ImageMut`] to write.
///
/// The description is checked when a kernel runs, and nothing is copied.
#[derive(Clone, Copy)]
#[must_use]
pub struct View<B> {
    pub(crate) bytes: B,
    pub(crate) description: Description,
}

/// All that a [`View`] says of its bytes.
#[derive(Clone, Copy)]
pub struct Description {
    format: Format,
    size: [usize; 2],
    stride: Option<usize>,
    plane_stride: Option<usize>,
    pixel_stride: Option<usize>,
    /// Whether it is the whole of a [`MipChain`](super::MipChain).
    pub(crate) is_mip_chain: bool,
    refusal: Option<&'static str>,
    /// The one channel in view, unless all are.
    channel: Option<usize>,
    /// The origin and size of the part in view, or `Err` after a crop that did not fit.
    window: Result<[usize; 4], [usize; 4]>,
}

/// Pixels that a kernel reads.
pub type Image<'a> = View<Memory<'a, &'a [u8]>>;

/// Pixels that a kernel writes.
pub type ImageMut<'a> = View<Memory<'a, &'a mut [u8]>>;

impl<'a> Image<'a> {
    /// Rows of interleaved pixels, one right after another.
    pub fn new<T: Sample>(samples: &'a [T], width: usize, height: usize, channels: usize) -> Self {
        Self::describe(bytemuck::cast_slice(samples), T::FORMAT, [width, height], channels)
    }

    /// One row of as many pixels as fit, of which pixel `i` starts at sample `offset + i * stride`.
    pub fn stream<T: Sample>(
        samples: &'a [T],
        offset: usize,
        stride: usize,
        channels: usize,
    ) -> Self {
        let samples = samples.get(offset..).unwrap_or_default();
        Self::new(samples, stream_length(samples.len(), stride, channels), 1, channels)
            .pixel_stride(stride)
    }
}

fn stream_length(samples: usize, stride: usize, channels: usize) -> usize {
    samples.checked_sub(channels).map_or(0, |rest| rest / stride.max(1) + 1)
}

impl<'a> ImageMut<'a> {
    /// Rows of interleaved pixels, one right after another.
    pub fn new<T: Sample>(
        samples: &'a mut [T],
        width: usize,
        height: usize,
        channels: usize,
    ) -> Self {
        Self::describe(bytemuck::cast_slice_mut(samples), T::FORMAT, [width, height], channels)
    }

    /// One row of as many pixels as fit, of which pixel `i` starts at sample `offset + i * stride`.
    pub fn stream<T: Sample>(
        samples: &'a mut [T],
        offset: usize,
        stride: usize,
        channels: usize,
    ) -> Self {
        let samples = samples.get_mut(offset..).unwrap_or_default();
        let length = stream_length(samples.len(), stride, channels);
        Self::new(samples, length, 1, channels).pixel_stride(stride)
    }

    /// The same pixels, borrowed for a shorter time.
    pub fn reborrow(&mut self) -> ImageMut<'_> {
        self.description.of(Memory { host: &mut *self.bytes.host, resident: self.bytes.resident })
    }
}

impl<'a, B: AsRef<[u8]>> View<Memory<'a, B>> {
    pub(super) fn describe(bytes: B, samples: Format, size: [usize; 2], channels: usize) -> Self {
        Description::new(samples, size, channels).of(Memory::host(bytes))
    }

    /// Stands for pixels that cannot be viewed. A run that it is bound to fails with `problem`.
    pub fn refused(problem: &'static str) -> Self
    where
        B: Default,
    {
        let description = Description::new(u8::FORMAT, [0; 2], 1);
        Description { refusal: Some(problem), ..description }.of(Memory::default())
    }

    /// Checks the description against the memory.
    pub fn layout(&self) -> Result<Layout> {
        self.description.layout(self.bytes.bytes())
    }

    /// Its bytes, for what only the host can do.
    pub(super) fn on_host(&self) -> Result<&[u8]> {
        match self.bytes.resident {
            Some(_) => Err(Error::Image("the image is on a GPU; `download` it first".into())),
            None => Ok(self.bytes.as_ref()),
        }
    }
}

impl<B> View<B> {
    #[doc(hidden)]
    pub fn into_parts(self) -> (B, Description) {
        (self.bytes, self.description)
    }

    /// Rows start this many samples apart. What lies between them is never touched.
    pub fn stride(mut self, samples: usize) -> Self {
        self.description.stride = Some(samples);
        self
    }

    /// Pixels start this many samples apart. What lies between them is never touched.
    ///
    /// Where that leaves gaps, a run works on a packed copy.
    pub fn pixel_stride(mut self, samples: usize) -> Self {
        self.description.pixel_stride = Some(samples);
        self
    }

    /// Each channel is a whole plane, and each plane follows the rows of the one before.
    pub fn planar(mut self) -> Self {
        self.description.format.planar = true;
        self
    }

    /// Each channel is a whole plane, and planes start this many samples apart.
    pub fn plane_stride(mut self, samples: usize) -> Self {
        self.description.plane_stride = Some(samples);
        self.planar()
    }

    /// `u16` samples use only their low 9 to 16 bits.
    pub fn bits(mut self, bits: u32) -> Self {
        self.description.format.bits = bits;
        self
    }

    /// Integer samples are not scaled to and from the range 0 to 1.
    pub fn raw(mut self) -> Self {
        self.description.format.raw = true;
        self
    }

    /// Only this rectangle, as an image of its own.
    pub fn crop(mut self, x: usize, y: usize, width: usize, height: usize) -> Self {
        self.description.is_mip_chain = false;
        self.description.window =
            self.description.window.and_then(|[left, top, old_width, old_height]| {
                let fits = x <= old_width
                    && width <= old_width - x
                    && y <= old_height
                    && height <= old_height - y;
                if fits {
                    Ok([left + x, top + y, width, height])
                } else {
                    Err([x, y, width, height])
                }
            });
        self
    }

    /// Only this one of the channels that it was made with, as an image of its own.
    pub fn channel(mut self, index: usize) -> Self {
        self.description.channel = Some(index);
        self
    }
}

impl Description {
    /// Rows of interleaved pixels, one right after another.
    pub fn new(samples: Format, size: [usize; 2], channels: usize) -> Self {
        Self {
            format: Format { channels, planar: false, ..samples },
            size,
            stride: None,
            plane_stride: None,
            pixel_stride: None,
            is_mip_chain: false,
            refusal: None,
            channel: None,
            window: Ok([0, 0, size[0], size[1]]),
        }
    }

    /// The view of `bytes` that it describes.
    pub fn of<B>(self, bytes: B) -> View<B> {
        View { bytes, description: self }
    }

    /// Describes a new image for the pixels in view, and gives its size in bytes.
    ///
    /// `stride` gives the bytes from one row to the next, for rows of so many bytes.
    pub fn restrided(self, stride: impl Fn(usize) -> usize) -> Result<(Self, usize)> {
        let Layout { format, size, .. } = self.layout(usize::MAX)?;
        let (pixel, planes) = format.pixel_bytes_and_planes();
        let stride = stride(size[0] * pixel);
        let description = Self {
            format,
            stride: Some(stride / format.sample.bytes()),
            is_mip_chain: self.is_mip_chain,
            ..Self::new(format, size, format.channels)
        };
        Ok((description, stride.saturating_mul(size[1] * planes)))
    }

    /// Checks it against memory of `bytes`.
    fn layout(&self, bytes: usize) -> Result<Layout> {
        let whole = self.check(bytes).map_err(Error::Image)?;
        let Some(index) = self.channel else { return Ok(whole) };
        if index >= whole.format.channels {
            return Err(Error::Image(format!("the image has no channel {index}")));
        }
        Ok(Layout {
            format: Format { channels: 1, planar: false, ..whole.format },
            offset: if whole.size.contains(&0) { 0 } else { whole.sample(0, 0, index).start },
            plane_stride: 0,
            ..whole
        })
    }

    fn check(&self, bytes: usize) -> Result<Layout, String> {
        self.refusal.map_or(Ok(()), Err)?;
        let Format { sample, bfloat, bits, channels, planar, .. } = self.format;
        let [width, height] = self.size;
        if width.max(height) > MAX_SIDE {
            return Err(format!(
                "{width}x{height} is too large; a side can have {MAX_SIDE} pixels"
            ));
        }
        if channels == 0 || channels > u16::MAX.into() {
            return Err(format!("an image cannot have {channels} channels"));
        }
        if bits != sample.bits() && !(sample == Scalar::U16 && !bfloat && (9..16).contains(&bits)) {
            let name = self.format.sample_name();
            return Err(format!("{name} samples cannot have {bits} bits; u16 takes 9 to 16"));
        }
        let [x, y, crop_width, crop_height] = self.window.map_err(|[x, y, width, height]| {
            format!("the {width}x{height} crop at ({x}, {y}) leaves the image")
        })?;

        // Sizes in samples, as u128 so that no stride can overflow.
        let (pixel, planes) = if planar { (1, channels) } else { (channels, 1) };
        let step = self.pixel_stride.unwrap_or(pixel);
        if step < pixel {
            return Err(format!("pixels of {pixel} samples overlap at a stride of {step}"));
        }
        let spaced_row = width as u128 * step as u128;
        let row = spaced_row.saturating_sub((step - pixel) as u128);
        let stride = self.stride.map_or(spaced_row, |stride| stride as u128);
        if stride < row {
            return Err(format!("the stride of {stride} samples is less than a row of {row}"));
        }
        let plane = stride * (height as u128).saturating_sub(1) + row;
        let plane_stride =
            self.plane_stride.map_or(stride * height as u128, |stride| stride as u128);
        let empty = width == 0 || height == 0;
        if planes > 1 && plane_stride < plane && !empty {
            return Err(format!("planes of {plane} samples overlap at a stride of {plane_stride}"));
        }
        let needed = if empty {
            0
        } else {
            plane_stride.saturating_mul(planes as u128 - 1).saturating_add(plane)
        };
        let present = bytes / sample.bytes();
        if needed > present as u128 {
            return Err(format!(
                "the slice has {present} samples, but {width}x{height} pixels of {channels} at a stride of {stride} need {needed}"
            ));
        }

        // A stride that is never stepped over may be any number, so it is not passed on.
        let bytes = |samples: u128| samples as usize * sample.bytes();
        let row_stride = if empty { 0 } else { bytes(if height > 1 { stride } else { row }) };
        Ok(Layout {
            format: Format { planar: planes > 1, ..self.format },
            size: [crop_width, crop_height],
            offset: if crop_width == 0 || crop_height == 0 {
                0
            } else {
                y * row_stride + bytes(x as u128 * step as u128)
            },
            pixel_stride: bytes(if crop_width > 1 && !empty { step } else { pixel } as u128),
            row_stride,
            plane_stride: if planes > 1 && !empty { bytes(plane_stride) } else { 0 },
        })
    }
}

/// Where the samples of an image are, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// What the samples are.
    pub format: Format,
    /// The width and height.
    pub size: [usize; 2],
    /// The position of the first sample.
    pub offset: usize,
    /// The distance between pixels.
    pub pixel_stride: usize,
    /// The distance between rows.
    pub row_stride: usize,
    /// The distance between planes.
    pub plane_stride: usize,
}

impl Layout {
    /// The bytes of one sample.
    pub fn sample(&self, x: usize, y: usize, channel: usize) -> std::ops::Range<usize> {
        let Format { sample, planar, .. } = self.format;
        let channel = channel * if planar { self.plane_stride } else { sample.bytes() };
        let start = self.offset + y * self.row_stride + x * self.pixel_stride + channel;
        start..start + sample.bytes()
    }

    /// One sample of the image that lies in `bytes`.
    pub(crate) fn read(&self, bytes: &[u8], [x, y]: [usize; 2], channel: usize) -> Constant {
        let bytes = bytes[self.sample(x, y, channel)].iter().rev();
        Constant::from_bits(
            self.format.sample,
            bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        )
    }

    /// Sets one sample of the image that lies in `bytes`.
    pub(crate) fn write(
        &self,
        bytes: &mut [u8],
        [x, y]: [usize; 2],
        channel: usize,
        sample: Constant,
    ) {
        let bytes = &mut bytes[self.sample(x, y, channel)];
        bytes.copy_from_slice(&sample.bits().to_le_bytes()[..bytes.len()]);
    }

    /// Whether something lies between the pixels of a row.
    #[doc(hidden)]
    pub fn has_gaps(&self) -> bool {
        self.pixel_stride != self.format.pixel_bytes_and_planes().0
    }

    /// Interleaved pixels with nothing between them, and the bytes that they take.
    pub(crate) fn packed(format: Format, size: [usize; 2]) -> (Self, usize) {
        let pixel_stride = format.sample.bytes() * format.channels;
        let (format, row_stride) = (Format { planar: false, ..format }, pixel_stride * size[0]);
        (
            Self { format, size, offset: 0, pixel_stride, row_stride, plane_stride: 0 },
            row_stride * size[1],
        )
    }

    /// Copies the image that lies in `from` to one of the same size and samples.
    pub(crate) fn copy(&self, from: &[u8], target: &Self, to: &mut [u8]) {
        let ([width, height], Format { sample, channels, .. }) = (self.size, self.format);
        let together = if self.format.planar || target.format.planar { 1 } else { channels };
        let length = together * sample.bytes();
        // A pixel of a fixed size takes a move or two, where any other size takes a call.
        let copy_row = match length {
            1 => copy_spaced::<1>,
            2 => copy_spaced::<2>,
            3 => copy_spaced::<3>,
            4 => copy_spaced::<4>,
            6 => copy_spaced::<6>,
            8 => copy_spaced::<8>,
            12 => copy_spaced::<12>,
            16 => copy_spaced::<16>,
            _ => copy_spaced::<0>,
        };
        let steps = [self.pixel_stride, target.pixel_stride];
        for channel in (0..channels).step_by(together).filter(|_| width > 0) {
            for y in 0..height {
                let [source, dest] = [self, target].map(|layout| {
                    let start = layout.sample(0, y, channel).start;
                    start..start + (width - 1) * layout.pixel_stride + length
                });
                copy_row(&from[source], &mut to[dest], steps, length);
            }
        }
    }
}

/// Copies a row of pixels that are `steps` apart. `N` is their `length`, or else 0.
fn copy_spaced<const N: usize>(from: &[u8], to: &mut [u8], steps: [usize; 2], length: usize) {
    let length = if N == 0 { length } else { N };
    let (from, last) = from.split_at(from.len() - length);
    let (to, end) = to.split_at_mut(to.len() - length);
    for (pixel, place) in from.chunks_exact(steps[0]).zip(to.chunks_exact_mut(steps[1])) {
        place[..length].copy_from_slice(&pixel[..length]);
    }
    end.copy_from_slice(last);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaced_pixels_of_any_length_are_packed_and_spread() {
        let samples: Vec<u8> = (1..200).collect();
        for channels in 1..=17 {
            let image = Image::new(&samples, 3, 2, channels).pixel_stride(19).stride(60);
            let spaced = image.layout().unwrap();
            let (packed, length) = Layout::packed(spaced.format, spaced.size);
            let (mut copy, mut spread) = (vec![0; length], vec![0; samples.len()]);
            spaced.copy(&samples, &packed, &mut copy);
            let pixels = [0, 19, 38, 60, 79, 98].map(|start| &samples[start..][..channels]);
            assert_eq!(copy, pixels.concat());

            packed.copy(&copy, &spaced, &mut spread);
            let only_pixels = |&sample: &u8| if copy.contains(&sample) { sample } else { 0 };
            assert_eq!(spread, Vec::from_iter(samples.iter().map(only_pixels)));
        }
    }
}

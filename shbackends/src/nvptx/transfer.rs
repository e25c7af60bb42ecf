//! Copies pixels within and between the host and GPUs.

use std::ptr::with_exposed_provenance_mut;

use shcore::storage::{Image, ImageMut, Layout};
use shcore::{Error, Result};

use super::GpuMemory;
use super::driver::{COPY_LIMITS, Stream};
use crate::failure;
use crate::slots::Rows;

/// Rows of pixels that may have gaps between them.
#[derive(Clone, Copy)]
pub struct Plane {
    pub rows: Rows,
    /// The bytes of a pixel.
    pub pixel: usize,
    /// The distance between pixels.
    pub step: usize,
}

impl Plane {
    /// The `pixel` bytes from `channel` on, of each pixel of an image whose memory is at `start`.
    pub fn of(start: u64, layout: &Layout, channel: usize, pixel: usize) -> Self {
        let address = start + layout.sample(0, 0, channel).start as u64;
        let rows = Rows { address, stride: layout.row_stride, size: layout.size };
        Self { rows, pixel, step: layout.pixel_stride }
    }

    pub fn without_gaps(rows: Rows, pixel: usize) -> Self {
        Self { rows, pixel, step: pixel }
    }

    /// Pixels of the same size and number, one right after another from `address` on.
    pub fn packed_at(&self, address: u64) -> Self {
        Self::without_gaps(Rows { address, stride: self.row_bytes(), ..self.rows }, self.pixel)
    }

    pub fn row_bytes(&self) -> usize {
        self.rows.size[0] * self.pixel
    }

    pub fn has_gaps(&self) -> bool {
        self.step != self.pixel
    }

    /// Cuts it into rectangles of at most `size`, row by row.
    pub fn pieces(self, [across, down]: [usize; 2]) -> impl Iterator<Item = Self> {
        let Rows { address, stride, size: [width, height] } = self.rows;
        let piece = move |x: usize, y: usize| {
            let address = address + (y * stride + x * self.step) as u64;
            let size = [across.min(width - x), down.min(height - y)];
            Self { rows: Rows { address, stride, size }, ..self }
        };
        (0..height)
            .step_by(down)
            .flat_map(move |y| (0..width).step_by(across).map(move |x| piece(x, y)))
    }

    /// The pieces of `from` and `to` that one copy of rows without gaps can move.
    fn runs(from: Self, to: Self) -> impl Iterator<Item = (Self, Self)> {
        let [width, height] = from.rows.size;
        let gaps = from.has_gaps() || to.has_gaps();
        // The pixels of a row with gaps are rows themselves.
        let upright = move |row: Self| match gaps {
            true => Self::without_gaps(
                Rows { stride: row.step, size: [1, width], ..row.rows },
                row.pixel,
            ),
            false => row,
        };
        let cut = |plane: Self| plane.pieces([width, if gaps { 1 } else { height }]).map(upright);
        cut(from).zip(cut(to))
    }

    /// # Safety
    /// Both must be host memory of one size that is not empty, and nothing else may use `to`.
    pub unsafe fn copy_on_host(self, to: Self) {
        for (from, to) in Self::runs(self, to) {
            for y in 0..from.rows.size[1] {
                let [source, target] = [from.rows, to.rows].map(|rows| {
                    with_exposed_provenance_mut::<u8>(rows.address as usize + y * rows.stride)
                });
                // SAFETY: the caller vouches for the rows.
                unsafe { target.copy_from_nonoverlapping(source, from.row_bytes()) };
            }
        }
    }

    /// # Safety
    /// Both must be of one size that is not empty, and fit for [`Stream::copy`].
    pub unsafe fn copy_in(self, stream: &dyn Stream, to: Self) -> Result<()> {
        for (from, to) in Self::runs(self, to) {
            let ([width, height], row_bytes) = (from.rows.size, from.row_bytes());
            if [from.rows.stride, to.rows.stride] == [row_bytes; 2] {
                let [from, to] =
                    [from, to].map(|plane| Rows { size: [width * height, 1], ..plane.rows });
                // SAFETY: the caller vouches for the rows, which have nothing between them.
                unsafe { stream.copy(from, to, row_bytes * height)? };
                continue;
            }
            let (most_rows, longest_stride) = COPY_LIMITS;
            let far_apart = from.rows.stride.max(to.rows.stride) > longest_stride;
            let size = [width, if far_apart { 1 } else { most_rows }];
            for (from, to) in from.pieces(size).zip(to.pieces(size)) {
                // SAFETY: the caller vouches for the rows.
                unsafe { stream.copy(from.rows, to.rows, row_bytes)? };
            }
        }
        Ok(())
    }
}

/// Copies the samples of `from` to an image of the same size and samples, wherever each is.
///
/// A target on the host is complete on return, and one on a GPU is complete for its later work.
pub fn copy(from: Image<'_>, to: ImageMut<'_>) -> Result<()> {
    let (source, target) = (from.layout()?, to.layout()?);
    let describe = |Layout { size: [width, height], format, .. }: Layout| {
        format!("{width}x{height} pixels of {} {}", format.channels, format.sample_name())
    };
    let shape = |Layout { size, format, .. }| (size, format.channels, format.sample, format.bfloat);
    if shape(source) != shape(target) {
        let (source, target) = (describe(source), describe(target));
        return Err(Error::Image(format!("{source} cannot be copied to {target}")));
    }
    if source.size.contains(&0) {
        return Ok(());
    }
    let (from, mut to) = (from.into_parts().0, to.into_parts().0);
    let from_gpu = from.resident().map(GpuMemory::of).transpose()?;
    let to_gpu = to.resident().map(GpuMemory::of).transpose()?;
    let from =
        from_gpu.map_or(from.as_ref().as_ptr().expose_provenance() as u64, GpuMemory::address);
    let to = to_gpu.map_or(to.as_mut().as_mut_ptr().expose_provenance() as u64, GpuMemory::address);

    // Where either has gaps or planes, the channels go one by one.
    let planar = [source, target].iter().any(|each| each.format.planar || each.has_gaps());
    let (pixel, planes) =
        shcore::storage::Format { planar, ..source.format }.pixel_bytes_and_planes();
    (0..planes).try_for_each(|channel| {
        let from = Plane::of(from, &source, channel, pixel);
        let to = Plane::of(to, &target, channel, pixel);
        // SAFETY: the layouts lie within the memory that is borrowed, the target's mutably.
        unsafe { copy_plane((from, from_gpu), (to, to_gpu)) }
    })
}

/// # Safety
/// Each plane must lie in its GPU's memory, or else the host's, and nothing else may use `to`.
unsafe fn copy_plane(
    (from, source): (Plane, Option<&GpuMemory>),
    (to, target): (Plane, Option<&GpuMemory>),
) -> Result<()> {
    // SAFETY: the caller vouches for the planes, and each GPU's work is ordered in its memory's queue.
    unsafe {
        match (source.map(|memory| &memory.gpu), target.map(|memory| &memory.gpu)) {
            (None, None) => from.copy_on_host(to),
            (None, Some(gpu)) => gpu.runtime.lanes.take()?.upload(&gpu.queue, from, to)?,
            (Some(gpu), None) => gpu.runtime.lanes.take()?.download(&gpu.queue, from, to)?,
            (Some(source), Some(target)) if source.is(target) => {
                target.queue.follow(&source.queue)?;
                let started = from.copy_in(&*target.queue.stream, to);
                started.and(source.queue.follow(&target.queue))?;
            }
            (Some(_), Some(_)) => {
                let mut bytes = Vec::<u8>::new();
                bytes
                    .try_reserve_exact(from.row_bytes() * from.rows.size[1])
                    .map_err(|cause| failure("out of memory", cause))?;
                let between = from.packed_at(bytes.as_mut_ptr().expose_provenance() as u64);
                copy_plane((from, source), (between, None))?;
                copy_plane((between, None), (to, target))?;
            }
        }
    }
    Ok(())
}

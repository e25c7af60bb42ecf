//! Cuts a row into an interior, which the kernel reads in place, and edges, which it reads from copies.

use std::ops::Range;

use shcore::plan::{Buffer, Home};
use shcore::sampling::Wrap;
use shcore::term::Evaluator;
use shcore::{Constant, Scalar};

use super::outline::Outline;

/// The most vectors in one edge, which bounds the copies' memory.
const EDGE_VECTORS: usize = 16;

/// Whole vectors of every row, and what must be copied to run them.
#[derive(Default)]
pub struct Segment {
    pub columns: Range<usize>,
    /// Which row addresses move into the staging area, and where in it their column 0 would be.
    pub redirects: Vec<(usize, isize)>,
    /// Made before the kernel runs.
    pub copies_in: Vec<Copy>,
    /// Made after it has run.
    pub copies_out: Vec<Copy>,
}

/// Bytes that move between a row and the staging area.
pub struct Copy {
    /// The position among the kernel's row addresses.
    pub row: usize,
    pub in_row: usize,
    pub in_staging: usize,
    pub bytes: usize,
}

/// How the rows of one run are cut.
pub struct Cuts {
    pub segments: Vec<Segment>,
    pub staging_bytes: usize,
}

impl Cuts {
    pub fn new(outline: &Outline, buffers: &[Buffer], sizes: &[[usize; 2]], width: usize) -> Self {
        let lanes = outline.lanes;
        // Scratch rows have room for whole vectors.
        let roomy = outline.written.iter().all(|&buffer| buffers[buffer].home == Home::Scratch);
        let mut interior = 0..if roomy { width.div_ceil(lanes) } else { width / lanes };
        for (_, stream) in outline.staged_streams() {
            let (step, size) = (stream.origin(lanes as i64), sizes[stream.buffer][0] as i64);
            let vectors_below = |pixels: i64| (pixels + step - 1).div_euclid(step).max(0) as usize;
            interior.start = interior.start.max(vectors_below(-stream.extent.start));
            interior.end = interior.end.min(vectors_below(size - stream.extent.end + 1));
        }

        let mut cuts = Self { segments: Vec::new(), staging_bytes: 0 };
        let (mut start, vectors) = (0, width.div_ceil(lanes));
        while start < vectors {
            let end = if interior.contains(&start) {
                interior.end
            } else {
                (start + EDGE_VECTORS).min(if start < interior.start && !interior.is_empty() {
                    interior.start
                } else {
                    vectors
                })
            };
            cuts.add(outline, buffers, sizes, start * lanes..end * lanes, width);
            start = end;
        }
        cuts
    }

    fn add(
        &mut self,
        outline: &Outline,
        buffers: &[Buffer],
        sizes: &[[usize; 2]],
        columns: Range<usize>,
        width: usize,
    ) {
        let mut segment = Segment { columns: columns.clone(), ..Segment::default() };
        let mut used = 0;
        let mut reserve =
            |segment: &mut Segment, row: usize, pixels: &Range<i64>, pixel_bytes: usize| {
                let start = used;
                used += ((pixels.end - pixels.start) as usize * pixel_bytes).next_multiple_of(64);
                segment
                    .redirects
                    .push((row, start as isize - pixels.start as isize * pixel_bytes as isize));
                start
            };
        for (row, stream) in outline.staged_streams() {
            let (size, pixel_bytes) =
                (sizes[stream.buffer][0] as i64, buffers[stream.buffer].pixel_bytes());
            let last_vector = (columns.end - outline.lanes) as i64;
            let loaded = stream.origin(columns.start as i64) + stream.extent.start
                ..stream.origin(last_vector) + stream.extent.end;
            if loaded.start < 0 || loaded.end > size {
                let start = reserve(&mut segment, row, &loaded, pixel_bytes);
                // What only lanes beyond the row would use is left as it is.
                let last_used = ((columns.end.min(width) as i64 - 1) * stream.scale + stream.reach)
                    >> stream.shift;
                for (to, from, count) in
                    wrapped_runs(stream.wrap, loaded.start..loaded.end.min(last_used + 1), size)
                {
                    let bytes = |pixels: i64| pixels as usize * pixel_bytes;
                    segment.copies_in.push(Copy {
                        row,
                        in_row: bytes(from),
                        in_staging: start + bytes(to - loaded.start),
                        bytes: bytes(count),
                    });
                }
            }
        }
        let overhanging =
            |buffer: usize| columns.end > width && buffers[buffer].home != Home::Scratch;
        for (row, buffer, _) in outline.written_rows().filter(|row| overhanging(row.1)) {
            let pixel_bytes = buffers[buffer].pixel_bytes();
            let in_staging = reserve(
                &mut segment,
                row,
                &(columns.start as i64..columns.end as i64),
                pixel_bytes,
            );
            segment.copies_out.push(Copy {
                row,
                in_row: columns.start * pixel_bytes,
                in_staging,
                bytes: (width - columns.start) * pixel_bytes,
            });
        }
        self.staging_bytes = self.staging_bytes.max(used);
        self.segments.push(segment);
    }
}

/// Where the `wanted` pixels of a row of `size` come from, as `(wanted, source, count)`.
pub fn wrapped_runs(wrap: Wrap, wanted: Range<i64>, size: i64) -> Vec<(i64, i64, i64)> {
    let int = |value: i64| Evaluator::term(Constant::int(Scalar::I32, value.into()));
    let mut runs: Vec<(i64, i64, i64)> = Vec::new();
    let mut pixel = wanted.start;
    while pixel < wanted.end {
        let (source, count) = if (0..size).contains(&pixel) {
            (pixel, wanted.end.min(size) - pixel)
        } else {
            (Evaluator::value(wrap.apply(int(pixel), int(size))).as_int() as i64, 1)
        };
        match runs.last_mut() {
            Some((_, from, length)) if *from + *length == source => *length += count,
            _ => runs.push((pixel, source, count)),
        }
        pixel += count;
    }
    runs
}

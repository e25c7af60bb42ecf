//! Classifies each fetch by how its position moves along a row, which decides how it is loaded.

use std::collections::HashMap;

use slotmap::SecondaryMap;

use super::offsets::with_constant;
use super::{Level, Pass};
use crate::graph::Axis;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::Scalar;
use crate::ssa::{Function, Node, Value};

/// The largest step between neighbouring pixels' positions that is still loaded as a block.
const MAX_STRIDE: i64 = 4;
/// Keeps `MAX_STRIDE * x + offset` within an `i32` for every legal `x`.
const MAX_OFFSET: i64 = 1 << 24;
/// Fetches from one row share a stream if their offsets are about this close.
const STREAM_SPAN: i64 = 64;

/// How the pixels of one vector reach a fetch's samples.
#[derive(Clone, Debug)]
pub enum Access {
    /// From a block at a fixed place in a stream.
    Streamed(usize, Window),
    /// From one row, at this step between pixels, starting at a column that is known only when it runs.
    ///
    /// If the row does not change within a loop, a stream with an empty extent gives its address.
    Sliding(i64, Option<usize>),
    /// Each from a place of its own, or all from the same. There may be a stream as for `Sliding`.
    Scattered(Option<usize>),
}

/// The pixels of a [`Stream`] that one fetch loads.
#[derive(Clone, Debug)]
pub struct Window {
    /// The first, from the stream's origin.
    pub first: i64,
    /// How many.
    pub count: usize,
    /// Which of them each lane takes.
    pub picks: Vec<usize>,
}

/// One row of a buffer that is read from left to right, in step with the pixels.
///
/// For the vector that starts at column `x`, its origin is `(x * scale) >> shift`. Vectors start
/// at multiples of the lane count.
#[derive(Clone, Debug)]
pub struct Stream {
    /// The buffer.
    pub buffer: usize,
    /// The row, before wrapping. Its level is at most `Row`.
    pub row: Value,
    /// What lies outside the buffer.
    pub wrap: Wrap,
    /// The pixels that it moves for each column, before the shift.
    pub scale: i64,
    /// The logarithm of the columns that share a pixel.
    pub shift: u32,
    /// The pixels that a vector loads, from the origin.
    pub extent: std::ops::Range<i64>,
    /// Column `x` uses no pixel after `(x * scale + reach) >> shift`.
    pub reach: i64,
}

impl Stream {
    /// The origin for the vector that starts at column `x`.
    pub fn origin(&self, x: i64) -> i64 {
        (x * self.scale) >> self.shift
    }
}

/// The [`Access`] of each fetch of a pass, for one lane count.
#[derive(Clone, Debug)]
pub struct Accesses {
    /// The streams.
    pub streams: Vec<Stream>,
    /// Each fetch's access.
    pub fetches: SecondaryMap<Value, Access>,
}

/// `(x * scale + offset) >> shift`.
#[derive(Clone, Copy)]
struct Affine {
    scale: i64,
    offset: i64,
    shift: u32,
}

impl Accesses {
    /// Classifies the fetches of `pass` for vectors of `lanes` pixels, a power of two.
    pub fn new(pass: &Pass, lanes: usize) -> Self {
        let (function, levels) = (pass.function(), pass.levels());
        let mut this = Self { streams: Vec::new(), fetches: SecondaryMap::new() };
        let (mut forms, mut steps, mut streams) =
            (SecondaryMap::new(), SecondaryMap::new(), HashMap::new());
        let mut rows = HashMap::new();
        for (value, instruction) in function.iter() {
            if instruction.ty == Scalar::I32 {
                let step = if levels[value] < Level::Pixel {
                    Some(0)
                } else {
                    step(function, value, &steps)
                };
                steps
                    .extend(step.filter(|step| step.abs() <= MAX_STRIDE).map(|step| (value, step)));
                forms.extend(affine(function, value, &forms).map(|form| (value, form)));
            }
            let (Node::Fetch(channel, wrap), &[x, row]) = (instruction.node, &instruction.args[..])
            else {
                continue;
            };
            let mut row_stream = |this: &mut Self| {
                let (buffer, key) = (channel.buffer, (channel.buffer, row, wrap));
                (levels[row] <= Level::Row && levels[value] > Level::Row).then(|| {
                    *rows.entry(key).or_insert_with(|| {
                        this.streams.push(Stream {
                            buffer,
                            row,
                            wrap,
                            scale: 0,
                            shift: 0,
                            extent: 0..0,
                            reach: 0,
                        });
                        this.streams.len() - 1
                    })
                })
            };
            let access = match (forms.get(x), steps.get(x)) {
                (Some(&form @ Affine { scale, offset, shift }), _)
                    if levels[row] <= Level::Row && lanes >= 1 << shift =>
                {
                    let window = form.window(lanes);
                    let (buffer, extent) =
                        (channel.buffer, window.first..window.first + window.count as i64);
                    let nearby = (window.first + STREAM_SPAN / 2).div_euclid(STREAM_SPAN);
                    let index = *streams
                        .entry((buffer, row, wrap, scale, shift, nearby))
                        .or_insert_with(|| {
                            this.streams.push(Stream {
                                buffer,
                                row,
                                wrap,
                                scale,
                                shift,
                                extent: extent.clone(),
                                reach: offset,
                            });
                            this.streams.len() - 1
                        });
                    let stream = &mut this.streams[index];
                    stream.extent =
                        stream.extent.start.min(extent.start)..stream.extent.end.max(extent.end);
                    stream.reach = stream.reach.max(offset);
                    Access::Streamed(index, window)
                }
                (_, Some(&step)) if step != 0 && levels[row] < Level::Pixel => {
                    Access::Sliding(step, row_stream(&mut this))
                }
                _ => Access::Scattered(row_stream(&mut this)),
            };
            this.fetches.insert(value, access);
        }
        this
    }
}

impl Affine {
    fn window(self, lanes: usize) -> Window {
        // Starting on a multiple of the scale lets `2x` and `2x + 1` share a load.
        let first = (self.offset >> self.shift).div_euclid(self.scale) * self.scale;
        let picks: Vec<usize> = (0..lanes as i64)
            .map(|lane| (((lane * self.scale + self.offset) >> self.shift) - first) as usize)
            .collect();
        let count = if self.shift == 0 {
            lanes * self.scale as usize
        } else {
            (picks[lanes - 1] + 1).next_power_of_two()
        };
        Window { first, count, picks }
    }
}

fn affine(
    function: &Function,
    value: Value,
    forms: &SecondaryMap<Value, Affine>,
) -> Option<Affine> {
    if function[value].node == Node::Coord(Axis::X) {
        return Some(Affine { scale: 1, offset: 0, shift: 0 });
    }
    let (op, operand, constant) = with_constant(function, value)?;
    let form @ Affine { scale, offset, shift } = *forms.get(operand)?;
    let times = |factor: i64| {
        (shift == 0).then(|| Affine { scale: scale * factor, offset: offset * factor, shift })
    };
    let halved = |count: u32| (scale == 1).then_some(Affine { shift: shift + count, ..form });
    let result = match op {
        Op::Add => Affine { offset: offset + (constant << shift), ..form },
        Op::Sub => Affine { offset: offset - (constant << shift), ..form },
        Op::Mul => times(constant)?,
        Op::Shl => times(1 << (constant & 31))?,
        Op::Shr => halved(constant as u32 & 31)?,
        Op::Div if offset >= 0 && constant > 0 && constant.count_ones() == 1 => {
            halved(constant.ilog2())?
        }
        _ => return None,
    };
    ((1..=MAX_STRIDE).contains(&result.scale)
        && result.offset.abs() <= MAX_OFFSET
        && result.shift <= 3)
        .then_some(result)
}

/// By how much `value` grows from one column to the next, if that is fixed.
fn step(function: &Function, value: Value, steps: &SecondaryMap<Value, i64>) -> Option<i64> {
    let of = |operand: usize| steps.get(function[value].args[operand]).copied();
    match (function[value].node, with_constant(function, value)) {
        (Node::Coord(Axis::X), _) => Some(1),
        (Node::Op(Op::Add), _) => Some(of(0)? + of(1)?),
        (Node::Op(Op::Sub), _) => Some(of(0)? - of(1)?),
        (Node::Op(Op::Neg), _) => Some(-of(0)?),
        (_, Some((Op::Mul, operand, factor))) => Some(steps.get(operand)? * factor),
        (_, Some((Op::Shl, operand, count))) => Some(steps.get(operand)? << (count & 31)),
        _ => None,
    }
}

"""Halide as an expert would write it: narrow types, approximations and hand schedules.

The keyword arguments of each pipeline are the knobs it was tuned on, set to what won on AVX2.
VARIANTS lists the other settings that are entered too.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import halide as hl
import numpy as np

import fits
import halide_tools as ht
import workloads as wl
from halide_tools import LANES, Pipe, c, dot, f32, func, total, x, y
from peer import Entry, Job
from sorting import Network

xo, xi, yo, yi, yii = (hl.Var(name) for name in ("xo", "xi", "yo", "yi", "yii"))
Values = Sequence[hl.Expr]
STACK = hl.MemoryType.Stack
GUARD, SHIFT = hl.TailStrategy.GuardWithIf, hl.TailStrategy.ShiftInwards


def _strips(p: Pipe, out: hl.Func, lanes: int, tasks: int = 8, group: int = 1) -> None:
    """Vectorises x, and splits y into `tasks` strips (yo) per thread, of steps (yi) of `group`."""
    count = 1 if p.job.threads == 1 else tasks * p.job.threads
    if len(out.args()) == 3:
        out.reorder(c, x, y).unroll(c)
    out.split(x, x, xi, lanes).vectorize(xi).split(y, y, yii, group, GUARD).unroll(yii)
    out.split(y, yo, yi, math.ceil(p.height / group / count), SHIFT).parallel(yo)


def _padded(p: Pipe, row: Callable[[hl.Expr], Values], radius: int, lanes: int) -> hl.Func:
    """A Func of whole rows, `row(x)`, with the end pixels repeated `radius` times.

    Writing the margins afterwards keeps every clamp, and so every gather, out of the x loops.
    """

    def read(column: int) -> list[hl.Expr]:
        return _items(result, hl.Expr(column), y)

    inside, margin = hl.RDom([(0, p.width)]).x, hl.RDom([(1, radius)]).x
    values = row(inside)
    result = func([hl.undef(value.type()) for value in values])
    result[inside, y] = tuple(values)
    result[-margin, y] = tuple(read(0))
    result[p.width - 1 + margin, y] = tuple(read(p.width - 1))
    result.bound(x, -lanes, lanes * (math.ceil(p.width / lanes) + 2)).store_in(STACK)
    result.update(0).vectorize(inside, lanes, GUARD)
    result.update(1).unroll(margin)
    result.update(2).unroll(margin)
    return result


def _items(source: hl.Func, *at: hl.Expr) -> list[hl.Expr]:
    ref = source[list(at)]
    return [hl.Expr(ref)] if source.outputs() == 1 else [ref[i] for i in range(source.outputs())]


def _slide(stage: hl.Func, out: hl.Func, rows: int) -> hl.Func:
    """Keeps the last `rows` rows of a stage in a ring while the strip moves down."""
    return stage.store_at(out, yo).compute_at(out, yi).fold_storage(y, rows).store_in(STACK)


def _blocks(out: hl.Func, vectors: int) -> None:
    """After `_strips`: groups that many vectors into blocks (xo), for stages to be computed at."""
    out.split(x, xo, x, vectors, SHIFT)


def _tall(stage: hl.Func, lanes: int) -> hl.Func:
    """Computes all the rows of a stage one vector at a time, so that they share their loads."""
    return stage.store_in(STACK).align_storage(x, 16).vectorize(x, lanes).reorder(y, x).unroll(y)


def _sum_of_three(source: hl.Func, dx: int, dy: int) -> list[hl.Expr]:
    """Each element of a tuple, summed over (x, y) and one step of (dx, dy) to either side."""
    taps = (_items(source, x + i * dx, y + i * dy) for i in (-1, 0, 1))
    return [total(terms) for terms in zip(*taps, strict=True)]


def _horner(coefficients: Iterable[float], at: hl.Expr) -> hl.Expr:
    return functools.reduce(lambda high, low: high * at + low, map(f32, list(coefficients)[::-1]))


def _rational(fit: fits.Fit, at: hl.Expr) -> hl.Expr:
    return _horner(fit[0], at) / _horner(fit[1], at)


def _symmetric(taps: wl.Array, at: Callable[[int], hl.Expr]) -> hl.Expr:
    radius = len(taps) // 2
    return dot(taps[radius:], [at(0), *(at(-i) + at(i) for i in range(1, radius + 1))])


def _q15(a: hl.Expr, b: hl.Expr | int) -> hl.Expr:
    """a b / 32768, rounded: one instruction on 16-bit lanes."""
    return hl.rounding_mul_shift_right(a, hl.i16(b), 15)


def _high(a: hl.Expr, b: int) -> hl.Expr:
    """a b / 65536, truncated, on unsigned 16-bit lanes."""
    return hl.mul_shift_right(a, hl.u16(b), 16)


def _u8(value: hl.Expr) -> hl.Expr:
    """Truncates and saturates, in the form that maps to pack instructions."""
    return hl.u8_sat(hl.i16_sat(hl.i32(value)))


def grade(p: Pipe, curves: str = "fit", lanes: int = 16, block: int = 128) -> None:
    """Decoding, and the filmic curve with the encoding, are fitted functions or else tables."""
    rgb = p.input(0, ht.xyc)
    codes = func(rgb[x, y, c], x, y, c)
    if curves == "fit":
        linear = [_horner(fits.grade_decode(), hl.f32(codes[x, y, i])) for i in range(3)]
    else:
        decode = ht.constants(wl.srgb_decode(np.arange(256) / 255).astype(np.float32))
        linear = [decode[hl.i32(codes[x, y, i])] for i in range(3)]
    matrix = wl.GRADE_MATRIX * wl.GRADE_EXPOSURE
    if curves == "fit":
        light = func([hl.max(dot(row, linear), 0) for row in matrix])
        graded = [hl.i32(_rational(fits.grade_encode(), v)) for v in _items(light, x, y)]
    else:
        steps = 4096
        encode = 255 * wl.srgb_encode(wl.filmic((np.arange(2 * steps) + 0.5) / steps))
        table = ht.constants(np.rint(encode).astype(np.int32))
        light = func([hl.clamp(hl.i32(dot(r * steps, linear)), 0, 2 * steps - 1) for r in matrix])
        graded = [table[v] for v in _items(light, x, y)]
    wide = func(graded)
    out = func(hl.mux(c, [hl.u8_sat(hl.i16_sat(v)) for v in _items(wide, x, y)]), x, y, c)
    _strips(p, out, lanes)
    _blocks(out, block // lanes)
    codes.compute_at(out, xo).reorder(c, x, y).unroll(c).vectorize(x, lanes)
    light.compute_at(out, xo).vectorize(x, LANES)
    wide.compute_at(out, xo).vectorize(x, LANES)
    p.output(out, ht.xyc)


def over(p: Pipe, lanes: int = 16, block: int = 128) -> None:
    """Finds the top pixel's share in floats, then mixes in 16-bit words, two to a pixel."""
    upper, lower = (hl.f32(hl.i32(p.input(i, ht.packed)[x, y] >> 24)) for i in range(2))
    coverage = upper + lower * (1 - upper * f32(1 / 255))
    wide = upper * 32767 / hl.max(coverage, 0.5), coverage + 0.5
    shares = func([hl.i16_sat(hl.i32(value)) for value in wide])
    top, bottom = (p.input(i, ht.words)[x, y] for i in range(2))
    share, alpha = (hl.max(value, hl.i16(0)) for value in _items(shares, x // 2, y))

    def mix(a: hl.Expr, b: hl.Expr) -> hl.Expr:
        return hl.i16(b) + _q15(hl.i16(a) - hl.i16(b), share)

    even = mix(top & 255, bottom & 255)
    odd = hl.select(x & 1 == 1, alpha, mix(top >> 8, bottom >> 8))
    out = func(hl.select(alpha == 0, hl.u16(0), hl.u16(even | odd << 8)))
    _strips(p, out, 2 * lanes)
    _blocks(out, block // lanes)
    shares.compute_at(out, xo).vectorize(x, lanes)
    p.output(out, ht.words)


def yuv_to_rgb(p: Pipe, lanes: int = 64) -> None:
    """Works in 16-bit lanes with 5 fractional bits, and on each chroma sample only once."""
    luma = p.input(0)
    u, v = ((hl.i16(p.input(i)[x, y]) - 128) << 7 for i in (1, 2))

    def scaled(value: hl.Expr, factor: float) -> hl.Expr:
        return _q15(value, round(factor * 8192))

    terms = scaled(v, 1.596), scaled(u, -0.391) + scaled(v, -0.813), scaled(u, 2.018)
    chroma = func([term + 16 for term in terms])
    doubled = func(_items(chroma, x // 2, y))
    base = scaled(hl.i16(hl.saturating_sub(luma[x, y], hl.u8(16))) << 7, 1.164)
    channels = [hl.u8_sat((base + term) >> 5) for term in _items(doubled, x, y // 2)]
    out = func(hl.mux(c, channels), x, y, c)
    _strips(p, out, lanes, group=2)
    doubled.compute_at(out, yi).store_in(STACK).align_bounds(x, 2).vectorize(x, lanes, GUARD)
    p.output(out, ht.xyc)


def pq_tonemap(p: Pipe, curves: str = "fit", lanes: int = 16, block: int = 128) -> None:
    """Uses (c s) ^ k = c ^ k s ^ k, so that the three channels share the last power."""
    planes = p.input()
    signal = [planes[x, y, i] for i in range(3)]
    if curves == "fit":
        gamma = [_rational(fits.pq_gamma(), e) for e in signal]
        roots = [_horner(fits.pq_fourth_root(), e) for e in signal]
        linear = [(root * root) * (root * root) for root in roots]
    else:
        powers = [hl.exp(hl.fast_log(hl.max(e, f32(1e-6))) * f32(1 / wl.PQ_M2)) for e in signal]
        ratios = [(v - f32(wl.PQ_C1)) / (f32(wl.PQ_C2) - f32(wl.PQ_C3) * v) for v in powers]
        logs = [hl.fast_log(v) * f32(1 / wl.PQ_M1) + f32(math.log(wl.PQ_PEAK)) for v in ratios]
        gamma = [hl.fast_exp(v * f32(1 / 2.4)) for v in logs]
        linear = [hl.fast_exp(v) for v in logs]
    divisor = func(1 + dot(wl.BT2020_LUMA, linear))
    if curves == "fit":
        scale = func(_horner(fits.pq_scale(), hl.fast_inverse_sqrt(divisor[x, y])))
    else:
        scale = func(hl.fast_exp(hl.fast_log(divisor[x, y]) * f32(-1 / 2.4)))
    out = func(hl.mux(c, [hl.min(g * scale[x, y], 1) for g in gamma]), x, y, c)
    _strips(p, out, lanes)
    _blocks(out, block // lanes)
    divisor.compute_at(out, xo).vectorize(x, lanes)
    scale.compute_at(out, xo).vectorize(x, lanes)
    p.output(out)


def box3(p: Pipe, lanes: int = 64) -> None:
    """Stays in 16 bits: a rough quotient is corrected from the sum modulo 65536."""
    image = p.input()

    def column(at: hl.Expr) -> Values:
        samples = [image[at, p.cy(y + i)] for i in (-1, 0, 1)]
        return [total(samples), total(_high(s, 65536 // 9) for s in samples)]

    columns = _padded(p, column, 1, lanes)
    wrapped, rough = _sum_of_three(columns, 1, 0)
    out = func(rough + hl.u16(_q15(hl.i16(wrapped - rough * 9), round(32768 / 9))))
    _strips(p, out, lanes)
    columns.compute_at(out, yi)
    p.output(out)


def sobel(p: Pipe, lanes: int = 64) -> None:
    image = p.input()

    def column(at: hl.Expr) -> Values:
        above, here, below = (hl.i16(image[at, p.cy(y + i)]) for i in (-1, 0, 1))
        return [above + below + here * 2, below - above]

    columns = _padded(p, column, 1, lanes)
    left, middle, right = (_items(columns, x + i, y) for i in (-1, 0, 1))
    gx, gy = right[0] - left[0], left[1] + right[1] + middle[1] * 2
    square = hl.f32(hl.widening_mul(gx, gx) + hl.widening_mul(gy, gy))
    # Zero gives NaN, which converts to zero or to the lowest integer, and so ends as 0.
    out = func(_u8(square * hl.fast_inverse_sqrt(square) + 0.5))
    _strips(p, out, lanes)
    columns.compute_at(out, yi)
    p.output(out)


def median5(p: Pipe, lanes: int = 32, tasks: int = 4) -> None:
    """Sorts each run of five once, and merges the four rows that two output rows share once.

    Below, y counts pairs of rows: pair y holds the rows 2y - 1 and 2y.
    """
    image = p.input()
    rows = _padded(p, lambda at: [image[at, p.cy(2 * y + i)] for i in (-1, 0)], 2, lanes)
    sorting = Network(hl.min, hl.max)
    first, second = (sorting.sort([rows[x + i, y][k] for i in range(-2, 3)]) for k in range(2))
    pairs = func([*first, *second, *sorting.merge(first, second)])
    before, upper, lower, after = (_items(pairs, x, y + i) for i in (-1, 0, 1, 2))
    shared = sorting.merge(upper[10:], lower[10:])
    both = func([sorting.median_with_fifth(shared, run) for run in (before[5:10], after[:5])])
    out = func(hl.mux(y % 2, _items(both, x, y // 2)))
    _strips(p, out, lanes, tasks, group=2)
    out.reorder(xi, yii, x)
    both.compute_at(out, x).vectorize(x)
    _slide(pairs, out, 4).vectorize(x, lanes)
    _slide(rows, out, 4)
    p.output(out)


def gauss(p: Pipe, lanes: int = 16, rows: int = 4) -> None:
    """Both passes in 16 bits: 8-bit weights down the columns, 16-bit weights along the rows."""
    image = p.input()
    coarse = (52, 45, 31, 16, 7, 2, 1)
    fine = [round(w * 65536) for w in wl.GAUSS_TAPS[6:]]

    def folded(at: Callable[[int], hl.Expr]) -> Values:
        return [at(0), *(at(-i) + at(i) for i in range(1, 7))]

    def column(at: hl.Expr) -> Values:
        def blurred(row: hl.Expr) -> hl.Expr:
            samples = folded(lambda i: hl.u16(image[at, p.cy(row + i)]))
            return total(s * w for s, w in zip(samples, coarse, strict=True)) >> 1

        return [blurred(y * rows + i) for i in range(rows)]

    columns = _padded(p, column, 6, lanes)
    samples = folded(lambda i: hl.mux(y % rows, _items(columns, x + i, y // rows)))
    blurred = total(_high(s, w) for s, w in zip(samples, fine, strict=True))
    out = func(hl.u8_sat(hl.i16((blurred + 67) >> 7)))
    _strips(p, out, lanes, group=rows)
    columns.compute_at(out, yi)
    p.output(out)


def bilateral(p: Pipe, lanes: int = 32, tasks: int = 4) -> None:
    """Five instructions per tap: the exponential is an integer read as a float (within 3%)."""
    image = p.input()
    per_unit = 2**23 / math.log(2)
    gain = math.sqrt(per_unit / 2) / wl.BILATERAL_SIGMA_RANGE
    rows = _padded(p, lambda at: [hl.f32(image[at, p.cy(y)]) * f32(gain)], 3, 2 * LANES)
    offsets = np.array([offset for offset in wl.BILATERAL_WINDOW if any(offset)], np.int32)
    space = (offsets**2).sum(axis=1) / (2 * wl.BILATERAL_SIGMA_SPACE**2)
    bias = ht.constants(((127 - 0.045) * 2**23 - space * per_unit).astype(np.float32))
    sums = func([f32(1), f32(0)])
    for index, dy in enumerate(range(-3, 4)):
        (taps,) = np.nonzero(offsets[:, 1] == dy)
        tap = hl.RDom([(0, len(taps))]).x
        dx = int(offsets[taps[0], 0]) + (tap if dy else tap + tap // 3)  # Skips the centre.
        step = rows[x + dx, y + dy] - rows[x, y]
        weight = hl.reinterpret(hl.Float(32), hl.i32(bias[tap + int(taps[0])] - step * step))
        sums[x, y] = (sums[x, y][0] + weight, sums[x, y][1] + weight * step)
        sums.update(index).vectorize(x)
    out = func(_u8((rows[x, y] + sums[x, y][1] / sums[x, y][0]) * f32(1 / gain) + 0.5))
    _strips(p, out, lanes, tasks)
    sums.compute_at(out, x).vectorize(x)
    _slide(rows, out, 8)
    p.output(out)


def unsharp(p: Pipe, lanes: int = 16, tasks: int = 4) -> None:
    rgb = p.input(0, ht.xyc)
    luma = func(dot(wl.BT601_LUMA, (rgb[x, p.cy(y), i] for i in range(3))))
    columns = _padded(p, lambda at: [_symmetric(wl.UNSHARP_TAPS, lambda i: luma[at, y + i])], 3, 16)
    detail = luma[x, y] - _symmetric(wl.UNSHARP_TAPS, lambda i: columns[x + i, y])
    ratio = func(1 + detail / (luma[x, y] + f32(wl.UNSHARP_EPSILON)))
    out = func(rgb[x, y, c] * ratio[x, y], x, y, c)
    _strips(p, out, lanes, tasks)
    out.vectorize(c)
    _slide(luma, out, 8).vectorize(x, lanes)
    columns.compute_at(out, yi)
    ratio.compute_at(out, x).vectorize(x)
    p.output(out, ht.xyc)


def harris(p: Pipe, lanes: int = LANES, rows: int = 4) -> None:
    """Stores only the vertical sums of the products, several rows at a time."""
    image = p.input()

    def at(dx: int, dy: int) -> hl.Expr:
        return image[p.cx(p.cx(x) + dx), p.cy(hl.likely(p.cy(hl.likely(y)) + dy))]

    across = [at(1, i) - at(-1, i) for i in (-1, 0, 1)]
    smooth = [at(1, i) + at(-1, i) + 2 * at(0, i) for i in (-1, 1)]
    gradient = func([across[0] + across[2] + 2 * across[1], smooth[1] - smooth[0]])
    gx, gy = _items(gradient, x, y)
    columns = func(_sum_of_three(func([gx * gx, gx * gy, gy * gy]), 0, 1))
    xx, xy, yy = _sum_of_three(columns, 1, 0)
    out = func((xx * yy - xy * xy - f32(wl.HARRIS_K) * (xx + yy) * (xx + yy)) * f32(12**-4))
    out.vectorize(x, lanes).split(y, yi, yii, rows).split(yi, yo, yi, 8, GUARD).parallel(yo)
    _tall(columns, lanes).compute_at(out, yi)
    gradient.compute_at(columns, x).vectorize(x).unroll(y)
    p.output(out)


def guided(p: Pipe, lanes: int = LANES, rows: int = 8, tile: tuple[int, int] = (128, 64)) -> None:
    """Takes each sum of nine as three sums of three, in tiles that stay in cache."""
    image = p.input()

    def box_sums(source: hl.Func, consumer: hl.Func, group: hl.Var, row: hl.Var) -> Values:
        threes = func(_sum_of_three(source, 0, 1))
        columns = func(_sum_of_three(threes, 0, 3))
        wide = func(_sum_of_three(columns, 1, 0))
        threes.compute_at(columns, x).vectorize(x).unroll(y)
        _tall(columns, lanes).compute_at(consumer, group)
        wide.compute_at(consumer, row).store_in(STACK).align_storage(x, 16).vectorize(x, lanes)
        return _sum_of_three(wide, 3, 0)

    model, out = hl.Func(), hl.Func()
    sample = image[p.cx(x), p.cy(y)]
    plain, squares = box_sums(func([sample, sample * sample]), model, y, yi)
    epsilon = f32(wl.GUIDED_EPSILON * 81**2)
    rest = epsilon / (squares * 81 - plain * plain + epsilon)
    model[x, y] = (rest, rest * plain)  # 1 - a and 81 b.
    rests, offsets = box_sums(func(_items(model, p.cx(x), p.cy(y))), out, yi, yii)
    out[x, y] = image[x, y] + (offsets * f32(1 / 81) - rests * image[x, y]) * f32(1 / 81)
    out.tile(x, y, xo, yo, x, yi, *tile).vectorize(x, lanes).split(yi, yi, yii, rows)
    out.never_partition([xo]).parallel(yo)
    model.compute_at(out, xo).store_in(STACK).align_storage(x, 16).vectorize(x, lanes)
    model.split(y, y, yi, rows, hl.TailStrategy.RoundUp)
    p.output(out)


def rotate(p: Pipe, lanes: int = 16, unroll: int = 2) -> None:
    """Fetches two neighbouring pixels per load, and blends in 16-bit words, two to a pixel.

    Whole rows measured faster than tiles.
    """
    words = p.input(0, lambda image: ht.words(image).reshape(-1))
    sx, sy = ht.rotate_source(p)
    ix, iy = hl.min(hl.i32(sx), p.width - 2), hl.min(hl.i32(sy), p.height - 2)
    shares = [hl.i16_sat(hl.i32((s - i) * 32767)) for s, i in ((sx, ix), (sy, iy))]
    where = func([2 * (iy * p.width + ix), *shares])
    index = hl.unsafe_promise_clamped(where[x, y][0], 0, 2 * p.width * (p.height - 1) - 4)
    fetched = func([words[index + c], words[index + c + 2 * p.width]], c, x, y)
    split = func([fetched[c + dx, x, y][dy] for dy in (0, 1) for dx in (0, 2)], c, x, y)
    corners = _items(split, x % 2, x // 2, y)
    fx, fy = (hl.max(where[x // 2, y][i], 0) for i in (1, 2))

    def blend(nw: hl.Expr, ne: hl.Expr, sw: hl.Expr, se: hl.Expr) -> hl.Expr:
        upper, lower = nw + _q15(ne - nw, fx), sw + _q15(se - sw, fx)
        return hl.u16(_q15(upper + _q15(lower - upper, fy), 256))

    even = blend(*(hl.i16((word & 255) << 7) for word in corners))
    odd = blend(*(hl.i16((word >> 8) << 7) for word in corners))
    out = func(even | odd << 8)
    _strips(p, out, 2 * lanes)
    where.compute_at(out, yi).store_in(STACK).vectorize(x, lanes)
    fetched.compute_at(out, yi).store_in(STACK).bound(c, 0, 4).vectorize(c).unroll(x, unroll)
    split.compute_at(out, x).bound(c, 0, 2).vectorize(c).vectorize(x)
    p.output(out, ht.words)


def downscale(p: Pipe, lanes: int = 16) -> None:
    """Columns first, three output rows at a time, in 16 bits with 6 fractional bits.

    Along a row, one vector holds four taps of all three channels.
    """
    samples = p.input(0, ht.flat)
    first, weights = wl.lanczos_taps(3)
    starts = [int(start) for start in first]

    def column(at: hl.Expr, phase: int) -> hl.Expr:
        rows = (samples[at, p.cy(8 * y + starts[phase] + i)] for i in range(16))
        fixed = (round(w * 16384) for w in weights[phase])
        return total(_q15(hl.i16(row) << 7, w) for row, w in zip(rows, fixed, strict=True))

    inside, margin = hl.RDom([(0, 3 * p.width)]).x, hl.RDom([(0, 48)]).x
    tall = func(hl.undef(hl.Int(16)), x, c, y)
    tall[inside, c, y] = hl.mux(c, [column(inside, phase) for phase in range(3)])
    tall[margin - 48, c, y] = tall[margin % 3, c, y]
    tall[margin + 3 * p.width, c, y] = tall[margin % 3 + 3 * p.width - 3, c, y]

    table = np.zeros((3, 4, 16), np.int16)
    table[..., :12] = np.rint(weights * 32768).repeat(3, axis=1).reshape(3, 4, 12)
    spread = ht.constants(table)
    start = 24 * (x // 3) + 3 * hl.mux(x % 3, [hl.Expr(s) for s in starts])
    # Ruling out -32768 spares each multiplication its overflow check.
    taps = [hl.max(spread[c, i, x % 3], -32767) for i in range(4)]
    terms = (_q15(tall[start + 12 * i + c, y % 3, y // 3], taps[i]) for i in range(4))
    partial = func(total(terms), c, x, y)
    summed = func(total(partial[c + 3 * i, x, y] for i in range(4)), c, x, y)
    narrow = func(hl.u8_sat(_q15(summed[x % 4, x // 4, y], 512)))
    out = func(narrow[4 * x + c, y], x, y, c)
    out.reorder(c, x, y).unroll(c).vectorize(x, 16)
    out.split(y, yi, yii, 3, GUARD).split(yi, yo, yi, 4, GUARD).parallel(yo)
    tall.compute_at(out, yi).store_in(STACK).bound(c, 0, 3)
    tall.update(0).reorder(c, inside).unroll(c).vectorize(inside, lanes, GUARD)
    tall.update(1).unroll(margin)
    tall.update(2).unroll(margin)
    for stage in (partial, summed, narrow):
        stage.compute_at(out, yii).store_in(STACK)
    partial.bound(c, 0, 16).vectorize(c).align_bounds(x, 3).unroll(x, 3)
    summed.bound(c, 0, 4).vectorize(c).unroll(x, 4)
    narrow.vectorize(x, 32)
    p.output(out, ht.xyc)


def _until_done(
    start: Values,
    step: Callable[[Values], Values],
    running: Callable[[Values, int], hl.Expr],
    chunks: Sequence[int],
    lanes: int,
) -> tuple[hl.Func, list[hl.Func]]:
    """An early-exit loop over the lanes xi of the block xo, and the stages to place there.

    Halide has no such loop, so this is a chain of fixed ones, each skipped if no lane is running.
    """
    stages, values, alive, done = [], start, None, 0
    for chunk in chunks:
        state, repeat = func(values, xi, xo, y), hl.RDom([(0, chunk)])
        if alive is not None:
            repeat.where(alive[xo, y] != 0)
            stages.append(alive)
        stepped = step(_items(state, xi, xo, y))
        state[xi, xo, y] = tuple(hl.select(repeat.x >= 0, v, 0) for v in stepped)
        state.bound(xi, 0, lanes).vectorize(xi).update().vectorize(xi)
        stages.append(state)
        values, done = _items(state, xi, xo, y), done + chunk
        lane = hl.RDom([(0, lanes)]).x
        alive = func(hl.i32(0), xo, y)
        alive[xo, y] = hl.max(alive[xo, y], hl.i32(running(_items(state, lane, xo, y), done)))
        alive.update().atomic().vectorize(lane)
    return state, stages


def mandelbrot(
    p: Pipe, lanes: int = 32, chunks: Sequence[int] = (3, 4, 8, 16, 32, 64, 128)
) -> None:
    cr, ci = ht.mandelbrot_point(p, xo * lanes + xi, y)

    def step(state: Values) -> Values:
        zr, zi, count = state
        # Escaped points overflow to infinity or NaN; as unsigned bits, both exceed 4.0.
        inside = hl.reinterpret(hl.UInt(32), zr * zr + zi * zi) <= 0x40800000
        return [zr * zr + (cr - zi * zi), (zr + zr) * zi + ci, count + hl.i32(inside)]

    start = [f32(0), f32(0), hl.i32(0)]
    state, stages = _until_done(start, step, lambda s, done: s[2] == done, chunks, lanes)
    out = func(hl.u8(state[x % lanes, x // lanes, y][2]))
    out.split(x, x, xi, lanes, GUARD).vectorize(xi).parallel(y, 4)
    for stage in stages:
        stage.compute_at(out, x)
    p.output(out)


def raymarch(
    p: Pipe, lanes: int = 32, chunks: Sequence[int] = (8, 4, 4, 4, 4, 8, 8, 8, 16)
) -> None:
    rays = func(ht.camera_ray(p, xo * lanes + xi, y), xi, xo, y)
    ray = _items(rays, xi, xo, y)

    def step(state: Values) -> Values:
        return [ht.march_step(ray, state[0]), state[0]]

    def running(state: Values, done: int) -> hl.Expr:
        return (state[0] != state[1]) & (state[0] <= wl.RAY_FAR)

    state, stages = _until_done([f32(0), f32(0)], step, running, chunks, lanes)
    colour = func(ht.shade(ray, state[xi, xo, y][0]), xi, xo, y)
    out = func(hl.mux(c, _items(colour, x % lanes, x // lanes, y)), x, y, c)
    out.reorder(c, x, y).unroll(c).split(x, x, xi, lanes, GUARD).vectorize(xi).parallel(y, 4)
    for stage in (rays, colour):
        stage.compute_at(out, x).bound(xi, 0, lanes).vectorize(xi)
    for stage in stages:
        stage.compute_at(out, x)
    p.output(out, ht.xyc)


def equalize(p: Pipe, unroll: int = 8) -> None:
    """Counts and maps two pixels at a time, through tables of 65536 entries, if it can."""
    pairs = p.width % 2 == 0

    def view(array: wl.Array) -> wl.Array:
        return array.view(np.uint16) if pairs else array

    image = p.input(0, view)
    rows = math.ceil(p.height / p.job.threads)
    pixel = hl.RDom([(0, p.width // 2 if pairs else p.width), (0, rows)])
    pixel.where(y * rows + pixel.y < p.height)
    counts = func(hl.i32(0))
    counts[hl.i32(image[pixel.x, p.cy(y * rows + pixel.y)]), y] += 1
    share = func(hl.i32(0))
    if pairs:
        other = hl.RDom([(0, 256)]).x
        share[x, y] += counts[x + 256 * other, y]
        share[x, y] += counts[other + 256 * x, y]
        share.update(0).reorder(x, other).vectorize(x, LANES)
        share.update(1).atomic().vectorize(other, 4 * LANES)
    else:
        share[x, y] += counts[x, y]
        share.update().vectorize(x, LANES)
    histogram = func(total(share[x, i] for i in range(p.job.threads)), x)
    table, small = ht.equalize_table(p, histogram)
    both = func(hl.u16(table[x % 256]) | hl.u16(table[x // 256]) << 8, x)
    out = func((both if pairs else table)[hl.i32(image[x, y])])
    out.unroll(x, unroll).parallel(y, 32)
    whole = share.in_()
    whole.compute_root().vectorize(x, LANES).parallel(y)
    share.compute_at(whole, y)
    counts.compute_at(whole, y).store_in(STACK).vectorize(x, LANES).update().unroll(pixel.x, unroll)
    for stage in (table, *small):
        stage.compute_root()
    if pairs:
        both.compute_root().split(x, xo, x, 256).vectorize(x, 2 * LANES)
    p.output(out, view)


PIPELINES: dict[str, Callable[..., None]] = {name: globals()[name] for name in wl.WORKLOADS}
VARIANTS: dict[str, list[dict[str, object]]] = {
    "grade": [{"curves": "table"}],
    "pq_tonemap": [{"curves": "fast_exp"}],
}


def entries(job: Job) -> Iterator[Entry]:
    if job.name not in PIPELINES:
        return
    for options in [{}, *VARIANTS.get(job.name, [])]:
        pipe = Pipe(job)
        PIPELINES[job.name](pipe, **options)
        variant = " ".join(f"{key}={value}" for key, value in options.items())
        yield pipe.compile(variant or "tuned")

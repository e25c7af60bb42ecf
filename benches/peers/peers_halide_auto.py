"""Halide with no schedule: each workload written plainly and handed to the autoschedulers.

These pipelines follow the definitions, with no tables or approximations. Shapes and strides
are declared exactly as they are for the hand-scheduled peer.
"""

import contextlib
import functools
import inspect
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import halide as hl
import numpy as np

import further
import halide_tools as ht
import workloads as wl
from halide_tools import Pipe, c, dot, f32, func, total, x, y
from peer import Entry, Job
from sorting import Network


def _u8(value: hl.Expr) -> hl.Expr:
    return hl.u8(hl.clamp(hl.round(value), 0, 255))


def _edge(p: Pipe, image: hl.Func | hl.ImageParam) -> hl.Func:
    return func(image[p.cx(x), p.cy(hl.likely(y))])


def _box_sums(p: Pipe, images: hl.Func, radius: int) -> list[hl.Expr]:
    """The box sums of each image of a tuple, clamped to the edge."""
    offsets, parts = range(-radius, radius + 1), range(images.outputs())
    edged = func([images[p.cx(x), p.cy(hl.likely(y))][k] for k in parts])
    columns = func([total(edged[x, y + i][k] for i in offsets) for k in parts])
    return [total(columns[x + i, y][k] for i in offsets) for k in parts]


def _separable(image: hl.Func, taps: wl.Array) -> hl.Func:
    offsets = range(-(len(taps) // 2), len(taps) // 2 + 1)
    columns = func(dot(taps, (image[x, y + i] for i in offsets)))
    return func(dot(taps, (columns[x + i, y] for i in offsets)))


def _box_sum(image: hl.Func, radius: int) -> hl.Func:
    offsets = range(-radius, radius + 1)
    columns = func(total(image[x, y + i] for i in offsets))
    return func(total(columns[x + i, y] for i in offsets))


def _gradients(image: hl.Func) -> tuple[hl.Func, hl.Func]:
    def across(dy: int) -> hl.Expr:
        return image[x + 1, y + dy] - image[x - 1, y + dy]

    def down(dx: int) -> hl.Expr:
        return image[x + dx, y + 1] - image[x + dx, y - 1]

    return func(across(-1) + 2 * across(0) + across(1)), func(down(-1) + 2 * down(0) + down(1))


def _unpack(pixel: hl.Expr) -> list[hl.Expr]:
    return [hl.f32(hl.i32((pixel >> shift) & 255)) for shift in (0, 8, 16, 24)]


def _pack(channels: Sequence[hl.Expr]) -> hl.Expr:
    return total(hl.u32(hl.i32(hl.round(v))) << (8 * i) for i, v in enumerate(channels))


def _output_rgb(p: Pipe, value: hl.Expr, channel_first: bool) -> None:
    if channel_first:
        p.output(func(value, c, x, y))
    else:
        p.output(func(value, x, y, c), ht.xyc)


def grade(p: Pipe, channel_first: bool = False) -> None:
    v = p.input(0, ht.xyc)[x, y, c] / f32(255)
    curve = hl.pow((v + f32(0.055)) / f32(1.055), f32(2.4))
    linear = func(hl.select(v <= f32(0.04045), v / f32(12.92), curve), x, y, c)
    matrix = wl.GRADE_MATRIX * wl.GRADE_EXPOSURE
    v = hl.max(hl.mux(c, [dot(row, (linear[x, y, i] for i in range(3))) for row in matrix]), 0)
    v = hl.min(v * (f32(2.51) * v + f32(0.03)) / (v * (f32(2.43) * v + f32(0.59)) + f32(0.14)), 1)
    curve = f32(1.055) * hl.pow(v, f32(1 / 2.4)) - f32(0.055)
    encoded = func(_u8(255 * hl.select(v <= f32(0.0031308), v * f32(12.92), curve)), x, y, c)
    _output_rgb(p, encoded[x, y, c], channel_first)


def over(p: Pipe) -> None:
    top, bottom = (_unpack(p.input(i, ht.packed)[x, y]) for i in range(2))
    upper = top[3] / 255
    lower = bottom[3] / 255 * (1 - upper)
    alpha = upper + lower
    scale = hl.select(alpha > 0, 1 / alpha, 0)
    colour = [(top[i] * upper + bottom[i] * lower) * scale for i in range(3)]
    p.output(func(_pack([*colour, 255 * alpha])), ht.packed)


def yuv_to_rgb(p: Pipe, channel_first: bool = False) -> None:
    luma = f32(1.164) * hl.max(hl.f32(p.input(0)[x, y]) - 16, 0)
    u, v = (hl.f32(p.input(i)[x // 2, y // 2]) - 128 for i in (1, 2))
    rgb = [luma + f32(1.596) * v, luma - f32(0.391) * u - f32(0.813) * v, luma + f32(2.018) * u]
    _output_rgb(p, _u8(hl.mux(c, rgb)), channel_first)


def pq_tonemap(p: Pipe) -> None:
    power = hl.pow(p.input()[x, y, c], f32(1 / wl.PQ_M2))
    ratio = hl.max(power - f32(wl.PQ_C1), 0) / (f32(wl.PQ_C2) - f32(wl.PQ_C3) * power)
    linear = func(f32(wl.PQ_PEAK) * hl.pow(ratio, f32(1 / wl.PQ_M1)), x, y, c)
    scale = func(1 / (1 + dot(wl.BT2020_LUMA, (linear[x, y, i] for i in range(3)))))
    p.output(func(hl.pow(hl.min(linear[x, y, c] * scale[x, y], 1), f32(1 / 2.4)), x, y, c))


def box3(p: Pipe) -> None:
    wide = func(hl.u32(_edge(p, p.input())[x, y]))
    p.output(func(hl.u16((_box_sum(wide, 1)[x, y] + 4) // 9)))


def sobel(p: Pipe) -> None:
    gx, gy = (hl.f32(g[x, y]) for g in _gradients(func(hl.i16(_edge(p, p.input())[x, y]))))
    p.output(func(_u8(hl.sqrt(gx * gx + gy * gy))))


def median5(p: Pipe) -> None:
    image = _edge(p, p.input())
    sorting = Network(hl.min, hl.max)
    columns = func(sorting.sort([image[x, y + i] for i in range(-2, 3)]))
    runs = [[columns[x + i, y][k] for k in range(5)] for i in range(-2, 3)]
    p.output(func(sorting.median_of_runs(runs)))


def gauss(p: Pipe) -> None:
    image = func(hl.f32(_edge(p, p.input())[x, y]))
    p.output(func(_u8(_separable(image, wl.GAUSS_TAPS)[x, y])))


def bilateral(p: Pipe) -> None:
    image = func(hl.f32(_edge(p, p.input())[x, y]))
    weights, products = [], []
    for dx, dy in wl.BILATERAL_WINDOW:
        step = image[x + dx, y + dy] - image[x, y]
        space = f32((dx * dx + dy * dy) / (2 * wl.BILATERAL_SIGMA_SPACE**2))
        weights.append(hl.exp(step * step * f32(-0.5 / wl.BILATERAL_SIGMA_RANGE**2) - space))
        products.append(weights[-1] * image[x + dx, y + dy])
    p.output(func(_u8(total(products) / total(weights))))


def unsharp(p: Pipe) -> None:
    rgb = p.input(0, ht.xyc)
    luma = func(dot(wl.BT601_LUMA, (rgb[x, y, i] for i in range(3))))
    detail = luma[x, y] - _separable(_edge(p, luma), wl.UNSHARP_TAPS)[x, y]
    ratio = func(1 + detail / (luma[x, y] + f32(wl.UNSHARP_EPSILON)))
    p.output(func(rgb[x, y, c] * ratio[x, y], x, y, c), ht.xyc)


def harris(p: Pipe) -> None:
    gx, gy = (g[x, y] * f32(1 / 12) for g in _gradients(_edge(p, p.input())))
    xx, xy, yy = _box_sums(p, func([gx * gx, gx * gy, gy * gy]), 1)
    p.output(func(xx * yy - xy * xy - f32(wl.HARRIS_K) * (xx + yy) * (xx + yy)))


def guided(p: Pipe) -> None:
    image = p.input()[x, y]
    mean, squares = (v * f32(1 / 81) for v in _box_sums(p, func([image, image * image]), 4))
    variance = squares - mean * mean
    a = variance / (variance + f32(wl.GUIDED_EPSILON))
    sum_a, sum_b = _box_sums(p, func([a, mean * (1 - a)]), 4)
    p.output(func((sum_a * image + sum_b) * f32(1 / 81)))


def _bilinear(
    p: Pipe, read: Callable[[hl.Expr, hl.Expr], list[hl.Expr]], sx: hl.Expr, sy: hl.Expr
) -> list[hl.Expr]:
    """The channels that `read` gives, at a position within the image."""
    ix, iy = hl.clamp(hl.i32(sx), 0, p.width - 2), hl.clamp(hl.i32(sy), 0, p.height - 2)
    fx, fy = sx - ix, sy - iy
    corners = [read(ix + dx, iy + dy) for dy in range(2) for dx in range(2)]
    return [
        hl.lerp(hl.lerp(nw, ne, fx), hl.lerp(sw, se, fx), fy)
        for nw, ne, sw, se in zip(*corners, strict=True)
    ]


def rotate(p: Pipe) -> None:
    image = p.input(0, ht.packed)
    channels = _bilinear(p, lambda ix, iy: _unpack(image[ix, iy]), *ht.rotate_source(p))
    p.output(func(_pack(channels)), ht.packed)


def downscale(p: Pipe) -> None:
    rgb = hl.BoundaryConditions.repeat_edge(p.input(0, ht.xyc))
    table = ht.constants(wl.lanczos_taps(max(p.job.out.shape[:2]))[1].T.astype(np.float32))

    def first(output: hl.Var) -> hl.Expr:
        return (16 * output + 5) // 6 - 7

    taps = (table[y, i] * rgb[x, first(y) + i, c] for i in range(16))
    rows = func(total(taps), x, y, c)
    taps = (table[x, i] * rows[first(x) + i, y, c] for i in range(16))
    p.output(func(_u8(total(taps)), x, y, c), ht.xyc)


def mandelbrot(p: Pipe) -> None:
    """Halide has no data-dependent loop, so every pixel takes all 255 steps."""
    cr, ci = ht.mandelbrot_point(p, x, y)
    state = func([f32(0), f32(0), hl.i32(0)])
    zr, zi, count = (state[x, y][i] for i in range(3))
    inside = zr * zr + zi * zi <= 4
    state[x, y] = (
        hl.select(inside, zr * zr - zi * zi + cr, zr),
        hl.select(inside, 2 * zr * zi + ci, zi),
        hl.select(inside, hl.RDom([(0, 255)]).x + 1, count),
    )
    p.output(func(hl.u8(state[x, y][2])))


def raymarch(p: Pipe) -> None:
    """Halide has no data-dependent loop, so every ray takes all 64 steps."""
    rays = func(ht.camera_ray(p, x, y))
    ray = [rays[x, y][i] for i in range(3)]
    t = func(f32(0))
    step = hl.RDom([(0, wl.RAY_STEPS)]).x
    t[x, y] = hl.select(step >= 0, ht.march_step(ray, t[x, y]), 0)
    colour = func(ht.shade(ray, t[x, y]))
    p.output(func(hl.mux(c, [colour[x, y][i] for i in range(3)]), x, y, c), ht.xyc)


def equalize(p: Pipe) -> None:
    image = p.input()
    pixel = hl.RDom([(0, p.width), (0, p.height)])
    histogram = func(hl.i32(0), x)
    histogram[hl.i32(image[pixel.x, pixel.y])] += 1
    table, _ = ht.equalize_table(p, histogram)
    p.output(func(table[hl.i32(image[x, y])]))


def demosaic(p: Pipe, channel_first: bool = False) -> None:
    image = func(hl.i32(_edge(p, p.input())[x, y]))
    own, green, in_row, in_column, opposite = further.demosaic_estimates(
        lambda dx, dy: image[x + dx, y + dy]
    )
    sites = [[own, in_row, in_column, opposite], [green, own, own, green]]
    rgb = [hl.mux(y % 2 * 2 + x % 2, channel) for channel in (*sites, sites[0][::-1])]
    _output_rgb(p, hl.u16_sat((hl.mux(c, rgb) + 8) >> 4), channel_first)


def canny(p: Pipe) -> None:
    gx, gy = _gradients(func(hl.i16(_edge(p, p.input())[x, y])))
    m = _edge(p, func(hl.i16(hl.abs(gx[x, y]) + hl.abs(gy[x, y]))))
    ax, ay = (hl.i32(hl.abs(g[x, y])) for g in (gx, gy))

    def peak(dx: int, dy: int) -> hl.Expr:
        return (m[x, y] > m[x - dx, y - dy]) & (m[x, y] >= m[x + dx, y + dy])

    diagonal = hl.select((gx[x, y] < 0) == (gy[x, y] < 0), peak(1, 1), peak(-1, 1))
    kept = hl.select(
        12 * ay < 5 * ax, peak(1, 0), hl.select(12 * ax < 5 * ay, peak(0, 1), diagonal)
    )
    p.output(func(hl.u8_sat(hl.select(kept, m[x, y], 0))))


def chroma_key(p: Pipe, channel_first: bool = False) -> None:
    front, back = (p.input(i, ht.xyc) for i in range(2))
    r, g, b = (hl.f32(front[x, y, i]) for i in range(3))
    luma = dot(wl.BT601_LUMA, (r, g, b))
    u, v = (b - luma) * f32(0.564) + 10, (r - luma) * f32(0.713) + 15
    t = hl.clamp((hl.sqrt(u * u + v * v) - 12) / 20, 0, 1)
    alpha = func(t * t * (3 - 2 * t))
    colour = hl.mux(c, [r, hl.min(g, (r + b) / 2), b])
    _output_rgb(p, _u8(hl.lerp(hl.f32(back[x, y, c]), colour, alpha[x, y])), channel_first)


def deband(p: Pipe) -> None:
    image = p.input()
    mixed = (hl.u32(x) + hl.u32(y) * 65537) * further.DEBAND_MIXER
    mixed = (mixed ^ (mixed >> 15)) * further.DEBAND_MIXER
    dx, dy = (hl.unsafe_promise_clamped(hl.i32((mixed >> by) & 15), 0, 15) for by in (28, 24))
    offsets = (dx, dy), (-dy, dx), (-dx, -dy), (dy, -dx)
    mean = (total(hl.i32(image[p.cx(x + i), p.cy(y + j)]) for i, j in offsets) + 2) >> 2
    p.output(func(hl.select(hl.abs(mean - image[x, y]) < 1024, hl.u16(mean), image[x, y])))


def lens(p: Pipe, channel_first: bool = False) -> None:
    image = p.input(0, ht.xyc)
    cx, cy = (p.width - 1) / 2, (p.height - 1) / 2
    dx, dy = x - f32(cx), y - f32(cy)
    r2 = (dx * dx + dy * dy) * f32(1 / (cx * cx + cy * cy))
    scale = 1 + r2 * (f32(-0.18) + f32(0.05) * r2)
    source = f32(cx) + dx * scale, f32(cy) + dy * scale
    (value,) = _bilinear(p, lambda ix, iy: [hl.f32(image[ix, iy, c])], *source)
    _output_rgb(p, _u8(value), channel_first)


def lut3d(p: Pipe, channel_first: bool = False) -> None:
    image, table, side = p.input(0, ht.xyc), p.input(1, ht.xyc), further.LUT_SIDE
    place = [image[x, y, i] * f32((side - 1) / 65535) for i in range(3)]
    r, g, b = (hl.clamp(hl.i32(v), 0, side - 2) for v in place)
    values = [hl.f32(table[r + i % 2, (b + i // 4) * side + g + i // 2 % 2, c]) for i in range(8)]
    for v, whole in zip(place, (r, g, b), strict=True):
        values = [hl.lerp(*pair, v - whole) for pair in zip(values[::2], values[1::2], strict=True)]
    _output_rgb(p, hl.u16(hl.round(values[0])), channel_first)


def kuwahara(p: Pipe) -> None:
    value = hl.i32(p.input()[x, y])
    sums, squares = _box_sums(p, func([value, value * value]), 1)
    spread, mean = (_edge(p, func(v)) for v in (9 * squares - sums * sums, (sums + 4) // 9))
    least, result = spread[x - 1, y - 1], hl.i32(mean[x - 1, y - 1])
    for dx, dy in further.KUWAHARA_CORNERS[1:]:
        result = hl.select(spread[x + dx, y + dy] < least, mean[x + dx, y + dy], result)
        least = hl.min(spread[x + dx, y + dy], least)
    p.output(func(hl.u8(result)))


def top_hat(p: Pipe) -> None:
    def fold(image: hl.Func, pick: Callable[..., hl.Expr]) -> hl.Func:
        edged = _edge(p, image)
        columns = func(pick(*(edged[x, y + i] for i in range(-5, 6))))
        return func(pick(*(columns[x + i, y] for i in range(-5, 6))))

    image = p.input()
    p.output(func(image[x, y] - fold(fold(image, hl.min), hl.max)[x, y]))


def upscale(p: Pipe) -> None:
    image = func(hl.f32(_edge(p, p.input())[x, y]))

    def enlarge(at: hl.Var, read: Callable[[hl.Expr], hl.Expr]) -> hl.Expr:
        taps = zip(further.UPSCALE_TAPS, further.UPSCALE_TAPS[::-1], strict=True)
        weights = [hl.select(at % 2 == 0, f32(even), f32(odd)) for even, odd in taps]
        return total(weight * read((at + 1) // 2 - 2 + i) for i, weight in enumerate(weights))

    wide = func(enlarge(x, lambda column: image[column, y]))
    p.output(func(_u8(enlarge(y, lambda row: wide[x, row]))))


def stereo(p: Pipe) -> None:
    left, right = p.input(0), _edge(p, p.input(1))
    difference = func(hl.u16(hl.absd(left[x, y], right[x - c, y])), x, y, c)
    columns = func(total(difference[p.cx(x), p.cy(y + i), c] for i in range(-2, 3)), x, y, c)
    cost_of = func(total(columns[x + i, y, c] for i in range(-2, 3)), x, y, c)
    costs = [cost_of[x, y, d] for d in range(further.DISPARITIES)]
    least, result = costs[0], hl.u8(0)
    for d, cost in enumerate(costs[1:], 1):
        least, result = hl.min(cost, least), hl.select(cost < least, hl.u8(d), result)
    p.output(func(result))


PIPELINES: dict[str, Callable[..., None]] = {
    name: globals()[name] for name in wl.WORKLOADS | further.FURTHER
}
SCHEDULERS = ("Adams2019", "Mullapudi2016")


@functools.cache
def _load_plugin(scheduler: str) -> None:
    pattern = f"*/*autoschedule_{scheduler.lower()}.*"
    hl.load_plugin(str(next(Path(hl.install_dir()).glob(pattern))))


def _build(job: Job, scheduler: str, pipeline: Callable[[Pipe], None], note: str = "") -> Entry:
    _load_plugin(scheduler)
    pipe = Pipe(job)
    pipeline(pipe)
    params = hl.AutoschedulerParams(scheduler, {"parallelism": str(job.threads)})
    with contextlib.redirect_stdout(io.StringIO()):  # Warnings about the generated schedule.
        return pipe.compile(scheduler + note, params)


def entries(job: Job) -> Iterator[Entry]:
    for scheduler in SCHEDULERS:
        yield _build(job, scheduler, PIPELINES[job.name])
    if "channel_first" in inspect.signature(PIPELINES[job.name]).parameters:
        pipeline = functools.partial(PIPELINES[job.name], channel_first=True)
        yield _build(job, "Mullapudi2016", pipeline, " (c, x, y)")

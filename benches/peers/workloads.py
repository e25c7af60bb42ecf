"""The workloads: definitions, inputs, NumPy references and tolerances.

Each reference function's docstring is the definition. These rules hold throughout:

- Arrays are C-ordered: (height, width) or, interleaved, (height, width, channels).
- Borders are clamp-to-edge at every stage: an intermediate image has the size of its input,
  and reading outside it gives its nearest pixel.
- Integer outputs round half to even and saturate.
- An implementation may approximate freely within the tolerance, and may specialise on the
  image size and on the constants here, but never on the pixel values.

The curves and the scene also take the arrays of another library, whose namespace is then `xp`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from photo import photo

Array = NDArray[Any]
Inputs = Callable[[int, int], list[Array]]


@dataclass(frozen=True)
class Verdict:
    """How an output compares with its reference."""

    ok: bool
    detail: str


@dataclass(frozen=True)
class Tolerance:
    """All but `stray_share` of the pixels must be within `absolute` in every channel."""

    absolute: float
    stray_share: float = 0.0

    def check(self, out: Array, expected: Array) -> Verdict:
        if out.shape != expected.shape or out.dtype != expected.dtype:
            wanted = f"{expected.dtype}{expected.shape}"
            return Verdict(False, f"got {out.dtype}{out.shape}, expected {wanted}")
        error = np.abs(out.astype(np.float32) - expected)
        stray: Any = ~(error <= self.absolute)  # NaN is stray.
        if self.stray_share and stray.ndim == 3:
            stray = stray.any(axis=2)
        share = np.count_nonzero(stray) / stray.size
        detail = f"max error {error.max():.3g}, {100 * share:.3g}% beyond {self.absolute:g}"
        return Verdict(bool(share <= self.stray_share), detail)


@dataclass(frozen=True)
class Workload:
    """`function` takes the input arrays or, if there are none, the width and height."""

    name: str
    inputs: Inputs
    function: Callable[..., Array]
    tolerance: Tolerance

    def reference(self, inputs: list[Array], width: int, height: int) -> Array:
        return self.function(*inputs) if inputs else self.function(width, height)


WORKLOADS: dict[str, Workload] = {}
ONE_CODE = Tolerance(1)


def workload(
    inputs: Inputs, tolerance: Tolerance, into: dict[str, Workload] = WORKLOADS
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    def register(function: Callable[..., Array]) -> Callable[..., Array]:
        into[function.__name__] = Workload(function.__name__, inputs, function, tolerance)
        return function

    return register


def quantize(values: Array, dtype: type = np.uint8) -> Array:
    return np.clip(np.rint(values), 0, np.iinfo(dtype).max).astype(dtype)


def picture(width: int, height: int, channels: int, dtype: type, seed: int = 1) -> Array:
    image = photo(width, height, channels, seed)
    image = image[..., 0] if channels == 1 else image
    if dtype is np.float32:
        return image.astype(np.float32)
    return quantize(image * np.iinfo(dtype).max, dtype)


def single(channels: int, dtype: type) -> Inputs:
    return lambda width, height: [picture(width, height, channels, dtype)]


def _no_inputs(width: int, height: int) -> list[Array]:
    return []


def _rgba(width: int, height: int, seed: int) -> Array:
    """Colour with an unrelated alpha that is partly clear, partly opaque, mostly between."""
    alpha = quantize((photo(width, height, 1, seed + 100) * 1.4 - 0.2) * 255)
    return np.concatenate([picture(width, height, 3, np.uint8, seed), alpha], axis=2)


def _yuv_planes(width: int, height: int) -> list[Array]:
    chroma = [picture((width + 1) // 2, (height + 1) // 2, 1, np.uint8, seed) for seed in (2, 3)]
    return [picture(width, height, 1, np.uint8), *chroma]


def _planar_rgb(width: int, height: int) -> list[Array]:
    return [np.ascontiguousarray(picture(width, height, 3, np.float32).transpose(2, 0, 1))]


def neighbours(image: Array, radius: int) -> Callable[[int, int], Array]:
    """Returns at(dx, dy): the image read at that offset, clamped to its edge."""
    height, width = image.shape
    padded = np.pad(image, radius, mode="edge")
    return lambda dx, dy: padded[radius + dy :, radius + dx :][:height, :width]


def _separable(image: Array, taps_x: Array, taps_y: Array) -> Array:
    radius = len(taps_x) // 2
    at = neighbours(image.astype(np.float64), radius)
    at = neighbours(cast(Array, sum(w * at(i - radius, 0) for i, w in enumerate(taps_x))), radius)
    return cast(Array, sum(w * at(0, i - radius) for i, w in enumerate(taps_y)))


def box_sum(image: Array, radius: int) -> Array:
    ones = np.ones(2 * radius + 1)
    return _separable(image, ones, ones)


def gradients(image: Array) -> tuple[Array, Array]:
    smooth, difference = np.array([1, 2, 1]), np.array([-1, 0, 1])
    return _separable(image, difference, smooth), _separable(image, smooth, difference)


def bilinear(image: Array, column: Array, row: Array) -> Array:
    """An interleaved image, read between its pixels."""
    height, width = image.shape[:2]
    (fx, x0), (fy, y0) = np.modf(column.clip(0, width - 1)), np.modf(row.clip(0, height - 1))
    x0, y0, fx, fy = x0.astype(np.intp), y0.astype(np.intp), fx[..., None], fy[..., None]
    x1, y1 = np.minimum(x0 + 1, width - 1), np.minimum(y0 + 1, height - 1)
    upper = image[y0, x0] * (1 - fx) + image[y0, x1] * fx
    lower = image[y1, x0] * (1 - fx) + image[y1, x1] * fx
    return cast(Array, upper * (1 - fy) + lower * fy)


def gaussian_taps(sigma: float, radius: int) -> Array:
    """exp(-i^2 / (2 sigma^2)) for i in -radius..radius, normalised to sum 1."""
    taps = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2))
    return taps / taps.sum()


GRADE_MATRIX = np.array([[1.20, -0.15, -0.05], [-0.08, 1.14, -0.06], [-0.02, -0.13, 1.15]])
GRADE_EXPOSURE = 1.25


def srgb_decode(v: Array, xp: ModuleType = np) -> Array:
    return xp.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def srgb_encode(v: Array, xp: ModuleType = np) -> Array:
    return xp.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055)


def filmic(v: Array) -> Array:
    return (v * (2.51 * v + 0.03) / (v * (2.43 * v + 0.59) + 0.14)).clip(max=1)


@workload(single(3, np.uint8), ONE_CODE)
def grade(rgb: Array) -> Array:
    """RGB8 -> RGB8 colour grade.

    v = max(GRADE_EXPOSURE * GRADE_MATRIX @ srgb_decode(rgb / 255), 0), then per channel
    out = 255 * srgb_encode(min(v (2.51 v + 0.03) / (v (2.43 v + 0.59) + 0.14), 1)).
    """
    linear = srgb_decode(rgb / 255) @ GRADE_MATRIX.T * GRADE_EXPOSURE
    return quantize(255 * srgb_encode(filmic(np.maximum(linear, 0))))


@workload(lambda width, height: [_rgba(width, height, 1), _rgba(width, height, 2)], ONE_CODE)
def over(top: Array, bottom: Array) -> Array:
    """RGBA8 (in0) over RGBA8 (in1), straight alpha.

    With alphas in [0, 1]: a = a0 + a1 (1 - a0), and each colour is
    (c0 a0 + c1 a1 (1 - a0)) / a, or 0 where a is 0.
    """
    upper = top[..., 3:] / 255
    lower = bottom[..., 3:] / 255 * (1 - upper)
    alpha = upper + lower
    colour = (top[..., :3] * upper + bottom[..., :3] * lower) / np.where(alpha > 0, alpha, 1)
    return quantize(np.concatenate([colour, 255 * alpha], axis=2))


@workload(_yuv_planes, ONE_CODE)
def yuv_to_rgb(luma: Array, cb: Array, cr: Array) -> Array:
    """8-bit 4:2:0 planes Y (in0), U (in1), V (in2), limited-range BT.601 -> RGB8.

    Chroma planes are half size, rounded up, and read at (x // 2, y // 2). With
    l = 1.164 max(Y - 16, 0), u = U - 128 and v = V - 128:
    R = l + 1.596 v, G = l - 0.391 u - 0.813 v, B = l + 2.018 u. Every code occurs in the input.
    """
    nearest = np.ix_(np.arange(luma.shape[0]) // 2, np.arange(luma.shape[1]) // 2)
    y, u, v = 1.164 * np.maximum(luma - 16.0, 0), cb[nearest] - 128.0, cr[nearest] - 128.0
    return quantize(np.stack([y + 1.596 * v, y - 0.391 * u - 0.813 * v, y + 2.018 * u], axis=2))


PQ_M1, PQ_M2 = 2610 / 16384, 2523 / 32
PQ_C1, PQ_C2, PQ_C3 = 3424 / 4096, 2413 / 128, 2392 / 128
PQ_PEAK = 10000 / 203
BT2020_LUMA = (0.2627, 0.6780, 0.0593)


def pq_decode(e: Array) -> Array:
    p = e ** (1 / PQ_M2)
    return PQ_PEAK * ((p - PQ_C1).clip(min=0) / (PQ_C2 - PQ_C3 * p)) ** (1 / PQ_M1)


@workload(_planar_rgb, Tolerance(1e-3))
def pq_tonemap(planes: Array) -> Array:
    """Planar RGB f32 (3, height, width), in [0, 1] -> the same shape.

    c = pq_decode(in) is the ST 2084 EOTF with 203 nits as 1. With Y = BT2020_LUMA . c,
    out = min(c / (1 + Y), 1) ^ (1 / 2.4).
    """
    linear = pq_decode(planes.astype(np.float64))
    luminance = np.tensordot(BT2020_LUMA, linear, 1)
    return (np.minimum(linear / (1 + luminance), 1) ** (1 / 2.4)).astype(np.float32)


@workload(single(1, np.uint16), ONE_CODE)
def box3(image: Array) -> Array:
    """u16 -> u16: the mean of the 3x3 neighbourhood."""
    return quantize(box_sum(image, 1) / 9, np.uint16)


@workload(single(1, np.uint8), ONE_CODE)
def sobel(image: Array) -> Array:
    """u8 -> u8: sqrt(gx^2 + gy^2) of the unscaled Sobel kernels, [-1 0 1] by [1 2 1]."""
    return quantize(np.hypot(*gradients(image)))


@workload(single(1, np.uint8), Tolerance(0))
def median5(image: Array) -> Array:
    """u8 -> u8: the median of the 5x5 neighbourhood."""
    at = neighbours(image, 2)
    window = np.stack([at(dx, dy) for dy in range(-2, 3) for dx in range(-2, 3)], axis=2)
    return np.sort(window, axis=2, kind="stable")[..., 12].copy()


GAUSS_SIGMA = 2.0
GAUSS_TAPS = gaussian_taps(GAUSS_SIGMA, 6)


@workload(single(1, np.uint8), ONE_CODE)
def gauss(image: Array) -> Array:
    """u8 -> u8: GAUSS_TAPS (sigma 2, 13 taps) along both axes, with no rounding in between."""
    return quantize(_separable(image, GAUSS_TAPS, GAUSS_TAPS))


BILATERAL_SIGMA_SPACE, BILATERAL_SIGMA_RANGE = 2.0, 25.0
BILATERAL_WINDOW = [(dx, dy) for dy in range(-3, 4) for dx in range(-3, 4) if dx**2 + dy**2 <= 9]


@workload(single(1, np.uint8), ONE_CODE)
def bilateral(image: Array) -> Array:
    """u8 -> u8: the weighted mean of the 29 pixels with dx^2 + dy^2 <= 9.

    weight = exp(-(dx^2 + dy^2) / (2 * 2^2) - (neighbour - centre)^2 / (2 * 25^2)).
    """
    at = neighbours(image.astype(np.float64), 3)
    total, weights = np.zeros(image.shape), np.zeros(image.shape)
    for dx, dy in BILATERAL_WINDOW:
        space = (dx * dx + dy * dy) / (2 * BILATERAL_SIGMA_SPACE**2)
        weight = np.exp(-space - (at(dx, dy) - at(0, 0)) ** 2 / (2 * BILATERAL_SIGMA_RANGE**2))
        total += weight * at(dx, dy)
        weights += weight
    return quantize(total / weights)


BT601_LUMA = (0.299, 0.587, 0.114)
UNSHARP_TAPS = gaussian_taps(1.5, 3)
UNSHARP_EPSILON = 0.01


@workload(single(3, np.float32), Tolerance(1e-4))
def unsharp(rgb: Array) -> Array:
    """Interleaved RGB f32 -> the same shape, not clamped.

    Y = BT601_LUMA . rgb, B = Y blurred by UNSHARP_TAPS (sigma 1.5, 7 taps) along both axes,
    out = rgb * (1 + (Y - B) / (Y + 0.01)).
    """
    luma = rgb.astype(np.float64) @ BT601_LUMA
    detail = luma - _separable(luma, UNSHARP_TAPS, UNSHARP_TAPS)
    return (rgb * (1 + detail / (luma + UNSHARP_EPSILON))[..., None]).astype(np.float32)


HARRIS_K = 0.04


@workload(single(1, np.float32), Tolerance(1e-7))
def harris(image: Array) -> Array:
    """f32 -> f32 corner response, which stays below about 0.01.

    gx and gy are the Sobel derivatives divided by 12. With xx, xy and yy the 3x3 sums of the
    images gx^2, gx gy and gy^2 (each clamped to its edge), out = xx yy - xy^2 - 0.04 (xx + yy)^2.
    """
    gx, gy = (g / 12 for g in gradients(image))
    xx, xy, yy = box_sum(gx * gx, 1), box_sum(gx * gy, 1), box_sum(gy * gy, 1)
    return (xx * yy - xy * xy - HARRIS_K * (xx + yy) ** 2).astype(np.float32)


GUIDED_EPSILON = 0.01


@workload(single(1, np.float32), Tolerance(1e-4))
def guided(image: Array) -> Array:
    """f32 -> f32 self-guided filter. mean() is the 9x9 box mean of an image clamped to its edge.

    m = mean(I), var = mean(I^2) - m^2, a = var / (var + 0.01), b = m (1 - a),
    out = mean(a) I + mean(b).
    """
    guide = image.astype(np.float64)
    mean = box_sum(guide, 4) / 81
    variance = box_sum(guide * guide, 4) / 81 - mean * mean
    a = variance / (variance + GUIDED_EPSILON)
    return ((box_sum(a, 4) * guide + box_sum(mean * (1 - a), 4)) / 81).astype(np.float32)


ROTATE_COS, ROTATE_SIN = float(np.cos(np.radians(17))), float(np.sin(np.radians(17)))


@workload(lambda width, height: [_rgba(width, height, 1)], ONE_CODE)
def rotate(rgba: Array) -> Array:
    """RGBA8 -> RGBA8 of the same size, turned by 17 degrees.

    With c = ((width - 1) / 2, (height - 1) / 2) and (dx, dy) = (x, y) - c, each of the four
    channels is sampled bilinearly at c + (dx cos + dy sin, dy cos - dx sin).
    """
    height, width = rgba.shape[:2]
    cx, cy = (width - 1) / 2, (height - 1) / 2
    dx, dy = np.arange(width) - cx, np.arange(height)[:, None] - cy
    column, row = cx + dx * ROTATE_COS + dy * ROTATE_SIN, cy + dy * ROTATE_COS - dx * ROTATE_SIN
    return quantize(bilinear(rgba, column, row))


def lanczos_taps(count: int) -> tuple[Array, Array]:
    """For `count` outputs of `downscale`: the first source index and the 16 weights of each."""
    centre = (np.arange(count) + 0.5) * 8 / 3 - 0.5
    first = np.floor(centre).astype(np.intp) - 7
    t = (first[:, None] + np.arange(16) - centre[:, None]) * 3 / 8
    weights = np.sinc(t) * np.sinc(t / 3)
    return first, weights / weights.sum(axis=1, keepdims=True)


@workload(single(3, np.uint8), ONE_CODE)
def downscale(rgb: Array) -> Array:
    """RGB8 -> RGB8 of (height * 3 // 8, width * 3 // 8), antialiased Lanczos-3.

    Along each axis, output o is centred on s = (o + 0.5) 8 / 3 - 0.5 and takes the 16 samples
    i = floor(s) - 7 .. floor(s) + 8 with weights sinc(t) sinc(t / 3), t = (i - s) 3 / 8,
    normalised to sum 1. Nothing is rounded or saturated between the two axes.
    """

    def shrink_and_transpose(image: Array) -> Array:
        first, weights = lanczos_taps(len(image) * 3 // 8)
        rows = (image[np.clip(first + i, 0, len(image) - 1)] for i in range(16))
        shrunk = cast(Array, sum(row * weights[:, i, None, None] for i, row in enumerate(rows)))
        return shrunk.swapaxes(0, 1)

    return np.ascontiguousarray(quantize(shrink_and_transpose(shrink_and_transpose(rgb))))


def _in_bands(band: Callable[[Array, int, int], Array], width: int, height: int) -> Array:
    """Draws a few rows at a time, so that a loop's temporaries stay in the cache."""
    bands = np.array_split(np.arange(height), min(width * height // 16384 + 1, height))
    return np.concatenate([band(rows, width, height) for rows in bands])


@workload(_no_inputs, Tolerance(0, stray_share=0.01))
def mandelbrot(width: int, height: int) -> Array:
    """No input -> u8 iteration count.

    c = (-0.7 + (x + 0.5 - width / 2) s, 0.1 + (y + 0.5 - height / 2) s) with s = 3.2 / width.
    From z = 0 and n = 0: while n < 255 and |z|^2 <= 4, z = z^2 + c and n += 1. The output is n.
    The loop is the workload: closed-form interior tests and cycle detection are not allowed.
    """
    return _in_bands(_escape_counts, width, height)


def _escape_counts(rows: Array, width: int, height: int) -> Array:
    step = 3.2 / width
    real = -0.7 + (np.arange(width) + 0.5 - width / 2) * step
    imaginary = 0.1 + (rows + 0.5 - height / 2) * step
    c = (real + 1j * imaginary[:, None]).ravel()
    z, live = np.zeros_like(c), np.arange(c.size)
    count = np.full(c.size, 255, np.uint8)
    for n in range(1, 255):
        z = z * z + c
        inside = z.real**2 + z.imag**2 <= 4
        count[live[~inside]] = n
        z, c, live = z[inside], c[inside], live[inside]
    return count.reshape(-1, width)


RAY_STEPS, RAY_HIT, RAY_FAR, RAY_DELTA = 64, 1e-3, 20.0, 1e-2
RAY_EYE = (0.0, 1.5, -5.0)
RAY_LIGHT = (0.48, 0.8, -0.36)
RAY_ALBEDO = (0.9, 0.7, 0.5)
RAY_SKY = (0.4, 0.6, 0.8)


def scene_distance(x: Array, y: Array, z: Array, xp: ModuleType = np) -> Array:
    """The nearest of the ground plane, a sphere, a rounded box and a torus."""
    sphere = xp.sqrt(x**2 + (y - 1) ** 2 + z**2) - 1
    box_offsets = (abs(x + 2.3) - 0.6, abs(y - 0.7) - 0.6, abs(z - 0.3) - 0.6)
    box = xp.sqrt(sum(q.clip(min=0) ** 2 for q in box_offsets)) - 0.1
    ring = xp.sqrt((x - 2.2) ** 2 + (z + 0.3) ** 2) - 0.8
    torus = xp.sqrt(ring**2 + (y - 0.3) ** 2) - 0.3
    return xp.minimum(xp.minimum(y, sphere), xp.minimum(box, torus))


@workload(_no_inputs, Tolerance(1, stray_share=0.001))
def raymarch(width: int, height: int) -> Array:
    """No input -> RGB8: `scene_distance`, sphere traced.

    The ray leaves RAY_EYE along the normalised (u, v - 0.15, 1), where
    u = (x + 0.5 - width / 2) / height and v = (height / 2 - y - 0.5) / height. From t = 0, at
    most 64 times: d = scene_distance(eye + t ray); stop if d < 0.001; t += d; stop if t > 20.
    If t > 20 the colour is RAY_SKY. Otherwise n is the normalised central difference of the
    distance at eye + t ray, 0.01 to each side, and the colour is
    RAY_ALBEDO * (0.15 + 0.85 max(n . RAY_LIGHT, 0)). The output is 255 * colour.
    """
    return _in_bands(_trace, width, height)


def _trace(rows: Array, width: int, height: int) -> Array:
    row, column = np.reshape(np.meshgrid(rows, np.arange(width), indexing="ij"), (2, -1)) + 0.5
    u, v = (column - width / 2) / height, (height / 2 - row) / height
    ray = np.stack([u, v - 0.15, np.ones_like(u)])
    ray /= np.linalg.norm(ray, axis=0)
    eye = np.array(RAY_EYE)[:, None]
    t, live = np.zeros(u.size), np.arange(u.size)
    for _ in range(RAY_STEPS):
        distance = scene_distance(*(eye + t[live] * ray[:, live]))
        moving = distance >= RAY_HIT
        live = live[moving]
        t[live] += distance[moving]
        live = live[t[live] <= RAY_FAR]
    point = eye + t * ray
    offsets = RAY_DELTA * np.eye(3)[..., None]
    normal = np.stack([scene_distance(*point + h) - scene_distance(*point - h) for h in offsets])
    diffuse = np.maximum(RAY_LIGHT @ normal / np.linalg.norm(normal, axis=0), 0)
    lit = np.outer(0.15 + 0.85 * diffuse, RAY_ALBEDO)
    colour = np.where(t[:, None] > RAY_FAR, RAY_SKY, lit)
    return quantize(255 * colour).reshape(-1, width, 3)


@workload(single(1, np.uint8), ONE_CODE)
def equalize(image: Array) -> Array:
    """u8 -> u8 histogram equalisation.

    cdf[v] counts the pixels <= v, and base is cdf at the darkest value present:
    out = 255 (cdf[in] - base) / max(pixels - base, 1).
    """
    cdf = np.cumsum(np.bincount(image.ravel(), minlength=256))
    base = cdf[image.min()]
    return quantize(255 * (cdf - base) / max(image.size - base, 1))[image]

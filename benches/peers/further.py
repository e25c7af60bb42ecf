"""A second set of workloads, of other kinds, under the rules of `workloads`.

They show how the compiler does on programs that it was not tuned for, and have no hand-scheduled
peer.
"""

import itertools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

import workloads as wl
from workloads import ONE_CODE, Array, Tolerance, Workload, picture, quantize, single, workload

FURTHER: dict[str, Workload] = {}
EXACT = Tolerance(0)


def demosaic_estimates(at: Callable[[int, int], Any]) -> list[Any]:
    """16 times: the pixel, green, the colour beside it, that above it, and that at its corners."""
    own, corners = at(0, 0), at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)
    near_x, near_y, far_x, far_y = (
        at(-dx, -dy) + at(dx, dy) for dx, dy in ((1, 0), (0, 1), (2, 0), (0, 2))
    )
    return [
        16 * own,
        8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y),
        10 * own + 8 * near_x - 2 * (corners + far_x) + far_y,
        10 * own + 8 * near_y - 2 * (corners + far_y) + far_x,
        12 * own + 4 * corners - 3 * (far_x + far_y),
    ]


@workload(single(1, np.uint16), ONE_CODE, FURTHER)
def demosaic(mosaic: Array) -> Array:
    """u16 RGGB mosaic -> RGB16, by the 5x5 kernels of Malvar, He and Cutler."""
    own, green, in_row, in_column, opposite = demosaic_estimates(wl.neighbours(mosaic / 16, 2))
    row, column = np.indices(mosaic.shape)
    sites = [[own, in_row, in_column, opposite], [green, own, own, green]]
    rgb = [np.choose(row % 2 * 2 + column % 2, channel) for channel in (*sites, sites[0][::-1])]
    return quantize(np.stack(rgb, axis=2), np.uint16)


@workload(single(1, np.uint8), EXACT, FURTHER)
def canny(image: Array) -> Array:
    """u8 -> u8: Canny's gradient and non-maximum suppression.

    m = |gx| + |gy| of the Sobel derivatives. The direction d is (1, 0) if 12 |gy| < 5 |gx|, (0, 1)
    if 12 |gx| < 5 |gy|, and else (1, 1) if their signs agree or (-1, 1). The output is m where
    m > m(-d) and m >= m(+d), and elsewhere 0.
    """
    gx, gy = wl.gradients(image)
    m = abs(gx) + abs(gy)
    at = wl.neighbours(m, 1)
    peaks = [(m > at(-dx, -dy)) & (m >= at(dx, dy)) for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1))]
    directions = [12 * abs(gy) < 5 * abs(gx), 12 * abs(gx) < 5 * abs(gy), (gx < 0) == (gy < 0)]
    return quantize(m * np.select(directions, peaks[:3], peaks[3]))


def _two_pictures(width: int, height: int) -> list[Array]:
    return [picture(width, height, 3, np.uint8, seed) for seed in (1, 2)]


@workload(_two_pictures, ONE_CODE, FURTHER)
def chroma_key(front: Array, back: Array) -> Array:
    """RGB8 (in0) keyed over RGB8 (in1).

    With Y = BT601_LUMA . rgb, d is the distance of (0.564 (b - Y), 0.713 (r - Y)) from (-10, -15).
    The front's green is limited to the mean of its red and blue, and its alpha is
    smoothstep(12, 32, d).
    """
    r, g, b = front.transpose(2, 0, 1).astype(np.float64)
    luma = front @ wl.BT601_LUMA
    t = np.clip((np.hypot(0.564 * (b - luma) + 10, 0.713 * (r - luma) + 15) - 12) / 20, 0, 1)
    colour = np.stack([r, np.minimum(g, (r + b) / 2), b], axis=2)
    return quantize(back + (colour - back) * (t * t * (3 - 2 * t))[..., None])


DEBAND_MIXER = 0x2C1B3C6D


@workload(single(1, np.uint16), EXACT, FURTHER)
def deband(image: Array) -> Array:
    """u16 -> u16: the mean of four pixels at a random distance, where it is within 1024 codes.

    In wrapping u32, h = (x + 65537 y) DEBAND_MIXER and then h = (h ^ h >> 15) DEBAND_MIXER. The
    offset (h >> 28, h >> 24 & 15) is taken in its four quarter turns, and the mean rounds half up.
    """
    height, width = image.shape
    y, x = np.indices(image.shape)
    mixed = (x + 65537 * y).astype(np.uint32) * DEBAND_MIXER
    mixed = (mixed ^ mixed >> 15) * DEBAND_MIXER
    dx, dy = (mixed >> 28).astype(int), (mixed >> 24 & 15).astype(int)
    offsets = (dx, dy), (-dy, dx), (-dx, -dy), (dy, -dx)
    taps = [image[(y + j).clip(0, height - 1), (x + i).clip(0, width - 1)] for i, j in offsets]
    mean = (np.sum(taps, axis=0, dtype=int) + 2) >> 2
    return np.where(abs(mean - image) < 1024, mean, image).astype(np.uint16)


def lens_source(width: int, height: int) -> tuple[Array, Array]:
    """The column and row that `lens` samples for each pixel."""
    cx, cy = (width - 1) / 2, (height - 1) / 2
    dx, dy = np.arange(width) - cx, np.arange(height)[:, None] - cy
    r2 = (dx * dx + dy * dy) / (cx * cx + cy * cy)
    scale = 1 - 0.18 * r2 + 0.05 * r2 * r2
    return cx + dx * scale, cy + dy * scale


@workload(single(3, np.uint8), ONE_CODE, FURTHER)
def lens(rgb: Array) -> Array:
    """RGB8 -> RGB8: radial distortion, sampled bilinearly at `lens_source`."""
    return quantize(wl.bilinear(rgb, *lens_source(rgb.shape[1], rgb.shape[0])))


LUT_SIDE = 33


def _picture_and_table(width: int, height: int) -> list[Array]:
    sizes = (width, height), (LUT_SIDE, LUT_SIDE * LUT_SIDE)
    return [picture(*size, 3, np.uint16) for size in sizes]


@workload(_picture_and_table, ONE_CODE, FURTHER)
def lut3d(rgb: Array, table: Array) -> Array:
    """RGB16 (in0) -> RGB16, trilinearly through a cube of 33 nodes a side (in1).

    The node for red r, green g and blue b is in column r of row 33 b + g.
    """
    place = rgb * ((LUT_SIDE - 1) / 65535)
    first = np.minimum(place.astype(int), LUT_SIDE - 2)
    total = np.zeros(rgb.shape)
    for corner in itertools.product((0, 1), repeat=3):
        r, g, b = (first + corner).transpose(2, 0, 1)
        weight = np.prod(1 - abs(place - first - corner), axis=2, keepdims=True)
        total += weight * table[LUT_SIDE * b + g, r]
    return quantize(total, np.uint16)


KUWAHARA_CORNERS = (-1, -1), (1, -1), (-1, 1), (1, 1)


@workload(single(1, np.uint8), ONE_CODE, FURTHER)
def kuwahara(image: Array) -> Array:
    """u8 -> u8: the mean of the first 3x3 square of least variance at KUWAHARA_CORNERS."""
    sums = wl.box_sum(image, 1)
    spread = 9 * wl.box_sum(image.astype(int) ** 2, 1) - sums * sums
    spreads, means = (
        [wl.neighbours(each, 1)(*corner) for corner in KUWAHARA_CORNERS]
        for each in (spread, sums / 9)
    )
    return quantize(np.choose(np.argmin(spreads, axis=0), means))


@workload(single(1, np.uint8), EXACT, FURTHER)
def top_hat(image: Array) -> Array:
    """u8 -> u8: the image less its opening, the 11x11 maximum of its 11x11 minimum."""
    opened = image
    for pick, (x, y) in itertools.product((np.min, np.max), ((0, 1), (1, 0))):
        at = wl.neighbours(opened, 5)
        opened = pick([at(i * x, i * y) for i in range(-5, 6)], axis=0)
    return cast(Array, image - opened)


UPSCALE_TAPS = np.array([-9, 67, 225, -27]) / 256


@workload(single(1, np.uint8), ONE_CODE, FURTHER)
def upscale(image: Array) -> Array:
    """u8 -> u8 of twice the width and height, by the cubic with a = -0.75.

    Along each axis, output o takes four samples from (o + 1) // 2 - 2 on, with UPSCALE_TAPS if o
    is even and their reverse if it is odd. Nothing is rounded between the two axes.
    """
    for _ in range(2):
        at = np.arange(2 * len(image))[:, None]
        weights = np.where(at % 2, UPSCALE_TAPS[::-1], UPSCALE_TAPS)
        rows = ((at + 1) // 2 - 2 + np.arange(4)).clip(0, len(image) - 1)
        image = np.einsum("ot,otx->xo", weights, image[rows])
    return np.ascontiguousarray(quantize(image))


DISPARITIES = 16


def _stereo_pair(width: int, height: int) -> list[Array]:
    right, depth = (picture(width, height, 1, np.uint8, seed) for seed in (1, 2))
    columns = np.maximum(np.arange(width) - depth // (256 // DISPARITIES), 0)
    return [np.take_along_axis(right, columns, axis=1), right]


@workload(_stereo_pair, EXACT, FURTHER)
def stereo(left: Array, right: Array) -> Array:
    """u8 (in0), u8 (in1) -> u8 block matching.

    The output is the least d in 0..15 that minimises the 5x5 sum of |left(x, y) - right(x - d, y)|.
    """
    at = wl.neighbours(right.astype(int), DISPARITIES)
    costs = [wl.box_sum(abs(left - at(-d, 0)), 2).astype(np.uint16) for d in range(DISPARITIES)]
    return quantize(np.argmin(costs, axis=0))

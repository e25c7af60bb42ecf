"""The workloads as whole-array float32 expressions, for a tracing compiler to fuse.

This is how users of both torch.compile and JAX write image filters. Each library supplies the few
operations that the two spell differently, and adds variants that use its own strengths.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

import workloads as wl
from gpu_peer import Function, Tensor
from sorting import Network

# Plain numbers become literals in the kernels.
Taps = Sequence[float]
GRADE_ROWS = (wl.GRADE_EXPOSURE * wl.GRADE_MATRIX).tolist()
GAUSS_TAPS, UNSHARP_TAPS = wl.GAUSS_TAPS.tolist(), wl.UNSHARP_TAPS.tolist()
SMOOTH, DIFFERENCE = (1, 2, 1), (-1, 0, 1)
WIDE_STENCILS = ("gauss", "unsharp", "guided")


@dataclass(frozen=True)
class Loop:
    """`count` steps from `start`, of which `unroll` make one kernel. All take x and y last."""

    start: Function
    step: Function
    finish: Function
    count: int
    unroll: int


def dot(weights: Taps, values: Sequence[Tensor]) -> Tensor:
    terms = [weight * value for weight, value in zip(weights, values, strict=True) if weight]
    return sum(terms[1:], terms[0])


class Formulas(ABC):
    """The method with a workload's name computes it, or returns the `Loop` that does."""

    xp: ModuleType

    def __init__(self, upload: Callable[[wl.Array], Tensor], width: int, height: int) -> None:
        self.size = width, height
        self.columns = upload(np.arange(width, dtype=np.int32))
        self.rows = upload(np.arange(height, dtype=np.int32)[:, None])
        self.lanczos = []
        for side in (height, width):
            first, weights = wl.lanczos_taps(side * 3 // 8)
            self.lanczos.append((upload(first.astype(np.int32)), upload(weights.T.astype("f4"))))

    @abstractmethod
    def cast(self, values: Tensor, dtype: object) -> Tensor: ...

    @abstractmethod
    def pad(self, image: Tensor, dx: int, dy: int) -> Tensor:
        """The image with its edges repeated that far to each side."""

    @abstractmethod
    def histogram(self, image: Tensor) -> Tensor: ...

    def real(self, values: Tensor) -> Tensor:
        return self.cast(values, self.xp.float32)

    def channels(self, image: Tensor) -> list[Tensor]:
        return [self.real(image[..., c]) for c in range(image.shape[-1])]

    def to_bytes(self, values: Tensor) -> Tensor:
        return self.cast(self.xp.round(values).clip(0, 255), self.xp.uint8)

    def neighbours(self, image: Tensor, rx: int, ry: int) -> Callable[[int, int], Tensor]:
        (height, width), padded = image.shape, self.pad(image, rx, ry)
        return lambda dx, dy: padded[ry + dy : ry + dy + height, rx + dx : rx + dx + width]

    def separable(self, image: Tensor, taps_x: Taps, taps_y: Taps) -> Tensor:
        radius = len(taps_x) // 2
        offsets = range(-radius, radius + 1)
        at = self.neighbours(image, radius, radius)
        if radius == 1:  # Nine reads cost less than an image between two passes.
            rows = [dot(taps_x, [self.real(at(dx, dy)) for dx in offsets]) for dy in offsets]
            return dot(taps_y, rows)
        at = self.neighbours(image, 0, radius)
        at = self.neighbours(dot(taps_y, [self.real(at(0, dy)) for dy in offsets]), radius, 0)
        return dot(taps_x, [at(dx, 0) for dx in offsets])

    def box_sum(self, image: Tensor, radius: int) -> Tensor:
        ones = [1] * (2 * radius + 1)
        return self.separable(image, ones, ones)

    def gradients(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.separable(image, DIFFERENCE, SMOOTH), self.separable(image, SMOOTH, DIFFERENCE)

    def grade(self, rgb: Tensor) -> Tensor:
        linear = [wl.srgb_decode(channel / 255, self.xp) for channel in self.channels(rgb)]
        exposed = self.xp.stack([dot(row, linear) for row in GRADE_ROWS], -1).clip(min=0)
        return self.to_bytes(255 * wl.srgb_encode(wl.filmic(exposed), self.xp))

    def over(self, top: Tensor, bottom: Tensor) -> Tensor:
        top, bottom = self.real(top), self.real(bottom)
        upper = top[..., 3:] / 255
        lower = bottom[..., 3:] / 255 * (1 - upper)
        alpha = upper + lower
        colour = (top * upper + bottom * lower) / alpha.clip(min=1e-6)
        return self.to_bytes(self.xp.where(self.columns[:4] < 3, colour, 255 * alpha))

    def yuv_to_rgb(self, luma: Tensor, cb: Tensor, cr: Tensor) -> Tensor:
        u, v = (self.real(plane[self.rows // 2, self.columns // 2]) - 128 for plane in (cb, cr))
        y = 1.164 * (self.real(luma) - 16).clip(min=0)
        rgb = [y + 1.596 * v, y - 0.391 * u - 0.813 * v, y + 2.018 * u]
        return self.xp.stack([self.to_bytes(channel) for channel in rgb], -1)

    def pq_tonemap(self, planes: Tensor) -> Tensor:
        linear = wl.pq_decode(planes)
        luminance = dot(wl.BT2020_LUMA, [linear[0], linear[1], linear[2]])
        return (linear / (1 + luminance)).clip(max=1) ** (1 / 2.4)

    def box3(self, image: Tensor) -> Tensor:
        return self.cast(self.box_sum(image, 1) / 9 + 0.5, self.xp.uint16)

    def sobel(self, image: Tensor) -> Tensor:
        gx, gy = self.gradients(image)
        return self.to_bytes(self.xp.sqrt(gx * gx + gy * gy))

    def median5(self, image: Tensor) -> Tensor:
        at, network = self.neighbours(image, 2, 2), Network(self.xp.minimum, self.xp.maximum)
        columns = [[at(dx, dy) for dy in range(-2, 3)] for dx in range(-2, 3)]
        return network.median_of_runs([network.sort(column) for column in columns])

    def gauss(self, image: Tensor) -> Tensor:
        return self.to_bytes(self.separable(image, GAUSS_TAPS, GAUSS_TAPS))

    def bilateral(self, image: Tensor) -> Tensor:
        at, centre = self.neighbours(image, 3, 3), self.real(image)
        total = weights = 0
        for dx, dy in wl.BILATERAL_WINDOW:
            value = self.real(at(dx, dy))
            space = (dx * dx + dy * dy) / (2 * wl.BILATERAL_SIGMA_SPACE**2)
            falloff = -0.5 / wl.BILATERAL_SIGMA_RANGE**2
            weight = self.xp.exp(falloff * (value - centre) ** 2 - space)
            total, weights = total + weight * value, weights + weight
        return self.to_bytes(total / weights)

    def unsharp(self, rgb: Tensor) -> Tensor:
        luma = dot(wl.BT601_LUMA, self.channels(rgb))
        detail = luma - self.separable(luma, UNSHARP_TAPS, UNSHARP_TAPS)
        return rgb * (1 + detail / (luma + wl.UNSHARP_EPSILON))[..., None]

    def harris(self, image: Tensor) -> Tensor:
        gx, gy = (g / 12 for g in self.gradients(image))
        xx, xy, yy = (self.box_sum(product, 1) for product in (gx * gx, gx * gy, gy * gy))
        return xx * yy - xy * xy - wl.HARRIS_K * (xx + yy) ** 2

    def guided(self, image: Tensor) -> Tensor:
        mean = self.box_sum(image, 4) / 81
        variance = self.box_sum(image * image, 4) / 81 - mean * mean
        a = variance / (variance + wl.GUIDED_EPSILON)
        return (self.box_sum(a, 4) * image + self.box_sum(mean * (1 - a), 4)) / 81

    def turned(self) -> tuple[Tensor, Tensor]:
        """Where `rotate` samples, from the middle of the image."""
        width, height = self.size
        dx, dy = self.columns - (width - 1) / 2, self.rows - (height - 1) / 2
        return dx * wl.ROTATE_COS + dy * wl.ROTATE_SIN, dy * wl.ROTATE_COS - dx * wl.ROTATE_SIN

    def rotate(self, rgba: Tensor) -> Tensor:
        def straddle(offset: Tensor, side: int) -> tuple[Tensor, Tensor]:
            position = (offset + (side - 1) / 2).clip(0, side - 1)
            first = self.cast(position, self.xp.int32).clip(max=side - 2)
            return first, (position - first)[..., None]

        (u, v), (width, height) = self.turned(), self.size
        (x, fx), (y, fy) = straddle(u, width), straddle(v, height)
        upper, lower = (rgba[row, x] * (1 - fx) + rgba[row, x + 1] * fx for row in (y, y + 1))
        return self.to_bytes(upper * (1 - fy) + lower * fy)

    def downscale(self, rgb: Tensor) -> Tensor:
        (width, height), ((top, down), (left, across)) = self.size, self.lanczos
        taps = (rgb[(top + i).clip(0, height - 1)] * down[i, :, None, None] for i in range(16))
        rows: Tensor = sum(taps)
        taps = (rows[:, (left + i).clip(0, width - 1)] * across[i, :, None] for i in range(16))
        return self.to_bytes(sum(taps))

    def mandelbrot(self) -> Loop:
        scale = 3.2 / self.size[0]

        def start(x: Tensor, y: Tensor) -> Tensor:
            zero = self.xp.zeros_like(x + y)
            return zero, zero + 0, self.cast(zero, self.xp.uint8)

        def step(state: Tensor, x: Tensor, y: Tensor) -> Tensor:
            # A point that has escaped never comes back, so it needs no mask.
            re, im, count = state
            count = count + self.cast(re * re + im * im <= 4, self.xp.uint8)
            return re * re - im * im + (x * scale - 0.7), 2 * re * im + (y * scale + 0.1), count

        return Loop(start, step, lambda state, x, y: state[2], count=255, unroll=51)

    def raymarch(self) -> Loop:
        xp, height = self.xp, self.size[1]

        def point(t: Tensor, x: Tensor, y: Tensor) -> list[Tensor]:
            u, v = x / height, -y / height - 0.15
            along = t * (u * u + v * v + 1) ** -0.5
            return [eye + along * ray for eye, ray in zip(wl.RAY_EYE, (u, v, 1), strict=True)]

        def distance(p: Sequence[Tensor], axis: int = 0, delta: float = 0) -> Tensor:
            x, y, z = (q + delta if delta and i == axis else q for i, q in enumerate(p))
            return wl.scene_distance(x, y, z, xp)

        def step(t: Tensor, x: Tensor, y: Tensor) -> Tensor:
            d = distance(point(t, x, y))
            return xp.where((d >= wl.RAY_HIT) & (t <= wl.RAY_FAR), t + d, t)

        def shade(t: Tensor, x: Tensor, y: Tensor) -> Tensor:
            p = point(t, x, y)
            n = [distance(p, i, wl.RAY_DELTA) - distance(p, i, -wl.RAY_DELTA) for i in range(3)]
            diffuse = dot(wl.RAY_LIGHT, n) / xp.sqrt(n[0] ** 2 + n[1] ** 2 + n[2] ** 2)
            light = 0.15 + 0.85 * diffuse.clip(min=0)
            colours = zip(wl.RAY_SKY, wl.RAY_ALBEDO, strict=True)
            rgb = [xp.where(t > wl.RAY_FAR, sky, albedo * light) for sky, albedo in colours]
            return xp.stack([self.to_bytes(255 * channel) for channel in rgb], -1)

        return Loop(lambda x, y: xp.zeros_like(x + y), step, shade, wl.RAY_STEPS, unroll=8)

    def equalize(self, image: Tensor) -> Tensor:
        cdf, pixels = self.xp.cumsum(self.histogram(image), 0), self.size[0] * self.size[1]
        base = self.xp.where(cdf > 0, cdf, pixels).min()
        curve = self.to_bytes(255 * self.real(cdf - base) / (pixels - base).clip(min=1))
        return curve[self.cast(image, self.xp.int32)]


def build(formulas: Formulas, name: str, jit: Function, repeat: Function) -> Function:
    """The workload under a library's compiler `jit`, or under `repeat` if it is a loop."""
    method = getattr(formulas, name)
    return repeat(method()) if name in ("mandelbrot", "raymarch") else jit(method)

"""CuPy: the kernels of cupy_kernels.cu, in a RawModule with fast math.

CuPy fuses no stencils, and its array expressions and ndimage filters make a pass over memory for
each step, so a user who wants speed writes the kernel.
"""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import cupy
import numpy as np

import workloads as wl
from gpu_peer import Function, Tensor
from sorting import Network

BLOCK = (64, 4)
OPTIONS = ("--use_fast_math", "--std=c++17")
CONSTANT = re.compile("GRADE_|PQ_|BT|GAUSS_|BILATERAL_SIGMA|UNSHARP_|HARRIS_|GUIDED_|ROTATE_|RAY_")


def _median_network() -> str:
    lines: list[str] = []

    def call(function: str, a: str, b: str) -> str:
        lines.append(f"int t{len(lines)} = {function}({a}, {b});")
        return f"t{len(lines) - 1}"

    network = Network(functools.partial(call, "min"), functools.partial(call, "max"))
    runs = [network.sort([f"v[{5 * run + i}]" for i in range(5)]) for run in range(5)]
    median = network.median_of_runs(runs)
    return f"__device__ inline int median25(const int* v) {{ {' '.join(lines)} return {median}; }}"


def source(width: int, height: int) -> str:
    """The kernels, after the size and the constants of workloads.py."""
    lines = [f"constexpr int W = {width}, H = {height};", _median_network()]
    for name, value in vars(wl).items():
        if CONSTANT.match(name):
            numbers = ", ".join(f"{float(number)!r}f" for number in np.ravel(value))
            form = "__device__ constexpr float {}[]" if np.ndim(value) else "constexpr float {}"
            lines.append(f"{form.format(name)} = {{{numbers}}};")
    return "\n".join([*lines, Path(__file__).with_name("cupy_kernels.cu").read_text()])


class Kernels:
    """The method with a workload's name computes it."""

    def __init__(self, width: int, height: int) -> None:
        self.plane = height, width
        module = cupy.RawModule(code=source(width, height), options=OPTIONS)
        self.kernel = functools.cache(module.get_function)
        self.lanczos = []
        for side in self.plane:
            first, weights = wl.lanczos_taps(side * 3 // 8)
            weights = np.ascontiguousarray(weights.T, np.float32)
            self.lanczos.append((cupy.asarray(first, np.int32), cupy.asarray(weights)))

    def map(self, kernel: str, dtype: type, shape: tuple[int, ...], *inputs: Tensor) -> Tensor:
        """A new array, made by one thread for each index of its first two axes."""
        out = cupy.empty(shape, dtype)
        grid = -(-shape[1] // BLOCK[0]), -(-shape[0] // BLOCK[1])
        self.kernel(kernel)(grid, BLOCK, (out, *inputs))
        return out

    def like(self, kernel: str, *inputs: Tensor) -> Tensor:
        return self.map(kernel, inputs[0].dtype, inputs[0].shape, *inputs)

    def floats(self, kernel: str, channels: int, *inputs: Tensor) -> Tensor:
        return self.map(kernel, np.float32, (*self.plane, channels), *inputs)

    def yuv_to_rgb(self, *planes: Tensor) -> Tensor:
        return self.map("yuv_to_rgb", np.uint8, (*self.plane, 3), *planes)

    def pq_tonemap(self, planes: Tensor) -> Tensor:
        return self.floats("pq_tonemap", 3, planes).reshape(planes.shape)

    def gauss(self, image: Tensor) -> Tensor:
        return self.map("gauss_across", np.uint8, self.plane, self.floats("gauss_down", 1, image))

    def unsharp(self, rgb: Tensor) -> Tensor:
        return self.like("unsharp_across", rgb, self.floats("unsharp_down", 1, rgb))

    def harris(self, image: Tensor) -> Tensor:
        return self.map("harris", np.float32, self.plane, self.floats("gradients", 2, image))

    def guided(self, image: Tensor) -> Tensor:
        lines = self.floats("guided_lines", 2, self.floats("guided_moments_down", 2, image))
        return self.like("guided", image, self.floats("guided_lines_down", 2, lines))

    def downscale(self, rgb: Tensor) -> Tensor:
        (height, width), (down, across) = self.plane, self.lanczos
        rows = self.map("shrink_down", np.float32, (height * 3 // 8, width * 3), rgb, *down)
        return self.map("shrink_across", np.uint8, (len(rows), width * 3 // 8, 3), rows, *across)

    def mandelbrot(self, *offsets: Tensor) -> Tensor:
        return self.map("mandelbrot", np.uint8, self.plane, *offsets)

    def raymarch(self, *offsets: Tensor) -> Tensor:
        return self.map("raymarch", np.uint8, (*self.plane, 3), *offsets)

    def equalize(self, image: Tensor) -> Tensor:
        counts = cupy.zeros(256, np.uint32)
        self.kernel("count_values")((1024,), (256,), (counts, image))
        return self.like("look_up", image, self.map("equalizing_curve", np.uint8, (1, 256), counts))


class Peer:
    def __init__(self, device: str) -> None:
        if device != "cuda":
            raise RuntimeError("CuPy has no CPU path")

    def variants(self, name: str, width: int, height: int) -> dict[str, Function]:
        kernels = Kernels(width, height)
        return {"RawModule": getattr(kernels, name, functools.partial(kernels.like, name))}

    def upload(self, array: wl.Array) -> Tensor:
        return cupy.asarray(array)

    def download(self, tensor: Tensor) -> wl.Array:
        return cupy.asnumpy(tensor)

    def on_stream(self, action: Callable[[int], None], after: Sequence[Tensor]) -> None:
        action(cupy.cuda.get_current_stream().ptr)

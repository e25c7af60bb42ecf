"""torch.compile: the shared formulas, and torch's own operators where they may do better."""

import functools
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as functional

from formulas import WIDE_STENCILS, Formulas, Loop, Taps, build
from gpu_peer import Function, Tensor
from workloads import Array

_compile = functools.partial(torch.compile, dynamic=False)


class Fused(Formulas):
    xp = torch

    def cast(self, values: Tensor, dtype: object) -> Tensor:
        return values.to(dtype)

    def pad(self, image: Tensor, dx: int, dy: int) -> Tensor:
        return functional.pad(image[None], (dx, dx, dy, dy), "replicate")[0]

    def histogram(self, image: Tensor) -> Tensor:
        return torch.histc(image.float(), 256, 0, 256).int()


class Operators(Fused):
    def separable(self, image: Tensor, taps_x: Taps, taps_y: Taps) -> Tensor:
        radius = len(taps_x) // 2
        image = self.pad(image.float(), radius, radius)[None, None]
        image = functional.conv2d(image, image.new_tensor(taps_y).view(1, 1, -1, 1))
        return functional.conv2d(image, image.new_tensor(taps_x).view(1, 1, 1, -1))[0, 0]

    def histogram(self, image: Tensor) -> Tensor:
        return torch.bincount(image.flatten(), minlength=256)

    def rotate(self, rgba: Tensor) -> Tensor:
        (u, v), (width, height) = self.turned(), self.size
        grid = torch.stack([u * (2 / width), v * (2 / height)], -1)[None]
        planes = rgba.permute(2, 0, 1)[None].float()
        turned = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
        return self.to_bytes(turned[0].permute(1, 2, 0)).contiguous()


OPERATORS = dict.fromkeys(WIDE_STENCILS, "conv2d") | {
    "equalize": "bincount",
    "rotate": "grid_sample",
}


def _repeat(loop: Loop) -> Function:
    """Python drives the loop, because unrolled whole it would take minutes to compile."""

    def steps(state: Tensor, x: Tensor, y: Tensor) -> Tensor:
        for _ in range(loop.unroll):
            state = loop.step(state, x, y)
        return state

    start, advance, finish = map(_compile, (loop.start, steps, loop.finish))

    def run(x: Tensor, y: Tensor) -> Tensor:
        state = start(x, y)
        for _ in range(loop.count // loop.unroll):
            state = advance(state, x, y)
        return finish(state, x, y)

    return run


class Peer:
    def __init__(self, device: str) -> None:
        self.device = device
        torch.set_grad_enabled(False)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = False  # It would miss the float tolerances.

    def variants(self, name: str, width: int, height: int) -> dict[str, Function]:
        styles = {"fused": Fused} | ({OPERATORS[name]: Operators} if name in OPERATORS else {})
        return {
            variant: build(style(self.upload, width, height), name, _compile, _repeat)
            for variant, style in styles.items()
        }

    def upload(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device, copy=True)

    def download(self, tensor: Tensor) -> Array:
        return tensor.cpu().numpy()

    def on_stream(self, action: Callable[[int], None], after: Sequence[Tensor]) -> None:
        action(torch.cuda.current_stream().cuda_stream)

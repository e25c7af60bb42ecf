"""JAX: the shared formulas under jit, and XLA's convolution where it may do better."""

from collections import deque
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import ExecutionContext, buffer_callback

from formulas import WIDE_STENCILS, Formulas, Loop, Taps, build
from gpu_peer import Function, Tensor
from workloads import Array


class Fused(Formulas):
    xp = jnp

    def cast(self, values: Tensor, dtype: object) -> Tensor:
        return values.astype(dtype)

    def pad(self, image: Tensor, dx: int, dy: int) -> Tensor:
        return jnp.pad(image, ((dy, dy), (dx, dx)), mode="edge")

    def histogram(self, image: Tensor) -> Tensor:
        # One for each row, so that the atomic additions seldom meet.
        return jax.vmap(lambda row: jnp.bincount(row, length=256))(image.astype(jnp.int32)).sum(0)


class Convolving(Fused):
    def separable(self, image: Tensor, taps_x: Taps, taps_y: Taps) -> Tensor:
        radius = len(taps_x) // 2
        image = self.pad(self.real(image), radius, radius)[None, None]
        for taps, shape in ((taps_y, (1, 1, -1, 1)), (taps_x, (1, 1, 1, -1))):
            kernel = jnp.array(taps, jnp.float32).reshape(shape)
            image = jax.lax.conv(image, kernel, (1, 1), "VALID", precision="highest")
        return image[0, 0]


def _repeat(loop: Loop) -> Function:
    def run(x: Tensor, y: Tensor) -> Tensor:
        def step(_: Tensor, state: Tensor) -> Tensor:
            return loop.step(state, x, y)

        state = jax.lax.fori_loop(0, loop.count, step, loop.start(x, y), unroll=loop.unroll)
        return loop.finish(state, x, y)

    return jax.jit(run)


class Peer:
    def __init__(self, device: str) -> None:
        jax.config.update("jax_platforms", device)
        self.actions: deque[Callable[[int], None]] = deque()

        # Only a callback from a compiled function is told XLA's stream.
        def act(context: ExecutionContext, *_: object) -> None:
            self.actions.popleft()(context.stream)

        token = jax.ShapeDtypeStruct((), jnp.int32)
        self.act = jax.jit(buffer_callback(act, token, has_side_effect=True))

    def variants(self, name: str, width: int, height: int) -> dict[str, Function]:
        styles = {"fused": Fused} | ({"conv": Convolving} if name in WIDE_STENCILS else {})
        return {
            variant: build(style(self.upload, width, height), name, jax.jit, _repeat)
            for variant, style in styles.items()
        }

    def upload(self, array: Array) -> Tensor:
        return jax.device_put(array)

    def download(self, tensor: Tensor) -> Array:
        return np.asarray(tensor)

    def on_stream(self, action: Callable[[int], None], after: Sequence[Tensor]) -> None:
        self.actions.append(action)
        self.act(*after)

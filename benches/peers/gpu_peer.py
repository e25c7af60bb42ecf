"""What the benchmark asks of a GPU library."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from workloads import Array

Tensor: TypeAlias = Any
"""An array of the library's, on its device."""
Function = Callable[..., Tensor]


class Library(Protocol):
    """One library on one device, `cuda` or `cpu`."""

    def variants(self, name: str, width: int, height: int) -> dict[str, Function]:
        """Ways to compute a workload, likeliest to win first. Each compiles when first called.

        They take the inputs or, if there are none, the float32 offsets of the pixel centres from
        the middle: a row for x and a column for y. As constants, a compiler could fold them.
        """

    def upload(self, array: Array) -> Tensor: ...

    def download(self, tensor: Tensor) -> Array: ...

    def on_stream(self, action: Callable[[int], None], after: Sequence[Tensor]) -> None:
        """Calls `action` with the CUDA stream, once the work that makes `after` is queued on it."""

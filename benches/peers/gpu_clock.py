"""Times work on a GPU with CUDA events, through the driver alone."""

import ctypes
import functools
import math
import queue
import statistics
import time
from collections.abc import Callable, Sequence
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

Lap = Callable[[], Sequence[Any]]
"""Starts one run on each set of images, and returns the outputs."""
OnStream = Callable[[Callable[[int], None], Sequence[Any]], None]

L2_CACHE_SIZE = 38  # A CUdevice_attribute.
CACHES_PER_LAP = 4
MOST_SETS = 64  # Bounds the queue. Only images far smaller than the default sizes reach it.
LAPS, SECONDS = 3, 0.1
HOLD_MICROSECONDS = 10_000


def sets(rotated_bytes: int, traffic: int) -> int:
    """How many sets of images, of `traffic` bytes each, take turns."""
    return min(max(math.ceil(rotated_bytes / traffic), 2), MOST_SETS)


def median_ms(sample: Callable[[], float]) -> float:
    """The median of samples in milliseconds, after one that warms up."""
    sample()
    samples: list[float] = []
    deadline = time.perf_counter() + SECONDS
    while len(samples) < LAPS or time.perf_counter() < deadline:
        samples.append(sample())
    return statistics.median(samples)


def host_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


class Cuda:
    """The first GPU's primary context, which the peers use too."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        device, context, l2_bytes = c_int(), c_void_p(), c_int()
        name = ctypes.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDeviceGetAttribute", byref(l2_bytes), L2_CACHE_SIZE, device)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.name, self.rotated_bytes = name.value.decode(), CACHES_PER_LAP * l2_bytes.value
        self.start, self.end = c_void_p(), c_void_p()
        for event in (self.start, self.end):
            self.call("cuEventCreate", byref(event), 0)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise OSError(f"{function} gave CUDA error {status}")

    def lap_ms(self, lap: Lap, on_stream: OnStream) -> float:
        """The stream sleeps first while the lap is queued, so that Python's time is not counted."""
        recorded: queue.Queue[None] = queue.Queue()

        def begin(stream: int) -> None:
            sleep = ctypes.CDLL(None).usleep
            self.call("cuLaunchHostFunc", c_void_p(stream), sleep, c_void_p(HOLD_MICROSECONDS))
            self.call("cuEventRecord", self.start, c_void_p(stream))
            recorded.put(None)

        def finish(stream: int) -> None:
            self.call("cuEventRecord", self.end, c_void_p(stream))
            recorded.put(None)

        on_stream(begin, [])
        recorded.get(timeout=10)  # A library may call back from another thread.
        on_stream(finish, lap())
        recorded.get(timeout=10)
        elapsed = c_float()
        self.call("cuEventSynchronize", self.end)
        self.call("cuEventElapsedTime", byref(elapsed), self.start, self.end)
        return elapsed.value

    def copy_ms(self, traffic: int) -> float:
        """A copy whose reads and writes add up to `traffic` bytes."""
        count, size = sets(self.rotated_bytes, traffic), traffic // 2
        pitch, memory = -(-size // 512) * 512, c_uint64()

        def lap() -> list[None]:
            for source in range(memory.value, memory.value + 2 * count * pitch, 2 * pitch):
                ends = c_uint64(source + pitch), c_uint64(source)
                self.call("cuMemcpyDtoDAsync_v2", *ends, c_size_t(size), None)
            return []

        self.call("cuMemAlloc_v2", byref(memory), c_size_t(2 * count * pitch))
        try:
            self.call("cuMemsetD8_v2", memory, 0x5A, c_size_t(2 * count * pitch))
            return median_ms(lambda: self.lap_ms(lap, lambda action, _: action(0))) / count
        finally:
            self.call("cuMemFree_v2", memory)


class Host:
    """Stands in for `Cuda` in a rehearsal on the CPU."""

    name, rotated_bytes = "simulated GPU", 0

    def copy_ms(self, traffic: int) -> float:
        source, target = (ctypes.create_string_buffer(traffic // 2) for _ in range(2))
        copy = functools.partial(ctypes.memmove, target, source, len(source))
        return median_ms(lambda: host_ms(copy))

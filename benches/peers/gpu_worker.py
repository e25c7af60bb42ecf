"""One peer on one workload, as a contender of turns.py: `PEER DEVICE WORKLOAD DEADLINE WxH...`.

It compiles and checks every variant that it can before DEADLINE, on the monotonic clock.
"""

import importlib
import json
import signal
import sys
import time
from dataclasses import dataclass

import numpy as np

import cases
import gpu_clock
from gpu_peer import Function, Library
from turns import READY, parse_size
from workloads import WORKLOADS, Array


@dataclass
class Case:
    """A size, and the variants that are right at it."""

    size: str
    inputs: list[Array]
    traffic: int
    right: dict[str, Function]


def _report(size: str, variant: str, **fields: object) -> None:
    print(json.dumps({"size": size, "variant": variant, **fields}), flush=True)


def _out_of_time(*_: object) -> None:
    raise TimeoutError("out of time")


def _prepare(library: Library, name: str, sizes: list[str], deadline: float) -> list[Case]:
    workload, prepared, entries = WORKLOADS[name], [], []
    for size in sizes:
        width, height = parse_size(size)
        inputs, expected = cases.load(workload, width, height)
        traffic = sum(array.nbytes for array in (*inputs, expected))
        x, y = (np.arange(side, dtype=np.float32) + 0.5 - side / 2 for side in (width, height))
        prepared.append(Case(size, inputs or [x, y[:, None]], traffic, {}))
        variants = library.variants(name, width, height).items()
        entries += [(rank, prepared[-1], expected, *entry) for rank, entry in enumerate(variants)]

    signal.signal(signal.SIGALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-6))
    for _, case, expected, variant, function in sorted(entries, key=lambda entry: entry[0]):
        try:
            if not signal.getitimer(signal.ITIMER_REAL)[0]:
                _out_of_time()
            out = library.download(function(*map(library.upload, case.inputs)))
            verdict = workload.tolerance.check(out, expected)
        except Exception as error:  # Each compiler has its own kinds.
            _report(case.size, variant, failure=f"{type(error).__name__}: {error}")
            continue
        if verdict.ok:
            case.right[variant] = function
        else:
            _report(case.size, variant, failure=f"wrong: {verdict.detail}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    return prepared


def _time(library: Library, cuda: gpu_clock.Cuda | None, case: Case, variant: str) -> None:
    function = case.right[variant]
    count = gpu_clock.sets(cuda.rotated_bytes if cuda else 0, case.traffic)
    sets = [[library.upload(array) for array in case.inputs] for _ in range(count)]

    def lap() -> list[object]:
        return [function(*inputs) for inputs in sets]

    def lap_ms() -> float:
        if cuda:
            return cuda.lap_ms(lap, library.on_stream)
        return gpu_clock.host_ms(lambda: [library.download(out) for out in lap()])

    def round_trip() -> Array:
        return library.download(function(*map(library.upload, case.inputs)))

    host_ms = gpu_clock.median_ms(lambda: gpu_clock.host_ms(round_trip))
    _report(case.size, variant, device_ms=gpu_clock.median_ms(lap_ms) / count, host_ms=host_ms)


def main(peer: str, device: str, name: str, deadline: str, *sizes: str) -> None:
    library: Library = importlib.import_module(f"peers_{peer}").Peer(device)
    cuda = gpu_clock.Cuda() if device == "cuda" else None
    prepared = _prepare(library, name, list(sizes), float(deadline))
    print(READY, flush=True)
    sys.stdin.readline()
    for case in prepared:
        for variant in case.right:
            _time(library, cuda, case, variant)


if __name__ == "__main__":
    main(*sys.argv[1:])

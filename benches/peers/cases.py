"""Inputs and reference outputs, cached under the system temporary directory."""

import getpass
import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np

import further
import photo
import workloads
from workloads import Array, Workload


def _cache_directory() -> Path:
    """A directory named after the code that fills it, so that no entry can go stale."""
    modules = photo, workloads, further
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)
    digest = hashlib.sha256(sources + np.__version__.encode()).hexdigest()[:12]
    directory = Path(tempfile.gettempdir()) / f"pixel-bench-{getpass.getuser()}-{digest}"
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def files(workload: Workload, width: int, height: int) -> tuple[list[Path], Path]:
    """The .npy files of the workload's inputs and of its expected output."""
    directory = _cache_directory() / f"{workload.name}-{width}x{height}"
    directory.mkdir(exist_ok=True)
    expected = directory / "expected.npy"
    if not expected.exists():
        inputs = workload.inputs(width, height)
        for index, array in enumerate(inputs):
            _save(directory / f"in{index}.npy", array)
        _save(expected, workload.reference(inputs, width, height))
    return sorted(directory.glob("in?.npy")), expected


def _save(path: Path, array: Array) -> None:
    partial = path.with_suffix(f".{os.getpid()}.npy")
    np.save(partial, np.ascontiguousarray(array))
    partial.replace(path)


def load(workload: Workload, width: int, height: int) -> tuple[list[Array], Array]:
    """The workload's inputs and its expected output."""
    inputs, expected = files(workload, width, height)
    return [np.load(path) for path in inputs], np.load(expected)

"""Inputs and reference outputs, cached under the system temporary directory."""

import getpass
import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np

import photo
import workloads
from workloads import Array, Workload


def _cache_directory() -> Path:
    """A directory named after the code that fills it, so that no entry can go stale."""
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in (photo, workloads))
    digest = hashlib.sha256(sources + np.__version__.encode()).hexdigest()[:12]
    directory = Path(tempfile.gettempdir()) / f"pixel-bench-{getpass.getuser()}-{digest}"
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def load(workload: Workload, width: int, height: int) -> tuple[list[Array], Array]:
    """The workload's inputs and its expected output."""
    path = _cache_directory() / f"{workload.name}-{width}x{height}.npz"
    if not path.exists():
        inputs = workload.inputs(width, height)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, *inputs, workload.reference(inputs, width, height))
        partial.replace(path)
    with np.load(path) as archive:
        *inputs, expected = (archive[f"arr_{i}"] for i in range(len(archive.files)))
    return inputs, expected

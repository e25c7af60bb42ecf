"""ISPC: compiles the kernels in `ispc/` for one job and calls them through ctypes.

Each kernel exports `run(inputs..., out)` and launches its bands of rows as tasks.
"""

import ctypes
import functools
import os
import platform
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from peer import Entry, Job

SOURCES = Path(__file__).parent / "ispc"

# The macros each kernel was tuned with.
KERNELS: dict[str, dict[str, int]] = {
    "harris": {"ROWS": 8},
    "guided": {"ROWS": 270},
    "mandelbrot": {"ROWS": 6, "BURST": 14},
    "raymarch": {"ROWS": 6},
}


def missing() -> str | None:
    """Why this peer cannot run here, if it cannot."""
    for tool in ("ispc", "cc"):
        if shutil.which(tool) is None:
            return f"`{tool}` is not on PATH"
    return None if platform.machine() == "x86_64" else "its kernels are set up for x86-64"


def _targets() -> list[str]:
    cpu = Path("/proc/cpuinfo")
    wide = cpu.exists() and "avx512bw" in cpu.read_text()
    return ["avx2-i32x8", "avx512skx-i32x16"] if wide else ["avx2-i32x8"]


def _build(job: Job, target: str) -> Entry:
    macros = {"WIDTH": job.width, "HEIGHT": job.height, "THREADS": job.threads, **KERNELS[job.name]}
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    with tempfile.TemporaryDirectory() as directory:
        kernel, library = Path(directory, "kernel.o"), Path(directory, "kernel.so")
        start = time.perf_counter()
        ispc = ["ispc", "-O3", "--pic", "--woff", f"--target={target}", *defines]
        subprocess.run([*ispc, SOURCES / f"{job.name}.ispc", "-o", kernel], check=True)
        link: list[str | Path]
        link = ["cc", "-O2", "-shared", "-fPIC", "-fopenmp", *defines, SOURCES / "tasks.c"]
        subprocess.run([*link, kernel, "-o", library], check=True)
        compile_ms = 1e3 * (time.perf_counter() - start)
        function = ctypes.CDLL(str(library)).run
    function.restype = None
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (*job.inputs, job.out)]
    return Entry(target, functools.partial(function, *pointers), compile_ms)


def entries(job: Job) -> Iterator[Entry]:
    # By default OpenMP spins for milliseconds, which stalls it whenever a core is shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    if job.name in KERNELS:
        for target in _targets():
            yield _build(job, target)

"""The library as a guest in VapourSynth's process."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

LIBRARY = os.path.abspath(os.environ["SHPIX_PLUGIN"])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files or /proc")


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@linux_only
def test_exports_only_its_entry_point() -> None:
    names = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY)
    assert names.split() == ["VapourSynthPluginInit2"]


@linux_only
def test_starts_no_thread() -> None:
    script = f"""
import os, vapoursynth as vs
vs.core.num_threads = 1
clip = vs.core.std.BlankClip(width=1920, height=1080, format=vs.GRAYS)
clip.get_frame(0)
before = len(os.listdir("/proc/self/task"))
vs.core.std.LoadPlugin({LIBRARY!r})
clip.shpix.Expr("X sin Y cos *").get_frame(1)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert output(sys.executable, "-c", script) == "0\n"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    output(sys.executable, Path(__file__).parent.with_name("pack.py"), LIBRARY, folder)
    [packed] = folder.glob("*.whl")
    return packed


@linux_only
def test_the_wheel_names_its_systems_and_licences(wheel: Path) -> None:
    assert "-py3-none-manylinux_2_" in wheel.name
    with zipfile.ZipFile(wheel) as files:
        texts = b"".join(files.read(name) for name in files.namelist() if "/licenses/" in name)
    assert b"LLVM Exceptions to the Apache 2.0 License" in texts
    assert b"Mozilla Public License Version 2.0" in texts


@linux_only
def test_vapoursynth_loads_the_wheel_by_itself(wheel: Path, tmp_path: Path) -> None:
    output(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, wheel)
    script = """
import vapoursynth as vs
print(vs.core.std.BlankClip(format=vs.GRAY8).shpix.Expr("6 7 *").get_frame(0)[0][0, 0])
"""
    plugins = str(tmp_path / "vapoursynth/plugins")
    assert output(sys.executable, "-c", script, VAPOURSYNTH_EXTRA_PLUGIN_PATH=plugins) == "42\n"

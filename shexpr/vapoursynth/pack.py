"""Packs the plugin as a wheel that VapourSynth loads by itself: `pack.py LIBRARY FOLDER`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PLUGIN = "shpix-vapoursynth"
# What the wheel holds besides crates, each with its text in licenses/.
NATIVE = {"LLVM": "Apache-2.0 WITH LLVM-exception AND BSD-3-Clause", "zstd": "BSD-3-Clause"}

Crate = dict[str, Any]


def pack(library: Path, folder: Path, scratch: Path) -> None:
    crates = linked_crates()
    [plugin] = [crate for crate in crates if crate["name"] == PLUGIN]
    stage = scratch / "stage"

    home = stage / "vapoursynth/plugins/shpix"
    home.mkdir(parents=True)
    subprocess.check_call(["strip", "-o", home / library.name, library])
    (home / "manifest.vs").write_text(f"[VapourSynth Manifest V1]\n{library.stem}\n")

    info = stage / f"shpix_vapoursynth-{plugin['version']}.dist-info"
    texts = copy_licenses(crates, info / "licenses")
    terms = sorted({*NATIVE.values(), *(crate["license"] for crate in crates)})
    write_lines(
        info / "METADATA",
        "Metadata-Version: 2.4",
        f"Name: {PLUGIN}",
        f"Version: {plugin['version']}",
        f"Summary: {plugin['description']}",
        "License-Expression: " + " AND ".join(f"({term})" for term in terms),
        *(f"License-File: {text}" for text in texts),
        "Requires-Python: >=3.12",
        "Requires-Dist: vapoursynth>=81",
    )
    write_lines(
        info / "WHEEL",
        "Wheel-Version: 1.0",
        "Generator: pack.py",
        "Root-Is-Purelib: false",
        f"Tag: py3-none-{sysconfig.get_platform().replace('-', '_')}",
    )
    run_tool("wheel", "pack", "--dest-dir", scratch, stage)
    # It tags the wheel with the oldest systems that can load it, and adds what those may lack.
    run_tool("auditwheel", "repair", "--wheel-dir", folder, *scratch.glob("*.whl"))


def linked_crates() -> list[Crate]:
    def cargo(*arguments: str) -> str:
        return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=HERE, text=True)

    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    known = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    return [each for each in known["packages"] if (each["name"], f"v{each['version']}") in linked]


def copy_licenses(crates: list[Crate], folder: Path) -> list[Path]:
    """Returns the files that it wrote, relative to `folder`."""
    shutil.copytree(HERE / "licenses", folder)
    for text in HERE.parents[1].glob("LICENSE-*"):
        shutil.copy(text, folder)
    notices = [f"{name}: {terms}" for name, terms in NATIVE.items()]
    notices.append("Rust's standard library: MIT OR Apache-2.0")
    for crate in filter(lambda crate: crate["source"], crates):
        name = f"{crate['name']}-{crate['version']}"
        texts = list(Path(crate["manifest_path"]).parent.glob("LICEN[CS]E*"))
        if not texts:
            sys.exit(f"{name} comes with no licence text")
        (folder / name).mkdir()
        for text in texts:
            shutil.copy(text, folder / name)
        source = crate["repository"] or "crates.io"
        notices.append(f"{name}: {crate['license']}, with its source at {source}")
    write_lines(folder / "NOTICE", "Besides shpix, this wheel contains:", "", *notices)
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def write_lines(path: Path, *lines: str) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


def run_tool(module: str, *arguments: str | Path) -> None:
    # auditwheel looks for patchelf on the path.
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command: list[str | Path] = [sys.executable, "-m", module, *arguments]
    subprocess.check_call(command, env=os.environ | {"PATH": path})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if sys.platform != "linux":
        sys.exit("wheels are made only on Linux; load the library with core.std.LoadPlugin")
    with tempfile.TemporaryDirectory() as scratch:
        pack(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))

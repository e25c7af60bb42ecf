"""Times the `shpix` command against `vips` and ffmpeg, reading and writing included.

Each peer runs its nearest filter, with the same JPEG quality and its fastest PNG compression.
Times are the best of a few runs, in seconds.
"""

import argparse
import shutil
import subprocess
import tempfile
import time

import cv2
import numpy as np

from workloads import picture

RUNS = 3
FFMPEG = "ffmpeg -v error -y"
# For shpix, vips and ffmpeg.
FILTERS = {
    "invert": ("invert", "invert {} {}", "negate"),
    "blur 2": ("gaussian_blur -s sigma=2", "gaussblur {} {} 2 --min-ampl 0.011", "gblur=2"),
    "blur 30": ("gaussian_blur -s sigma=30", "gaussblur {} {} 30 --min-ampl 0.011", "gblur=30"),
    "resize": ("resize -s scale=0.66667", "resize {} {} 0.66667", "scale=iw*2/3:-1:flags=lanczos"),
    "median": ("median", "rank {} {} 3 3 4", "median"),
}
# How vips and ffmpeg write each format.
WRITING = {
    "jpg": ("[Q=90]", "-q:v 2"),
    "png": ("[compression=1,filter=up]", "-compression_level 1 -pred up"),
    "y4m": (None, ""),
}
INPUTS = "64x64.png", "6000x4000.jpg", "3000x2000.png", "1920x1080.y4m"
FRAMES = 100


def _write(name: str, directory: str) -> None:
    size, extension = name.split(".")
    width, height = map(int, size.split("x"))
    # Making a whole large picture would take longer than the timing.
    tile = picture(min(width, 1000), min(height, 1000), 3, np.uint8)
    pixels = np.tile(tile, (height // 1000 + 1, width // 1000 + 1, 1))[:height, :width]
    if extension != "y4m":
        cv2.imwrite(f"{directory}/{name}", pixels)
        return
    frame = b"FRAME\n" + cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420).tobytes()
    with open(f"{directory}/{name}", "wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F25:1 C420jpeg\n".encode() + frame * FRAMES)


def _seconds(command: list[str], directory: str) -> str:
    if not command or not shutil.which(command[0]):
        return "-"
    times: list[float] = []
    while len(times) < RUNS and sum(times) < 1:
        start = time.perf_counter()
        subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{min(times):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shpix", help="the absolute path of the command")
    parser.add_argument("inputs", nargs="*", default=INPUTS, metavar="WxH.{jpg,png,y4m}")
    arguments = parser.parse_args()
    print(f"{'':26}{'shpix':>8}{'vips':>8}{'ffmpeg':>8}")
    with tempfile.TemporaryDirectory(prefix="pixel-bench-") as directory:
        for name in arguments.inputs:
            _write(name, directory)
            extension = name.split(".")[1]
            vips_options, ffmpeg_options = WRITING[extension]
            out = f"out.{extension}" if vips_options else "-"
            muxer = "" if vips_options else "-f yuv4mpegpipe"
            for title, (ours, vips, ffmpeg) in FILTERS.items():
                commands = (
                    [arguments.shpix, *f"apply {ours} {name} -o {out}".split()],
                    f"vips {vips.format(name, out + vips_options)}".split() if vips_options else [],
                    f"{FFMPEG} -i {name} -vf {ffmpeg} {ffmpeg_options} {muxer} {out}".split(),
                )
                cells = (f"{_seconds(command, directory):>8}" for command in commands)
                print(f"{name:16}{title:10}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()

"""Times the VapourSynth plugin at many sizes and in every format: `plugin.py LIBRARY`.

It prints nanoseconds for each pixel on one thread, for shpix and for `std.Expr` where that can
run the expression.
"""

import sys
import time

import vapoursynth as vs

FORMATS = vs.GRAY8, vs.GRAY10, vs.GRAY16, vs.GRAY32, vs.GRAYH, vs.GRAYS
SIZES = (64, 64), (17, 20_000), (1279, 720), (3840, 2160), (10_000, 10_000)
# Each expression with the arguments that `std.Expr` lacks.
EXPRESSIONS = {
    "point": ("x y + 0.4 *", {}),
    "clamped": ("x[-1,0] x[1,0] + x[0,-1] + y[0,1] + 4 /", {"boundary": 0}),
    "mirrored": ("x[-1,0] x[1,0] + x[0,-1] + y[0,1] + 4 /", {"boundary": 1}),
}
FRAMES = 4


def nanoseconds(clip: vs.VideoNode) -> str:
    clip.std.SetVideoCache(0)
    times = []
    for number in range(FRAMES):
        start = time.perf_counter_ns()
        clip.get_frame(number).close()
        times.append(time.perf_counter_ns() - start)
    return f"{min(times) / (clip.width * clip.height):10.2f}"


def main(library: str) -> None:
    core = vs.core
    core.num_threads = 1
    core.std.LoadPlugin(library)
    print(f"{'':20}{'std.Expr':>10}", *(f"{name:>10}" for name in EXPRESSIONS), sep="")
    for width, height in SIZES:
        for kind in FORMATS:
            shape = {"width": width, "height": height, "format": kind, "keep": True}
            clips = [core.std.BlankClip(color=color, **shape) for color in (1, 0)]
            ours = [core.shpix.Expr(clips, text, **more) for text, more in EXPRESSIONS.values()]
            peer = None if kind == vs.GRAY32 else core.std.Expr(clips, EXPRESSIONS["point"][0])
            cells = (nanoseconds(clip) if clip else f"{'-':>10}" for clip in (peer, *ours))
            print(f"{f'{width}x{height}':12}{kind.name:8}", *cells, sep="")


if __name__ == "__main__":
    main(*sys.argv[1:])

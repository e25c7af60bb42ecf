"""Makes clips of arrays, and arrays of clips."""

import numpy as np
import vapoursynth as vs
from numpy.typing import ArrayLike

core = vs.core


def noise(format: int, seed: int = 0, size: tuple[int, int] = (76, 12)) -> vs.VideoNode:
    """One frame that covers the format's range, in rows that are no whole number of vectors."""
    blank = core.std.BlankClip(None, *size, format=format, length=1)
    frame, random = blank.get_frame(0).copy(), np.random.default_rng(seed)
    is_float = blank.format.sample_type == vs.FLOAT
    for plane in map(np.asarray, frame):
        plane[:] = random.random(plane.shape) * (1 if is_float else 2**blank.format.bits_per_sample)
    return blank.std.ModifyFrame(blank, lambda n, f: frame)


def gray(rows: ArrayLike, format: int = vs.GRAYS) -> vs.VideoNode:
    blank = core.std.BlankClip(None, *np.shape(rows)[::-1], format=format, length=1)
    frame = blank.get_frame(0).copy()
    np.asarray(frame[0])[:] = rows
    return blank.std.ModifyFrame(blank, lambda n, f: frame)


def planes(clip: vs.VideoNode, n: int = 0) -> list[list[list[float]]]:
    return [np.asarray(plane).tolist() for plane in clip.get_frame(n)]


def first_row(clip: vs.VideoNode, n: int = 0) -> list[float]:
    return planes(clip, n)[0][0]

"""Times Halide, OpenCV and ISPC on each workload, and optionally candidates beside them.

Times are the best of many runs, in milliseconds. A ratio above 1 means the candidate is faster.
The exit status is 1 if any output of a candidate is wrong or missing. A peer entry with a wrong
output is reported and its time does not count.
"""

import argparse
import dataclasses
import json
import os
import re
import statistics
import sys
from pathlib import Path

import peers_halide
import peers_halide_auto
import peers_ispc
import peers_opencv
from further import FURTHER
from measure import Peers, Result, Timing, measure
from workloads import WORKLOADS

KNOWN = WORKLOADS | FURTHER
PEERS: Peers = {
    "halide": peers_halide.entries,
    "halide-auto": peers_halide_auto.entries,
    "opencv": peers_opencv.entries,
    "ispc": peers_ispc.entries,
}
COLUMNS = [*PEERS, "floor", "best peer", "hl compile", "auto compile"]
CANDIDATE_COLUMNS = ["candidate", "compile", "best/cand", "auto/cand"]
RATIOS = {"best-peer/candidate": None, "halide-auto/candidate": "halide-auto"}
MINIMUM_SIDE = 128  # The schedules assume room for a whole tile.


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    if not match or min(int(match[1]), int(match[2])) < MINIMUM_SIDE:
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, each at least {MINIMUM_SIDE}")
    return int(match[1]), int(match[2])


def _names(text: str) -> list[str]:
    names = list(FURTHER) if text == "further" else text.split(",")
    if unknown := [name for name in names if name not in KNOWN]:
        raise argparse.ArgumentTypeError(f"unknown {unknown}; choose from {', '.join(KNOWN)}")
    return names


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=_size, default=(1920, 1080), metavar="WxH")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), metavar="N")
    parser.add_argument(
        "--only",
        type=_names,
        default=list(WORKLOADS),
        metavar="A,B",
        help="workloads, or `further` for the second set",
    )
    parser.add_argument(
        "--candidate",
        action="append",
        default=[],
        metavar="COMMAND",
        help="may be repeated; see candidate.py for the protocol",
    )
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write every measurement")
    arguments = parser.parse_args()
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return arguments


def _print_row(name: str, cells: list[str]) -> None:
    widths = [max(len(title), 7) + 2 for title in COLUMNS + CANDIDATE_COLUMNS * len(cells)]
    widths[COLUMNS.index("best peer")] = len("halide-auto") + 2
    padded = (cell.rjust(width) for cell, width in zip(cells, widths, strict=False))
    print(name.ljust(11) + "".join(padded), flush=True)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _cells(result: Result) -> list[str]:
    def time_of(peer: str) -> str:
        if timing := result.best(peer):
            return _number(timing.best_ms, 3)
        return "WRONG" if any(timing.peer == peer for timing in result.timings) else "-"

    def compile_of(timing: Timing | None) -> str:
        return _number(timing.compile_ms if timing else None, 0)

    best = result.best()
    cells = [*map(time_of, PEERS), _number(result.floor_ms, 3), best.peer if best else "-"]
    cells += [compile_of(result.best("halide")), compile_of(result.best("halide-auto"))]
    for ours in result.candidates:
        cells += [_number(ours.best_ms, 3) if ours.ok else "WRONG", compile_of(ours)]
        cells += [_number(result.speedup(ours, peer), 2) for peer in RATIOS.values()]
    return cells


def _geometric_means(results: list[Result], index: int) -> dict[str, dict[str, float | None]]:
    means = {}
    for title, peer in RATIOS.items():
        speedups = (result.speedup(result.candidates[index], peer) for result in results)
        ratios = [ratio for ratio in speedups if ratio]
        value = statistics.geometric_mean(ratios) if ratios else None
        means[title] = {"value": value, "workloads": len(ratios)}
    return means


def main() -> int:
    arguments = _arguments()
    (width, height), threads = arguments.size, arguments.threads
    os.environ["HL_NUM_THREADS"] = str(threads)  # Read when the first pipeline runs.
    peers = dict(PEERS)
    if reason := peers_ispc.missing():
        print(f"notice: skipping ISPC because {reason}; some best-peer times will be too slow")
        del peers["ispc"]

    print(f"{width}x{height}, {threads} thread(s), milliseconds")
    _print_row("workload", COLUMNS + CANDIDATE_COLUMNS * len(arguments.candidate))
    results = []
    for name in arguments.only:
        result = measure(KNOWN[name], arguments.size, threads, peers, arguments.candidate)
        _print_row(name, _cells(result))
        results.append(result)

    for result in results:
        for timing in (*result.timings, *result.candidates):
            if not timing.ok:
                label = "WRONG" if timing in result.candidates else "not counted"
                print(
                    f"{label}: {result.workload}: {timing.peer} ({timing.variant}): {timing.detail}"
                )
    means = {}
    for index, command in enumerate(arguments.candidate):
        means[command] = _geometric_means(results, index)
        print(command)
        for title, mean in means[command].items():
            counted = f"{mean['workloads']} of {len(results)} workloads"
            print(f"  geometric mean {title}: {_number(mean['value'], 2)} ({counted})")
    if arguments.json:
        report = {"width": width, "height": height, "threads": threads, "geometric_means": means}
        report["results"] = [dataclasses.asdict(result) for result in results]
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(any(not ours.ok for result in results for ours in result.candidates))


if __name__ == "__main__":
    sys.exit(main())

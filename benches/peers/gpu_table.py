"""Prints the GPU benchmark's results."""

import statistics
from collections.abc import Callable, Sequence

from gpu_measure import MODES, Row

Column = Callable[[Row], float | None]

LEGEND = """\
Times are microseconds for one run on resident images, but milliseconds under `host`, which goes
from host memory to host memory. `copy` moves the same bytes on the device. `peer` is the best right
peer, and a ratio above 1 means that shpix is faster. `(n)` marks a mean over only n workloads."""


def print_failures(rows: Sequence[Row]) -> None:
    """One line for each cause, however many it struck."""
    causes: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        for timing in row.timings:
            if timing.failure:
                who = f"FAILED shpix {timing.contender}" if timing.contender in MODES else None
                who = who or f"not counted: {timing.contender} {timing.variant}".strip()
                why = timing.failure.partition("\n")[0][:160]
                causes.setdefault((who, why), []).append(f"{row.workload} {row.size}")
    for (who, why), struck in causes.items():
        print(f"{who} ({'all' if len(struck) == len(rows) else ', '.join(struck)}): {why}")


def _best(contenders: Sequence[str], time: str = "device_ms", scale: float = 1e3) -> Column:
    def column(row: Row) -> float | None:
        times = [getattr(timing, time) for timing in row.timings if timing.contender in contenders]
        return min((scale * ms for ms in times if ms), default=None)

    return column


def _ratio(above: Column, below: Column) -> Column:
    return lambda row: top / bottom if (top := above(row)) and (bottom := below(row)) else None


def _copy(row: Row) -> float | None:
    return row.copy_ms and 1e3 * row.copy_ms


def _number(value: float | None) -> str:
    return "-" if not value else f"{value:.{2 if value < 10 else 1 if value < 1000 else 0}f}"


def _mean(values: Sequence[float | None]) -> str:
    present = [value for value in values if value]
    if not present:
        return "-"
    count = f"({len(present)})" if len(present) < len(values) else ""
    return _number(statistics.geometric_mean(present)) + count


def print_tables(rows: Sequence[Row], peers: Sequence[str]) -> None:
    columns: dict[str, Column] = {"copy": _copy}
    columns |= {name: _best([name]) for name in (*MODES, *peers)}
    for title, rival in (("copy", _copy), ("peer", _best(peers))):
        columns |= {f"{title}/{mode}": _ratio(rival, columns[mode]) for mode in MODES}
    columns |= {
        "host exact": _best(["exact"], "host_ms", 1),
        "host peer": _best(peers, "host_ms", 1),
    }

    print(LEGEND)
    for size in dict.fromkeys(row.size for row in rows):
        chosen = [row for row in rows if row.size == size]
        values = [[column(row) for row in chosen] for column in columns.values()]
        cells = [[size, *(row.workload for row in chosen), "geometric mean"]]
        cells += [[t, *map(_number, v), _mean(v)] for t, v in zip(columns, values, strict=True)]
        widths = [max(map(len, column)) for column in cells]
        print()
        for name, *line in zip(*cells, strict=True):
            print(name.ljust(widths[0]), *map(str.rjust, line, widths[1:]), sep="  ")

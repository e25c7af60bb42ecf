"""Measures shpix and the peers on a GPU. It needs no package, and reports any that is missing."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import turns
from gpu_clock import Cuda, Host

HERE = Path(__file__).resolve().parent
REFERENCE = [sys.executable, str(HERE / "gpu_reference.py")]
MODES = ("exact", "fast")
# Many processes share the cores and the GPU's memory.
PYTHON_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "JAX_TRACEBACK_FILTERING": "off",
}


@dataclass
class Timing:
    """One implementation at one size. The times are None if it failed."""

    contender: str
    variant: str = ""
    device_ms: float | None = None
    host_ms: float | None = None
    failure: str | None = None


@dataclass
class Row:
    """One workload at one size. `inputs` is None if NumPy gave no reference."""

    workload: str
    size: str
    inputs: list[str] | None = None
    copy_ms: float | None = None
    timings: list[Timing] = field(default_factory=list)


@dataclass
class Benchmark:
    rows: list[Row]
    clock: Cuda | Host
    jobs: int

    def make_references(self, deadline: float) -> None:
        def make(row: Row) -> None:
            outcome = turns.run([*REFERENCE, row.workload, row.size], deadline, PYTHON_ENVIRONMENT)
            if outcome.failure:
                row.timings.append(Timing("reference", failure=outcome.failure))
            else:
                row.inputs = [line for line in outcome.lines if line]

        with ThreadPoolExecutor(self.jobs) as pool:
            list(pool.map(make, self.rows))

    def time_shpix(self, program: str, environment: Mapping[str, str], deadline: float) -> None:
        rounds = [
            (mode, size) for mode in MODES for size in dict.fromkeys(r.size for r in self.rows)
        ]
        for index, (mode, size) in enumerate(rounds):
            rows = {row.workload: row for row in self.rows if row.size == size}
            round_ends = turns.share(deadline, min(2 / (len(rounds) - index), 1))
            for names, done_by in turns.waves(list(rows), self.jobs, round_ends):
                self._shpix_wave(program, environment, mode, [rows[n] for n in names], done_by)

    def _shpix_wave(
        self,
        program: str,
        environment: Mapping[str, str],
        mode: str,
        rows: Sequence[Row],
        done_by: float,
    ) -> None:
        options = ["--math", mode, "--resident", str(self.clock.rotated_bytes)]
        options += ["--gpu" if isinstance(self.clock, Cuda) else "--simulated"]

        def command(row: Row) -> list[str]:
            directory = Path(scratch, row.workload)
            directory.mkdir()
            for path in map(Path, row.inputs or ()):
                (directory / path.name).symlink_to(path)
            noise = ["--noise"] if row.inputs is None else []
            return [
                program,
                *options,
                *noise,
                row.workload,
                str(directory),
                *row.size.split("x"),
                "4",
            ]

        def judge(row: Row, outcome: turns.Outcome) -> Timing:
            if not outcome.failure and row.inputs is not None:
                check = [*REFERENCE, row.workload, row.size, f"{scratch}/{row.workload}/out.npy"]
                outcome.failure = turns.run(check, done_by, PYTHON_ENVIRONMENT).failure
            if outcome.failure:
                return Timing(mode, failure=outcome.failure)
            report = outcome.reports()[-1]
            return Timing(mode, "", report["device_ms"], report["host_ms"])

        with tempfile.TemporaryDirectory(prefix="pixel-bench-") as scratch:
            deadlines = turns.share(done_by, 0.5), turns.share(done_by, 0.85)
            outcomes = turns.contest([command(row) for row in rows], *deadlines, environment)
            with ThreadPoolExecutor(self.jobs) as pool:
                timings = list(pool.map(judge, rows, outcomes))
        for row, outcome, timing in zip(rows, outcomes, timings, strict=True):
            row.timings.append(timing)
            if row.copy_ms is None and outcome.reports():
                row.copy_ms = self.clock.copy_ms(outcome.reports()[-1]["bytes"])

    def time_peer(self, peer: str, deadline: float) -> None:
        device = "cuda" if isinstance(self.clock, Cuda) else "cpu"
        rows: dict[str, dict[str, Row]] = {}
        for row in self.rows:
            if row.inputs is not None:  # Only right answers count.
                rows.setdefault(row.workload, {})[row.size] = row
        for names, done_by in turns.waves(list(rows), self.jobs, deadline):
            compiled_by, ready_by = turns.share(done_by, 0.6), turns.share(done_by, 0.7)
            worker = [sys.executable, str(HERE / "gpu_worker.py"), peer, device]
            commands = [[*worker, name, str(compiled_by), *rows[name]] for name in names]
            outcomes = turns.contest(commands, ready_by, done_by, PYTHON_ENVIRONMENT)
            for name, outcome in zip(names, outcomes, strict=True):
                for report in outcome.reports():
                    rows[name][report.pop("size")].timings.append(Timing(peer, **report))
                if outcome.failure:
                    for row in rows[name].values():
                        row.timings.append(Timing(peer, failure=outcome.failure))

"""Checks and times every peer, and the candidates, on one workload."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

import candidate
import cases
import floor
from peer import Entry, Job, aligned_copy
from workloads import Array, Verdict, Workload

Peers = Mapping[str, Callable[[Job], Iterator[Entry]]]

ROUNDS = 3  # Entries take turns, so that a burst of outside load cannot spoil only one of them.
SECONDS_PER_TURN = 0.08
SETTLE_SECONDS = 0.02  # Lets the previous entry's thread pool stop spinning.


@dataclass
class Timing:
    """One implementation's result. `best_ms` counts only if `ok`."""

    peer: str
    variant: str
    ok: bool
    detail: str
    compile_ms: float | None = None
    best_ms: float | None = None


@dataclass
class Result:
    """Everything measured for one workload."""

    workload: str
    floor_ms: float
    timings: list[Timing]
    candidates: list[Timing]

    def best(self, peer: str | None = None) -> Timing | None:
        """The fastest correct entry of one peer, or of them all."""
        correct = [t for t in self.timings if t.ok and peer in (None, t.peer)]
        return min(correct, key=lambda timing: cast(float, timing.best_ms), default=None)

    def speedup(self, ours: Timing, peer: str | None = None) -> float | None:
        """That entry's time over a candidate's, if the candidate is correct."""
        rival = self.best(peer)
        if rival and ours.ok:
            return cast(float, rival.best_ms) / cast(float, ours.best_ms)
        return None


def _take_turn(entry: Entry, timing: Timing) -> None:
    time.sleep(SETTLE_SECONDS)
    now = time.perf_counter()
    deadline = now + SECONDS_PER_TURN
    while now < deadline:
        start = time.perf_counter()
        entry.run()
        now = time.perf_counter()
        timing.best_ms = min(timing.best_ms or math.inf, 1e3 * (now - start))


def _verify(entry: Entry, job: Job, workload: Workload, expected: Array) -> Verdict:
    # Make every sample wrong first, so that nothing passes on what an earlier peer wrote.
    job.out[...] = np.nan if expected.dtype.kind == "f" else expected ^ 0x80
    try:
        entry.run()
    except Exception as error:  # An autoscheduled pipeline can fail its own bounds checks.
        return Verdict(False, str(error).strip())
    return workload.tolerance.check(job.out, expected)


def _run_candidate(command: str, job: Job, workload: Workload, expected: Array) -> Timing:
    time.sleep(SETTLE_SECONDS)
    try:
        out, best_ms, compile_ms = candidate.run(command, job)
    except candidate.CandidateError as error:
        return Timing("candidate", command, False, str(error))
    verdict = workload.tolerance.check(out, expected)
    return Timing("candidate", command, verdict.ok, verdict.detail, compile_ms, best_ms)


def measure(
    workload: Workload, size: tuple[int, int], threads: int, peers: Peers, commands: list[str]
) -> Result:
    inputs, expected = cases.load(workload, *size)
    inputs = [aligned_copy(array) for array in inputs]
    job = Job(workload.name, *size, threads, inputs, aligned_copy(expected))

    copies = [(entry, Timing("floor", entry.variant, True, "")) for entry in floor.entries(job)]
    field = []
    for name, entries in peers.items():
        for entry in entries(job):
            verdict = _verify(entry, job, workload, expected)
            timing = Timing(name, entry.variant, verdict.ok, verdict.detail, entry.compile_ms)
            field.append((entry, timing))

    challengers = []
    for round_index in range(ROUNDS):
        for entry, timing in copies + field:
            if timing.ok:
                _take_turn(entry, timing)
        if round_index == ROUNDS // 2:
            challengers = [_run_candidate(each, job, workload, expected) for each in commands]
    floor_ms = min(cast(float, timing.best_ms) for _, timing in copies)
    return Result(workload.name, floor_ms, [timing for _, timing in field], challengers)

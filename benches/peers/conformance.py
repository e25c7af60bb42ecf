"""Runs the test suite's binary away from its checkout."""

import re
from collections.abc import Mapping, Sequence

import turns

# These need cargo, the `shpix` command and a C compiler.
NEED_TOOLS = ("compile_errors", "command::", "mock_driver::")
NEEDS_PTXAS = "this test needs ptxas"


def run(
    command: Sequence[str], deadline: float, environment: Mapping[str, str]
) -> tuple[bool, str]:
    """Whether the tests passed, and a summary. `command` may start with compute-sanitizer."""
    skips = [f"--skip={name}" for name in NEED_TOOLS]
    outcome = turns.run([*command, *skips], deadline, {**environment, "SHPIX_WITHOUT_PTXAS": "1"})
    log = "\n".join(outcome.lines)
    _, *sections = re.split(r"^---- (\S+) stdout ----$", log, flags=re.M)
    failures = dict(zip(sections[::2], sections[1::2], strict=True))
    left_out = [name for name, text in failures.items() if NEEDS_PTXAS in text]
    for name, text in failures.items():
        if name not in left_out:
            print(f"FAILED {name}\n{text.strip()[:1000]}\n")
    findings = [line for line in outcome.lines if line.startswith("=========")]
    print(*findings[:100], sep="\n", end="\n" if findings else "")

    counts = re.search(r"^test result: \w+\. (\d+) passed; (\d+) failed", log, re.M)
    if not counts:
        print(*(line for line in outcome.lines if re.search("FAILED|running for", line)), sep="\n")
        passed = sum(line.endswith("... ok") for line in outcome.lines)
        return False, f"UNFINISHED after {passed} passed: {outcome.failure}"
    passed, failed = int(counts[1]), int(counts[2]) - len(left_out)
    summary = f"{passed} passed, {failed} failed, {len(left_out)} stopped where they need ptxas"
    ok = passed > 0 and not failed and (bool(left_out) or not outcome.failure)
    if findings:
        ok = ok and re.search(r"SUMMARY: 0 (errors|hazards)", findings[-1]) is not None
        summary += f"; {findings[-1].strip('= ')}"
    return ok, summary if ok else f"FAILED: {summary}"

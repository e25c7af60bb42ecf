"""`WORKLOAD WxH` prints the paths of the inputs, and `WORKLOAD WxH OUT.npy` checks an output.

It is a program so that many can run at once, and so that its caller needs no NumPy.
"""

import sys

import numpy as np

import cases
from turns import parse_size
from workloads import WORKLOADS


def main(name: str, size: str, out: str | None = None) -> None:
    inputs, expected = cases.files(WORKLOADS[name], *parse_size(size))
    if out is None:
        print(*inputs, sep="\n")
    elif not (verdict := WORKLOADS[name].tolerance.check(np.load(out), np.load(expected))).ok:
        sys.exit(f"wrong: {verdict.detail}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Measures a ca-tui binary against its speed targets, and prints a Markdown table. Linux only.

A figure is the median of its samples. Exits 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

import agents
import change_review
import changes
import evidence
import history
import logs
import memory
import sessions
from figure import HEADER

USUAL = [
    logs.tail,
    logs.flood,
    history.reports,
    history.crowd,
    history.year,
    evidence.evidence,
    changes.changes,
    change_review.change_review,
    change_review.tribunal,
    agents.questions,
    agents.runner,
    memory.memory,
    sessions.sessions,
]
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in [*USUAL, history.tenfold, agents.soak]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, help="default: all but tenfold and soak")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the data; 0.05 gives a quick trial"
    )
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} is not a file; build it with `cargo build --release`")
    print(HEADER)
    any_missed = False
    for benchmark in [BENCHMARKS[name] for name in arguments.only] if arguments.only else USUAL:
        for figure in benchmark(arguments.binary, arguments.scale):
            print(figure.row(), flush=True)
            any_missed |= figure.is_missed
    return int(any_missed)


if __name__ == "__main__":
    sys.exit(main())

"""Preparing a change's review, and the time between its calls and between a tribunal's."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from changes import write_files
from figure import Figure
from sandbox import sandbox

AGENT = """date +%s%N >>"$HOME/calls-$CA_TUI_ROLE"; cat >/dev/null; echo '{"status": "complete", "findings": []}'"""


def change_review(binary: Path, scale: float) -> Iterator[Figure]:
    count = max(int(200 * scale), 6)
    with sandbox(binary) as box:
        box.install_script("agent", AGENT)
        box.configure("[agent]\ncommand = ['agent']")
        write_files(box, count, "before")
        box.execute(["git", "add", "--all"], box.project)
        box.make_repository(box.project)
        write_files(box, count, "after")
        preparing = [box.ms_to_run("changes", "review", "--dry-run") for _ in range(5)]
        yield Figure(f"Preparing the review of {500 * count:,} changed lines", preparing, limit=1000)
        box.run("changes", "review")
        starts = [map(int, calls.read_text().split()) for calls in box.home.glob("calls-*")]
        gaps = [(later - earlier) / 1e6 for reviewer in starts for earlier, later in pairwise(reviewer)]
        yield Figure("That review, from one call to the next", gaps, limit=50)


def tribunal(binary: Path, scale: float) -> Iterator[Figure]:
    lenses = ["appsec", "migration", "coverage"]
    with sandbox(binary) as box:
        box.install_script("agent", AGENT)
        box.configure("[agent]\ncommand = ['agent']")
        write_files(box, max(int(200 * scale), 6), "before")
        box.make_repository(box.project)
        gaps: list[float] = []
        for _ in range(5):
            box.run("report", "tribunal", "--lenses", ",".join(lenses))
            starts = [int((box.home / f"calls-{lens}").read_text().split()[-1]) for lens in lenses]
            gaps += [(later - earlier) / 1e6 for earlier, later in pairwise(starts)]
        yield Figure("A tribunal, from one wave's call to the next", gaps, limit=50)

"""The cockpit with a long past: many reviews, reports and projects."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fixtures
from figure import Figure
from sandbox import Sandbox, sandbox, write
from terminal import Terminal


def await_quiet(terminal: Terminal) -> None:
    """Until the program has finished reading in the background."""
    for _ in range(240):
        before = terminal.cpu_seconds()
        terminal.rest(0.5)
        if terminal.cpu_seconds() - before < 0.05:
            return


def ms_to_open(box: Sandbox, keys: bytes, wanted: str) -> float:
    with Terminal(box, box.binary) as terminal:
        terminal.send(keys)
        return terminal.ms_until(wanted, terminal.started)


def reports(binary: Path, scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        count = max(int(1_000 * scale), 30)
        fixtures.reports(box.project, box.make_repository(box.project), count)
        listed = box.json("report", "list")["reports"]
        assert [report["findings"]["total"] for report in listed] == [36] * count
        name, newest = f"{count:,} reports", fixtures.report_mark(0)
        yield Figure(
            f"{name}: list and newest report", [ms_to_open(box, b"3", newest) for _ in range(7)], limit=50
        )
        yield Figure(f"{name}: all parsed", [box.ms_to_run("report", "list") for _ in range(5)], limit=1_000)
        with Terminal(box, box.binary) as terminal:
            await_quiet(terminal)
            terminal.ms_for_key("3", newest)
            moves = [terminal.ms_for_key("j", fixtures.report_mark(age)) for age in range(1, 26)]
            yield Figure(f"{name}: move to the next", moves, limit=16.7)


def crowd(binary: Path, scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        count, projects = max(int(1_000 * scale), 2), max(int(20 * scale), 1)
        folders = [box.project, *(box.home / f"project-{number}" for number in range(1, projects))]
        for number, folder in enumerate(folders):
            fixtures.reports(folder, box.make_repository(folder), count // projects)
            write(folder / ".codearbiter/open-questions.md", f"- [CONFIRM-01] Which licence{number:03}?\n")
        fixtures.past_reviews(box.reviews, count, projects)
        box.configure(f"projects = {json.dumps([str(folder) for folder in folders])}")
        # Every project adds a question and a blocking report to the Inbox.
        everything = f"Inbox ({2 * projects})"
        first = [ms_to_open(box, b"", "licence0") for _ in range(7)]
        whole = [ms_to_open(box, b"", everything) for _ in range(3)]
        with Terminal(box, box.binary) as terminal:
            terminal.ms_until(everything, terminal.started)
            await_quiet(terminal)
            tabs = {"2": "past-00000", "1": "licence0"}
            keys = [terminal.ms_for_key(key, wanted) for _ in range(12) for key, wanted in tabs.items()]
            name = f"{count:,} reviews, {count:,} reports, {projects} projects"
            yield from [
                Figure(f"{name}: first screen", first, limit=50),
                Figure(f"{name}: whole Inbox", whole),
                Figure(f"{name}: key", keys, limit=5),
                Figure(f"{name}: idle CPU", [terminal.idle_cpu_percent()], "%"),
                Figure(f"{name}: peak memory", [terminal.peak_mib()], "MiB"),
                Figure(f"{name}: `status --line`", [box.ms_to_run("status", "--line") for _ in range(3)]),
            ]


def tenfold(binary: Path, scale: float) -> Iterator[Figure]:
    usual = list(crowd(binary, scale))
    yield from usual
    limits = {"%": 0.5, "MiB": 100}
    for small, large in zip(usual, crowd(binary, 10 * scale), strict=True):
        if large.unit in limits:
            yield replace(large, limit=limits[large.unit])
        else:
            yield replace(large, limit=10 * small.value, basis="10 × the above")


def year(binary: Path, scale: float) -> Iterator[Figure]:
    """`status --line` with one question behind it, and with a long journal and many closed ones."""
    rows, questions = int(100_000 * scale), int(10_000 * scale)
    with sandbox(binary) as fresh, sandbox(binary) as used:
        for box in (fresh, used):
            box.make_repository(box.project)
            box.run("question", "ask", "--task", "cache", "Where?")
            box.run("question", "answer", "cache", "On disk.")
            box.run("question", "next")
        state = used.home / ".local/state/ca-tui"
        entries = [json.loads(line) for line in (state / "journal.jsonl").read_text().splitlines()]
        with (state / "journal.jsonl").open("a") as journal:
            for row in range(rows):
                journal.write(json.dumps({**entries[row % len(entries)], "id": f"{row // 2:012x}"}) + "\n")
        closed = next(state.glob("questions/*/closed/*.json"))
        record = json.loads(closed.read_text())
        for name in (f"q-{number:012x}" for number in range(questions)):
            closed.with_stem(name).write_text(json.dumps({**record, "id": name}))
        first = used.ms_to_run("status", "--line")
        pairs = [[box.ms_to_run("status", "--line") for box in (fresh, used)] for _ in range(15)]
        before = Figure("`status --line`, fresh", [pair[0] for pair in pairs])
        name = f"`status --line` after {rows:,} journal rows and {questions:,} closed questions"
        yield before
        yield Figure(name, [pair[1] for pair in pairs], limit=2 * before.value, basis="2 × fresh")
        yield Figure("The same, the first time", [first])

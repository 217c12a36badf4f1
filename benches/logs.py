"""Following logs: one beside less and lnav, and four under a flood."""

import multiprocessing
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import fixtures
from figure import Figure
from sandbox import append, memory_mib, sandbox
from terminal import NeverShown, Terminal

PEERS = {"less": ["+F"], "lnav": []}
FLOOD_SECONDS = 10


@dataclass
class Following:
    opening: Figure
    line: Figure
    idle: Figure
    memory: Figure

    def __iter__(self) -> Iterator[Figure]:
        return iter((self.opening, self.line, self.idle, self.memory))


def follow(binary: Path, program: str, lines: int) -> Following:
    with sandbox(binary) as box:
        log = fixtures.workspace(box.reviews / "project", "lockers", "coherence", datetime.now())
        hundred = "".join(fixtures.activity(f"reading section {n} of the booking flow") for n in range(100))
        append(log, hundred * (lines // 100) + fixtures.activity("the-last-line"))
        command = (
            [shutil.which(program) or program, *PEERS[program], log] if program in PEERS else [box.binary]
        )
        openings = []
        for _ in range(7):
            with Terminal(box, *command) as terminal:
                openings.append(terminal.ms_until("the-last-line", terminal.started))
        with Terminal(box, *command) as terminal:
            terminal.ms_until("the-last-line", terminal.started)
            terminal.rest(1)
            marks = [f"mark-{number:02}" for number in range(25)]
            delays = [
                terminal.ms_to_show(mark, partial(append, log, fixtures.activity(mark))) for mark in marks
            ]
            name = f"{program}, {lines:,} lines"
            return Following(
                Figure(f"{name}: open", openings),
                Figure(f"{name}: line to screen", delays),
                Figure(f"{name}: idle CPU", [terminal.idle_cpu_percent()], "%"),
                Figure(f"{name}: peak memory", [terminal.peak_mib()], "MiB"),
            )


def tail(binary: Path, scale: float) -> Iterator[Figure]:
    openings = []
    for lines in (300, max(int(1_000_000 * scale), 400)):
        ours = follow(binary, "ca-tui", lines)
        peers = {peer: follow(binary, peer, lines) for peer in PEERS if shutil.which(peer)}
        if less := peers.get("less"):
            ours.line = replace(ours.line, limit=2 * less.line.value, basis="2 × less")
        if (lnav := peers.get("lnav")) and lines > 300:
            ours.opening = replace(ours.opening, limit=lnav.opening.value / 25, basis="lnav / 25")
            ours.idle = replace(ours.idle, limit=lnav.idle.value / 5, basis="lnav / 5")
            ours.memory = replace(ours.memory, limit=lnav.memory.value / 4, basis="lnav / 4")
        for following in (ours, *peers.values()):
            yield from following
        openings.append(ours.opening)
    short, long = openings
    yield Figure(
        "Opening the long log", long.samples, limit=1.2 * short.value, basis="300 lines, and 20% for noise"
    )


def pour(logs: list[Path], blocks: int) -> None:
    """Each block is 250 KB with one priced call and one finding, so that a missed line shows in the totals."""
    line = fixtures.activity("reading the section on how a locker is reserved and released")
    start = time.perf_counter()
    for block in range(1, blocks + 1):
        found = fixtures.event("round_findings", round_number=block, issues={"HIGH": 1})
        for log in logs:
            append(log, line * (250_000 // len(line)) + fixtures.logged("  Reviewer done ($1.00)") + found)
        time.sleep(max(0, start + FLOOD_SECONDS * block / blocks - time.perf_counter()))


def flood(binary: Path, scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        blocks, now = max(int(200 * scale), 2), datetime.now()
        dimensions = [*fixtures.DIMENSIONS, "crosscutting"]
        logs = [fixtures.workspace(box.reviews / "project", "lockers", name, now) for name in dimensions]
        with Terminal(box, box.binary) as terminal:
            terminal.ms_until("robustness", terminal.started)
            writer = multiprocessing.Process(target=pour, args=(logs, blocks), daemon=True)
            writer.start()
            keys, resident = [], []
            while writer.is_alive():
                keys.append(terminal.ms_for_key("z", lambda text: text.count("╭") == 1))
                keys.append(terminal.ms_for_key("z", lambda text: text.count("╭") >= len(logs)))
                resident.append(memory_mib(terminal.pid, "VmRSS"))

            def wrong_totals(text: str) -> int:
                return sum(len(logs) - text.count(total) for total in (f"${blocks}.00", f"{blocks} high"))

            with suppress(NeverShown):
                terminal.ms_until(lambda text: wrong_totals(text) == 0, time.perf_counter())
            name = f"{blocks} MB flood"
            yield Figure(f"{name}: key", keys, limit=50)
            yield Figure(f"{name}: peak memory", [terminal.peak_mib()], "MiB")
            yield Figure(
                f"{name}: growth in the second half", [resident[-1] - resident[len(resident) // 2]], "MiB", 1
            )
            yield Figure(
                f"{name}: wrong costs or counts", [wrong_totals(terminal.screen.text())], "totals", 0
            )

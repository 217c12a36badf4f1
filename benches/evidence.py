"""The code beside a finding, in a long file that has changed since its report."""

import re
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from figure import Figure
from sandbox import sandbox, write
from terminal import Terminal

FINDINGS = 25
# Magenta, which the code view gives to keywords.
KEYWORD_COLOUR = re.compile(rb"\x1b\[[0-9;]*38;5;5[;m]")


def function(number: int) -> str:
    return f'fn part{number}(seats: &[Seat]) -> u32 {{\n    let total{number} = count(seats, "row");\n}}\n\n'


def ms_to_colour(terminal: Terminal, key: bytes) -> float:
    terminal.rest(0.1)
    start = perf_counter()
    terminal.send(key)
    terminal.listen(0.5)
    return (next(at for at, output in terminal.arrivals if KEYWORD_COLOUR.search(output)) - start) * 1000


def evidence(binary: Path, scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        count = max(int(5_000 * scale), 100 * FINDINGS)
        source = box.project / "src/long.rs"
        text = "".join(map(function, range(count)))
        write(source, text)
        box.execute(["git", "add", "--all"], box.project)
        commit = box.make_repository(box.project)
        write(source, "use crate::Seat;\n" + text.replace("000 = count", "000 = recount"))
        places = [count // FINDINGS * number + 50 for number in range(FINDINGS)]
        rows = "".join(f"| MEDIUM | Fault {n:02} | `src/long.rs:{4 * at + 2}` |\n" for n, at in enumerate(places))
        report = f"---\nsource_commit: {commit}\n---\n\n| Severity | Finding | Location |\n|---|---|---|\n{rows}"
        write(box.project / ".codearbiter/checkpoints/2026-01-01.md", report)
        name = f"A file of {4 * count:,} lines"

        opened, first_colours = [], []
        for _ in range(5):
            with Terminal(box, box.binary) as terminal:
                terminal.send(b"3")
                terminal.listen(1)
                arrivals = terminal.arrivals
                coloured = [at for at, output in arrivals if KEYWORD_COLOUR.search(output)][-1]
                opened.append(terminal.ms_until(f"total{places[0]} ", terminal.started))
                first_colours.append((coloured - terminal.started) * 1000 - opened[-1])
        yield Figure(f"{name}: from starting to a finding's code", opened)
        yield Figure(f"{name}: then its colour, with the grammar to load", first_colours)
        with Terminal(box, box.binary) as terminal:
            terminal.ms_for_key("3", f"total{places[0]} ")
            moves = [terminal.ms_for_key("]", f"total{at} ") for at in places[1:13]]
            colours = [ms_to_colour(terminal, b"]") for _ in places[13:]]
        yield Figure(f"{name}: the next finding", moves, limit=16.7)
        yield Figure(f"{name}: the next finding, in colour", colours, limit=50)

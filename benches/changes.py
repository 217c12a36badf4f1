"""A large uncommitted change, in the Changes tab."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from figure import Figure
from sandbox import Sandbox, append, sandbox, write
from terminal import Terminal


def write_files(box: Sandbox, count: int, word: str) -> None:
    for number in range(count):
        lines = (f"pub fn seat_{i}(row: u32) -> u32 {{ {word}(row) + {i} }} // part {number}\n" for i in range(250))
        write(box.project / f"part{number:05}.rs", "".join(lines))


def rewritten(binary: Path, count: int) -> list[Figure]:
    with sandbox(binary) as box:
        write_files(box, count, "before")
        box.execute(["git", "add", "--all"], box.project)
        box.make_repository(box.project)
        write_files(box, count, "after")
        name, everything = f"{500 * count:,} changed lines in {count:,} files", f"· {count} files ─"
        first, whole, memory = [], [], []
        for _ in range(5):
            with Terminal(box, box.binary, "changes") as terminal:
                first.append(terminal.ms_until("seat_1(row", terminal.started))
                whole.append(terminal.ms_until(everything, terminal.started))
                terminal.rest(0.5)
                memory.append(terminal.peak_mib())
        with Terminal(box, box.binary, "changes") as terminal:
            terminal.ms_until(everything, terminal.started)
            moves = [terminal.ms_for_key("j", f"// part {number} ") for number in range(1, min(count, 20))]
            terminal.send(b"g")
            edited = box.project / "part00000.rs"
            edits = [terminal.ms_to_show(f"+{251 + n} -250", partial(append, edited, "more\n")) for n in range(10)]
            idle = terminal.idle_cpu_percent()
        return [
            Figure(f"{name}: first changed line", first),
            Figure(f"{name}: every file counted", whole),
            Figure(f"{name}: peak memory", memory, "MiB"),
            Figure(f"{name}: the next file", moves),
            Figure(f"{name}: an edit, to screen", edits),
            Figure(f"{name}: idle CPU, without git's", [idle], "%"),
        ]


def changes(binary: Path, scale: float) -> Iterator[Figure]:
    count = max(int(200 * scale), 3)
    usual = rewritten(binary, count)
    yield from usual
    for small, large in zip(usual[:3], rewritten(binary, 10 * count), strict=False):
        yield replace(large, limit=10 * small.value, basis="10 × the above")

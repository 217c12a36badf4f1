"""What agents wait for: questions, hooks, the status line and the review runner."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import fixtures
from figure import Figure
from sandbox import Sandbox, append, memory_mib, sandbox, write
from terminal import Terminal

# It always finds something and never fixes it, so a review runs to its cap.
AGENT = """date +%s%N >> "$HOME/calls-$CA_TUI_DIMENSION"
cat > /dev/null
echo '{"findings": [{"title": "Holds never end", "body": "Nothing ends one.", "priority": "HIGH"}], "replies": []}'
"""


def park(box: Sandbox, task: str) -> None:
    append(box.project / "active.md", fixtures.parked_task(task))


def ask(box: Sandbox, task: str) -> None:
    box.run("question", "ask", "--task", task, "Where should it live?")


def questions(binary: Path, _scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        fixtures.reports(box.project, box.make_repository(box.project), 30)
        fixtures.past_reviews(box.reviews, 10, 1)
        write(box.project / "active.md", "".join(fixtures.parked_task(f"task-{n}") for n in range(3)))
        yield Figure("`status --line`", [box.ms_to_run("status", "--line") for _ in range(25)], limit=20)
        payload = json.dumps(
            {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(box.project)}
        )
        yield Figure(
            "A hook with nothing to do", [box.ms_to_run("hook", stdin=payload) for _ in range(25)], limit=10
        )

        box.install_script("gh", 'date >> "$HOME/gh-calls"; exec sleep 20')
        with Terminal(box, box.binary) as terminal:
            terminal.ms_until("task-0", terminal.started)
            tabs = {"4": "task-0", "3": fixtures.report_mark(0)}
            terminal.ms_for_key("3", tabs["3"])
            keys = [terminal.ms_for_key(key, wanted) for _ in range(12) for key, wanted in tabs.items()]
            assert (box.home / "gh-calls").exists()
            yield Figure("A key while `gh` hangs", keys, limit=16.7)

            terminal.ms_for_key("1", "task-0")
            for name, cause in {"A task parked in `active.md`": park, "`question ask`": ask}.items():
                tasks = [f"{cause.__name__}-{number:02}" for number in range(12)]
                delays = [terminal.ms_to_show(task, partial(cause, box, task)) for task in tasks]
                yield Figure(f"{name} to screen", delays, limit=50)


def await_end_of_review(box: Sandbox, rest: Callable[[float], None] = time.sleep) -> None:
    deadline = time.perf_counter() + 60
    while True:
        logs = [log.read_text() for log in box.reviews.glob("*/*/progress.log")]
        if len(logs) == len(fixtures.DIMENSIONS) and all("REVIEW DONE" in log for log in logs):
            return
        assert time.perf_counter() < deadline, "the review did not finish"
        rest(0.2)


def prepare_review(box: Sandbox) -> None:
    box.install_script("agent", AGENT)
    box.configure('[agent]\ncommand = ["agent"]')
    write(box.project / "spec.md", fixtures.Prose().take(3_000))


def runner(binary: Path, _scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        prepare_review(box)
        box.run("review", "start", "spec.md", "--degree", "deep")
        await_end_of_review(box)
        starts = [map(int, calls.read_text().split()) for calls in box.home.glob("calls-*")]
        gaps = [(later - earlier) / 1e6 for dimension in starts for earlier, later in pairwise(dimension)]
        yield Figure("The runner, from one call to the next", gaps, limit=50)


def children(pid: int) -> int:
    count = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            count += f"\nPPid:\t{pid}\n" in status.read_text()
    return count


def start_from_cockpit(terminal: Terminal) -> None:
    """So that the runners are the cockpit's own children."""
    for key, wanted in [("o", "spec.md"), ("\r", "How hard"), ("2", "enter confirm")]:
        terminal.send(key.encode())
        terminal.ms_until(wanted, time.perf_counter())
    terminal.rest(0.3)
    terminal.send(b"\r")


def holdings(pid: int) -> dict[str, float]:
    descriptors = [info.read_text() for info in Path(f"/proc/{pid}/fdinfo").iterdir()]
    return {
        "MiB": memory_mib(pid, "VmRSS"),
        "descriptors": len(descriptors),
        "watches": sum(info.count("inotify wd:") for info in descriptors),
        "children or zombies": children(pid),
        "threads": len(list(Path(f"/proc/{pid}/task").iterdir())),
    }


def soak(binary: Path, scale: float) -> Iterator[Figure]:
    """Each review is deleted once it has ended, so that whatever the cockpit still holds of it is a leak."""
    with sandbox(binary) as box, Terminal(box, box.binary) as terminal:
        prepare_review(box)
        terminal.ms_until("Nothing is waiting", terminal.started)
        terminal.send(b"2")
        held, end = [], time.perf_counter() + 20 * 60 * scale
        while time.perf_counter() < end:
            start_from_cockpit(terminal)
            await_end_of_review(box, terminal.rest)
            terminal.rest(2)
            shutil.rmtree(box.reviews / "project")
            terminal.rest(2)
            held.append(holdings(terminal.pid))
        warm = held[len(held) // 10]
        for unit, last in held[-1].items():
            yield Figure(
                f"Growth over {len(held)} reviews", [last - warm[unit]], unit, 1 if unit == "MiB" else 0
            )

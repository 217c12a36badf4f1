"""Generated reviews, reports, memories and transcripts. The same arguments give the same text."""

import itertools
import json
import os
import random
from datetime import date, datetime, timedelta
from pathlib import Path

from sandbox import append, write

DIMENSIONS = ["coherence", "structure", "robustness"]
UNITS = [
    "security-reviewer",
    "auth-crypto-reviewer",
    "dependency-reviewer",
    "migration-reviewer",
    "coverage-auditor",
    "architecture-drift-reviewer",
]
# A turn of this length, with its role and its newline, fills one chunk of the index.
TURN_CHARS = 1_391


class Prose:
    """Made-up words whose frequencies follow Zipf's law, as those of real text do."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=2 + rank % 3)) for rank in range(30_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def take(self, count: int) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=count))


def logged(message: str) -> str:
    return f"[{datetime.now():%H:%M:%S}] {message}\n"


def activity(words: str) -> str:
    return logged(f"    [30s] reviewer: {words}")


def event(kind: str, **fields: object) -> str:
    return logged(f"EVENT: {json.dumps({'type': kind, **fields})}")


def workspace(root: Path, title: str, dimension: str, started: datetime) -> Path:
    """Returns its log."""
    folder = root / f"{title}-{dimension}-{started:%Y%m%d-%H%M%S}"
    write(folder / ".mode", dimension)
    write(folder / ".depth", "standard")
    opening = logged(f"Review ({dimension}): {folder}")
    write(folder / "progress.log", opening + event("dimension_start", dimension=dimension, degree="standard"))
    return folder / "progress.log"


def past_reviews(root: Path, count: int, projects: int) -> None:
    """Each has three finished dimensions with eight findings and 130 lines of log."""
    prose, ids = Prose(), [f"R1-{number:02}" for number in range(1, 9)]
    entry = "### {}: {}\n- **Raised:** Round 1\n- **Status:** VERIFIED\n- **Priority:** HIGH\n\n"
    raised = [
        {
            "event": "issue_raised",
            "round": 1,
            "id": id,
            "priority": "HIGH",
            "title": prose.take(6),
            "body": prose.take(80),
        }
        for id in ids
    ]
    tracker = "# Design Review Tracker\n\n## Issues\n\n" + "".join(
        entry.format(r["id"], r["title"]) for r in raised
    )
    responses = "".join(json.dumps(finding) + "\n" for finding in raised)
    call = "".join(activity(prose.take(8)) for _ in range(20)) + logged("  Reviewer done ($2.00)")
    ending = event("dimension_done", total_rounds=3, cost=12, issues=len(ids)) + logged("REVIEW DONE")
    newest = datetime.now() - timedelta(days=2)
    for number, dimension in itertools.product(range(count), DIMENSIONS):
        started = newest - timedelta(hours=number)
        log = workspace(root / f"project-{number % projects}", f"past-{number:05}", dimension, started)
        append(log, call * 6 + ending)
        write(log.with_name("tracker.md"), tracker)
        write(log.parent / "responses/reviewer-1.jsonl", responses)
        for path in (log, log.parent):
            os.utime(path, (started.timestamp(), started.timestamp()))


def report_mark(age: int) -> str:
    """Words in the worst finding of the report that is `age` days old, and in no other."""
    return f"Leak{age:05}"


def reports(project: Path, commit: str, count: int) -> None:
    """Each is 50 KB, with 36 findings that are listed in a table and then described."""
    prose = Prose()
    findings = [(f"F-{n:02}", prose.take(7), UNITS[n % 6], f"src/part{n}.rs:{n + 1}") for n in range(35)]
    findings.insert(0, ("F-99", "@MARK@ exposes the token", UNITS[0], "src/auth.rs:42"))
    rows = [
        f"| {id} | {title} | {unit} | {'CRITICAL' if id == 'F-99' else 'MEDIUM'} | `{place}` |\n"
        for id, title, unit, place in findings
    ]
    table = "| ID | Finding | Source | Severity | Location |\n|---|---|---|---|---|\n"
    text = (
        f"---\nsource_commit: {commit}\nworktree_dirty: false\n---\n\n# Checkpoint\n\n"
        "## Project state\n\n| Field | Value |\n|---|---|\n"
        + "".join(f"| Reviewer | {unit} — DONE |\n" for unit in UNITS)
        + f"\n## Dispositions\n\n### BLOCKS\n\n{table}{rows[0]}\n### DEFERRABLE\n\n{table}{''.join(rows[1:])}"
        + "\n## All findings (full detail)\n"
        + "".join(
            f"\n### {id} — {title}\n\n**Location:** `{place}`\n\n{prose.take(120)}\n\n**Remediation:** {prose.take(56)}\n"
            for id, title, _, place in findings
        )
    )
    for age in range(count):
        path = project / f".codearbiter/checkpoints/{date.today() - timedelta(days=age)}.md"
        write(path, text.replace("@MARK@", report_mark(age)))


def parked_task(name: str) -> str:
    pointer = "https://github.com/example/example/issues/1#issuecomment-1"
    return f"## {name}\n- status: awaiting-input — where should {name} live?\n- question: {pointer}\n\n"


def memory(project: Path, name: str, description: str, body: str, hits: int = 0) -> None:
    fields = (
        f"name: {name}\ndescription: {description}\nhits: {hits}\nprevented: 0\ncreated: {date.today()}\n"
    )
    write(project / f"orchestrator/memory/{name}.md", f"---\n{fields}---\n\n{body}\n")


def memories(project: Path, count: int) -> None:
    prose = Prose()
    for number in range(count):
        memory(project, f"project_{number:05}", prose.take(10), prose.take(150), hits=number % 40)


def transcript(path: Path, turns: int) -> list[str]:
    """6 KB a turn, three quarters of it tool output. Returns some queries, each six words from one turn."""
    prose, queries = Prose(), []
    result = {"type": "tool_result", "content": prose.take(900)[:4_480]}
    tool_output = json.dumps({"message": {"role": "user", "content": [result]}})
    path.parent.mkdir(parents=True)
    with path.open("w") as file:
        for number in range(turns):
            said = prose.take(260)[: TURN_CHARS - 1] + "."
            print(
                json.dumps({"message": {"role": "user", "content": said}}), tool_output, sep="\n", file=file
            )
            if number % max(turns // 25, 1) == 0:
                queries.append(" ".join(said.split()[:6]))
    return queries

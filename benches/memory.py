"""Listing, indexing and searching a large memory."""

import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import fixtures
from figure import Figure
from sandbox import Sandbox, memory_mib, sandbox


def index(box: Sandbox) -> tuple[int, float]:
    """Returns the count of chunks and the peak memory.

    The peak is polled, since the figure from `wait4` would include this process's own from before the exec.
    """
    command, peak = [str(box.binary), "memory", "index"], 0.0
    with subprocess.Popen(
        command,
        cwd=box.project,
        env=box.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as indexer:
        while indexer.poll() is None:
            peak = max(peak, memory_mib(indexer.pid, "VmHWM"))
            time.sleep(0.01)
        said = indexer.communicate()[0]
    chunks = re.search(r"([\d,]+) new transcript chunk", said)
    assert chunks, f"indexing failed: {said}"
    return int(chunks[1].replace(",", "")), peak


def memory(binary: Path, scale: float) -> Iterator[Figure]:
    with sandbox(binary) as box:
        fixtures.memories(box.project, 30)
        session = box.home / ".claude/projects" / str(box.project).replace("/", "-") / "session.jsonl"
        queries = fixtures.transcript(session, int(100_000 * scale))
        name, start = f"Indexing a {session.stat().st_size / 1e6:.0f} MB transcript", time.perf_counter()
        chunks, peak = index(box)
        yield Figure(f"{name}: time", [time.perf_counter() - start], "s")
        yield Figure(f"{name}: peak memory", [peak], "MiB", 100)

        def recalls() -> list[float]:
            assert all(box.json("memory", "recall", query)["results"] for query in queries)
            return [box.ms_to_run("memory", "recall", query) for query in queries]

        yield Figure(f"Keyword recall over {chunks:,} chunks and 30 memories", recalls(), limit=20)
        count = max(int(5_000 * scale), 30)
        fixtures.memories(box.project, count)
        yield Figure(f"Keyword recall over {chunks:,} chunks and {count:,} memories", recalls(), limit=20)
        assert len(box.json("memory", "list")["memories"]) == count
        yield Figure(
            f"Listing {count:,} memories", [box.ms_to_run("memory", "list") for _ in range(9)], limit=100
        )

"""Measures recall at 4, by keyword and fused, on the model-labelled questions in recall.toml."""

import argparse
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fixtures
from sandbox import Sandbox, sandbox

HERE = Path(__file__).parent
KINDS = ["direct", "paraphrased"]


@contextmanager
def embedder(python: str) -> Iterator[str]:
    """Gives its URL."""
    with subprocess.Popen([python, HERE / "embedder.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            yield url or sys.exit(
                "The embedder did not start. Name a Python that has its packages with --python."
            )
        finally:
            server.terminate()


def is_recalled(box: Sandbox, method: str, question: str, name: str) -> bool:
    recalled = box.json("memory", "recall", "--limit", "4", question)
    # With its embedder down ca-tui falls back to keywords, which must not be counted as fused.
    assert recalled["method"] == method, recalled["warning"]
    return any(hit["file"] == f"{name}.md" for hit in recalled["results"])


def row(box: Sandbox, method: str, memories: dict[str, dict[str, str]]) -> str:
    box.run("memory", "index")
    direct, paraphrased = (
        [is_recalled(box, method, memory[kind], name) for name, memory in memories.items() if kind in memory]
        for kind in KINDS
    )
    cells = [f"{sum(found)} of {len(found)}" for found in (direct, paraphrased, direct + paraphrased)]
    return f"| {method} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--python", default=sys.executable, help="a Python that can run embedder.py")
    arguments = parser.parse_args()
    memories = tomllib.loads((HERE / "recall.toml").read_text(encoding="utf-8"))
    with sandbox(arguments.binary) as box, embedder(arguments.python) as url:
        for name, memory in memories.items():
            fixtures.memory(box.project, name, memory["description"], memory["body"])
        keyword = row(box, "keyword", memories)
        box.configure(f'[embedder]\nurl = "{url}"\nmodel = "all-MiniLM-L6-v2"')
        fused = row(box, "fused", memories)
    print("| Search | Direct | Paraphrased | All |", "|---|--:|--:|--:|", keyword, fused, sep="\n")


if __name__ == "__main__":
    main()

"""A scratch home with one project, and a PATH on which no real agent can be found."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

TOOLS = ["git", "cat", "date", "sleep"]


class Sandbox:
    def __init__(self, binary: Path, home: Path) -> None:
        self.binary, self.home = binary, home
        self.project, self.reviews, self.bin = home / "project", home / "reviews", home / "bin"
        for folder in (self.project, self.reviews, self.bin):
            folder.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool) or tool)
        self.environment = {
            "HOME": str(home),
            "PATH": str(self.bin),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        self.make_repository(self.project)

    def make_repository(self, folder: Path) -> str:
        """Returns its one commit."""
        folder.mkdir(exist_ok=True)
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        self.execute([*git, "init", "--quiet"], folder)
        self.execute([*git, "commit", "--quiet", "--allow-empty", "--message=Begin"], folder)
        return self.execute([*git, "rev-parse", "HEAD"], folder).strip()

    def configure(self, toml: str) -> None:
        write(self.home / ".config/ca-tui/config.toml", toml)

    def install_script(self, name: str, body: str) -> None:
        write(self.bin / name, f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def execute(self, command: list[str], folder: Path, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            input=stdin,
            cwd=folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command} exited {done.returncode}: {done.stderr}{done.stdout}")
        return done.stdout

    def run(self, *arguments: str, stdin: str = "") -> str:
        return self.execute([str(self.binary), *arguments], self.project, stdin)

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run("--json", *arguments))

    def ms_to_run(self, *arguments: str, stdin: str = "") -> float:
        start = perf_counter()
        self.run(*arguments, stdin=stdin)
        return (perf_counter() - start) * 1000


@contextmanager
def sandbox(binary: Path) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="ca-tui-bench-") as home:
        yield Sandbox(binary.resolve(), Path(home).resolve())


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def append(path: Path, text: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def memory_mib(pid: int, field: str) -> float:
    """0 for a process that has exited and not yet been waited for."""
    rows = (row.split() for row in Path(f"/proc/{pid}/status").read_text().splitlines())
    return next((int(row[1]) / 1024 for row in rows if row[0] == f"{field}:"), 0)

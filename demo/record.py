#!/usr/bin/env python3
"""Records the real demo, through a private tmux server, as the animated SVG in the README.

usage: demo/record.py BINARY > assets/demo.svg
"""

import html
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

COLUMNS, ROWS = 140, 38
CELL_WIDTH, CELL_HEIGHT = 8.4, 18
SECONDS_A_FRAME = 3
BACKGROUND, FOREGROUND = "#16181d", "#d7dae0"
COLOURS = {1: "#e06c75", 2: "#98c379", 3: "#e5c07b", 4: "#61afef", 5: "#c678dd", 6: "#56b6c2"}

# For each frame, the keys to press and the words to wait for.
SCENES = [
    ([], "12 findings, held"),
    (["j"], "by default"),
    (["3", "]"], "· changed"),
    (["1", "g", "j"], "commits beyond"),
    (["6"], "r review"),
    (["r"], "This spends money"),
    (["Enter"], "Review · 2 findings"),
    (["1", "G"], "Its own task list"),
    (["5"], "undecided"),
]


def runs(screen: str) -> Iterator[tuple[int, int, str, str, set[int]]]:
    """Yields each run of one style: its column, row, text, colour and attributes."""
    colour, attributes = FOREGROUND, set[int]()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for index, part in enumerate(re.split(r"\x1b\[([0-9;]*)m", line)):
            if index % 2 == 0:
                yield column, row, part, colour, attributes
                column += len(part)
                continue
            codes = (int(code or 0) for code in part.split(";"))
            for code in codes:
                if code == 38 and next(codes) == 5:
                    colour = COLOURS.get(next(codes), FOREGROUND)
                elif code == 0 or 30 <= code <= 39:
                    colour = COLOURS.get(code - 30, FOREGROUND)
                attributes = set() if code == 0 else attributes | {code}


def frame(screen: str, index: int) -> str:
    shapes = []
    for column, row, text, colour, attributes in runs(screen):
        x, y, width = column * CELL_WIDTH, row * CELL_HEIGHT, len(text) * CELL_WIDTH
        if 7 in attributes:
            shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{CELL_HEIGHT}" fill="{colour}"/>')
        if text.strip():
            fill = BACKGROUND if 7 in attributes else colour
            look = (' font-weight="bold"' if 1 in attributes else "") + (' opacity=".55"' if 2 in attributes else "")
            place = f'x="{x:.1f}" y="{y + 14}" textLength="{width:.1f}"'
            shapes.append(f'<text {place} fill="{fill}"{look}>{html.escape(text)}</text>')
    # A viewer that does not animate shows the first frame alone.
    style = f"animation-delay:{index * SECONDS_A_FRAME}s;opacity:{int(index == 0)}"
    return f'<g style="{style}">{"".join(shapes)}</g>\n'


def without_path(screen: str, binary: str) -> str:
    """A confirmation names the scripted agent by where it was built, which the picture must not give away."""
    return re.sub(re.escape(binary) + r"([^\x1b│\n]*)", lambda found: f"ca-tui{found[1]}".ljust(len(found[0])), screen)


def play(tmux: Callable[..., str]) -> Iterator[str]:
    for keys, words in SCENES:
        for key in keys:
            time.sleep(0.5)  # A confirmation ignores keys that come at once.
            tmux("send-keys", key)
        deadline = time.monotonic() + 60
        while words not in tmux("capture-pane", "-p"):
            if time.monotonic() > deadline:
                sys.exit(f"the demo never showed {words!r}")
            time.sleep(0.1)
        yield tmux("capture-pane", "-p", "-e", "-N")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:

        def tmux(*arguments: str) -> str:
            command = ["tmux", "-u", "-S", f"{home}/tmux", "-f", "/dev/null", *arguments]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        Path(home, "bin").mkdir()
        Path(home, "bin/git").symlink_to(shutil.which("git") or "git")
        binary = str(Path(sys.argv[1]).resolve())
        demo = ["env", "-i", f"HOME={home}", f"PATH={home}/bin", binary, "demo"]
        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *demo)
        try:
            frames = [frame(without_path(screen, binary), index) for index, screen in enumerate(play(tmux))]
        finally:
            tmux("kill-server")
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {COLUMNS * CELL_WIDTH:.0f} {ROWS * CELL_HEIGHT}" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14" xml:space="preserve">\n'
        f"<style>text{{white-space:pre}}g{{animation:show {len(frames) * SECONDS_A_FRAME}s step-end infinite}}"
        f"@keyframes show{{0%{{opacity:1}}{100 / len(frames):.3f}%,100%{{opacity:0}}}}</style>\n"
        f'<rect width="100%" height="100%" fill="{BACKGROUND}"/>\n{"".join(frames)}</svg>'
    )


if __name__ == "__main__":
    main()

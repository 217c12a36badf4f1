"""Just enough of a terminal emulator to tell what text is showing. Every character is one cell wide."""

import codecs
import re

COLUMNS, ROWS = 160, 45

TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f]+)"
    r"|\x1b\[(?P<arguments>[0-?]*)[ -/]*(?P<command>[@-~])"
    r"|\x1b[]P_^].*?(?:\x07|\x1b\\)"
    r"|\x1b[ -/]+[0-~]|\x1b[0-OQ-Z`-~\\]"
    r"|(?P<control>[^\x1b])",
    re.DOTALL,
)


class Screen:
    def __init__(self) -> None:
        self.rows = [[" "] * COLUMNS for _ in range(ROWS)]
        self.x = self.y = 0
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.unfinished = ""

    def text(self) -> str:
        return "\n".join("".join(row) for row in self.rows)

    def feed(self, output: bytes) -> None:
        source, position = self.unfinished + self.decoder.decode(output), 0
        while token := TOKEN.match(source, position):
            position = token.end()
            if token["text"]:
                self.write(token["text"])
            elif token["command"]:
                self.obey(
                    token["command"], [int(n or 0) for n in re.findall(r"(?:^|;)(\d*)", token["arguments"])]
                )
            elif token["control"] == "\r":
                self.x = 0
            elif token["control"] == "\n":
                self.line_feed()
        self.unfinished = source[position:]

    def write(self, text: str) -> None:
        for character in text:
            if self.x >= COLUMNS:
                self.x = 0
                self.line_feed()
            self.rows[self.y][self.x] = character
            self.x += 1

    def line_feed(self) -> None:
        if self.y == ROWS - 1:
            self.rows = [*self.rows[1:], [" "] * COLUMNS]
        else:
            self.y += 1

    def obey(self, command: str, arguments: list[int]) -> None:
        first, second = (max(n, 1) for n in [*arguments, 0][:2])
        match command:
            case "H":
                self.y, self.x = min(first, ROWS) - 1, min(second, COLUMNS) - 1
            case "d":
                self.y = min(first, ROWS) - 1
            case "G":
                self.x = min(first, COLUMNS) - 1
            case "C":
                self.x = min(self.x + first, COLUMNS - 1)
            case "K":
                self.rows[self.y][self.x :] = " " * (COLUMNS - self.x)
            case "J":
                top = 0 if arguments[0] else self.y
                self.rows[top:] = [[" "] * COLUMNS for _ in range(top, ROWS)]

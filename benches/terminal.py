"""A program on a pseudo-terminal. Output is timed as it arrives and emulated later, so emulation is not timed."""

import contextlib
import os
import random
import select
import signal
import termios
from collections import deque
from collections.abc import Callable
from pathlib import Path
from time import clock_gettime, perf_counter
from typing import Self

from sandbox import Sandbox, memory_mib
from screen import COLUMNS, ROWS, Screen

# Some programs draw nothing until they are told the cursor's position and the terminal's kind.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}

Wanted = str | Callable[[str], bool]


class NeverShown(Exception):
    pass


class Terminal:
    def __init__(self, box: Sandbox, *command: str | Path) -> None:
        self.screen = Screen()
        self.arrivals: deque[tuple[float, bytes]] = deque()
        self.last_arrival = 0.0
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (ROWS, COLUMNS))
        # A session leader that opens a terminal gains it as its controlling one.
        attach = [(os.POSIX_SPAWN_OPEN, fd, os.ttyname(self.slave), os.O_RDWR, 0) for fd in range(3)]
        with contextlib.chdir(box.project):
            self.started = perf_counter()
            self.pid = os.posix_spawn(command[0], command, box.environment, file_actions=attach, setsid=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGTERM)
        # The program is given time to end its own children, and is read so that it never blocks on output.
        for _attempt in range(100):
            self.listen(0.02)
            if os.waitpid(self.pid, os.WNOHANG)[0]:
                break
        else:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.master)
        os.close(self.slave)

    def listen(self, seconds: float) -> None:
        deadline = perf_counter() + seconds
        while (left := deadline - perf_counter()) > 0 and select.select([self.master], [], [], left)[0]:
            output = os.read(self.master, 1 << 16)
            self.arrivals.append((perf_counter(), output))
            self.send(b"".join(answer for query, answer in ANSWERS.items() if query in output))

    def send(self, keys: bytes) -> None:
        os.write(self.master, keys)

    def emulate_next(self) -> None:
        self.last_arrival, output = self.arrivals.popleft()
        self.screen.feed(output)

    def ms_until(self, wanted: Wanted, since: float, patience: float = 120) -> float:
        """From `since` to the arrival of the output that put `wanted` on the screen."""
        while True:
            text = self.screen.text()
            if wanted in text if isinstance(wanted, str) else wanted(text):
                return (self.last_arrival - since) * 1000
            if perf_counter() > since + patience:
                raise NeverShown(f"{wanted!r} was not shown within {patience} s:\n{text}")
            if self.arrivals:
                self.emulate_next()
            else:
                self.listen(0.1)

    def rest(self, seconds: float) -> None:
        self.listen(seconds)
        while self.arrivals:
            self.emulate_next()

    def ms_to_show(self, wanted: Wanted, cause: Callable[[], object]) -> float:
        # The pause varies so that samples do not fall into step with a program that polls.
        self.rest(random.uniform(0.02, 0.1))
        start = perf_counter()
        cause()
        delay = self.ms_until(wanted, start)
        if delay < 0:
            raise NeverShown(f"{wanted!r} was showing already:\n{self.screen.text()}")
        return delay

    def ms_for_key(self, key: str, wanted: Wanted) -> float:
        return self.ms_to_show(wanted, lambda: self.send(key.encode()))

    def cpu_seconds(self) -> float:
        """By the process's CPU-time clock, which is exact and includes the threads that have ended."""
        return clock_gettime(~self.pid << 3 | 2)

    def idle_cpu_percent(self, seconds: float = 15) -> float:
        self.rest(1)
        before = self.cpu_seconds()
        self.listen(seconds)
        return (self.cpu_seconds() - before) / seconds * 100

    def peak_mib(self) -> float:
        return memory_mib(self.pid, "VmHWM")

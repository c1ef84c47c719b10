"""Runs a program on a pseudo-terminal that answers as a real one would, perhaps over a slow link."""

import fcntl
import os
import queue
import re
import select
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

CELL_PX = (10, 20)

_QUESTION = re.compile(rb"\x1b\[(\d+);(\d+)H\x1b\[6n|\x1b\[(?:c|16t|>q)|\x1bP\$qm|\x1b_G([^;\x1b]*a=q[^;\x1b]*);")
_ATTRIBUTES = {"sixel": b"\x1b[?63;1;2;4;6c", "kitty": b"\x1b[?62;c", "halfcell": b"\x1b[?62;22c"}


@dataclass(frozen=True)
class Link:
    """Like SSH, it takes all that the program writes at once, and delivers it in its own time."""

    bits_per_s: float
    round_trip_s: float


class Pty:
    """`kind` is "sixel", "kitty", "halfcell", or "silent" for a terminal that answers nothing."""

    def __init__(
        self,
        command: Sequence[object],
        kind: str,
        size: tuple[int, int] = (120, 40),
        link: Link | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.kind, self._link = kind, link
        self.chunks: list[tuple[float, bytes]] = []
        """What has reached the terminal, and when, by `time.perf_counter`."""
        self._master, slave = os.openpty()
        self.resize(size)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TMUX", "COLORTERM"))}
        for name in "COLUMNS", "LINES", "NO_COLOR":
            inherited.pop(name, None)
        self._down: queue.SimpleQueue[tuple[float, bytes] | None] = queue.SimpleQueue()
        self._unanswered = b""
        self._hung_up = threading.Event()
        self.started_s = time.perf_counter()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=inherited | {"TERM": "xterm-256color", **(environment or {})},
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._carry, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self) -> None:
        self._hung_up.set()
        self._reader.join()

    def resize(self, size: tuple[int, int]) -> None:
        columns, rows = self.size = size
        window = struct.pack("4H", rows, columns, columns * CELL_PX[0], rows * CELL_PX[1])
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, window)

    def send(self, data: bytes) -> float:
        """Types, and gives the time."""
        now = time.perf_counter()
        if self._link:
            threading.Timer(self._link.round_trip_s / 2, self._write, [data]).start()
        else:
            self._write(data)
        return now

    def output(self, since_s: float = 0, until_s: float = float("inf")) -> bytes:
        return b"".join(data for at, data in self.chunks if since_s <= at < until_s)

    def wait_for(self, condition: Callable[[], object], patience_s: float = 60) -> None:
        deadline = time.perf_counter() + patience_s
        while not condition():
            if time.perf_counter() > deadline or (not self._reader.is_alive() and not condition()):
                raise TimeoutError(f"the output ends: {self.output()[-2000:].decode(errors='replace')}")
            time.sleep(0.02)

    def wait_until_quiet(self, quiet_s: float) -> None:
        since = time.perf_counter()
        self.wait_for(lambda: time.perf_counter() - max(since, self.chunks[-1][0] if self.chunks else 0) > quiet_s)

    def _write(self, data: bytes) -> None:
        if not self._hung_up.is_set():
            with suppress(OSError):
                os.write(self._master, data)

    def _read(self) -> None:
        with suppress(OSError):  # The program has ended.
            while not self._hung_up.is_set():
                if select.select([self._master], [], [], 0.05)[0]:
                    arrival = (data := os.read(self._master, 1 << 20)) and (time.perf_counter(), data)
                    if not arrival:
                        break
                    self._down.put(arrival) if self._link else self._receive(*arrival)
        self._hung_up.set()
        self._down.put(None)
        os.close(self._master)

    def _carry(self) -> None:
        free_at = 0.0
        while self._link and (arrival := self._down.get()):
            written_at, data = arrival
            free_at = max(free_at, written_at) + 8 * len(data) / self._link.bits_per_s
            time.sleep(max(0, free_at + self._link.round_trip_s / 2 - time.perf_counter()))
            self._receive(time.perf_counter(), data)

    def _receive(self, at_s: float, data: bytes) -> None:
        self.chunks.append((at_s, data))
        text, end, answers = self._unanswered + data, 0, b""
        if self.kind != "silent" and b"\x1b" in text:
            for question in _QUESTION.finditer(text):
                answers, end = answers + self._answer(question), question.end()
        self._unanswered = text[end:][-64:]
        if answers:
            self.send(answers)

    def _answer(self, question: re.Match[bytes]) -> bytes:
        if question[1]:
            return b"\x1b[%s;%sR" % question.group(1, 2)
        if question[3]:
            number = re.search(rb"i=\d+", question[3])
            return b"\x1b_G%s;OK\x1b\\" % number[0] if number and self.kind == "kitty" else b""
        return {
            b"\x1b[c": _ATTRIBUTES[self.kind],
            b"\x1b[16t": b"\x1b[6;%d;%dt" % CELL_PX[::-1],
            b"\x1b[>q": b"\x1bP>|%s\x1b\\" % (b"kitty(0.42.0)" if self.kind == "kitty" else b"XTerm(390)"),
            b"\x1bP$qm": b"\x1bP1$r0;48:2::1:2:3m\x1b\\",
        }[question[0]]

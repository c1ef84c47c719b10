"""The journal: each edit is on disk here before it is acknowledged.

A line is `SEQUENCE CRC ACTION [JSON]`. Each CRC continues from the one before it, so a position
names one history, and a journal is never replayed onto a study file that it does not follow from.
"""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tmatui.errors import TmatuiError
from tmatui.store.files import file_errors, replace_file


class Position(NamedTuple):
    sequence: int
    crc: int

    def after(self, payload: bytes) -> "Position":
        return Position(self.sequence + 1, zlib.crc32(payload, self.crc))

    def line(self, payload: bytes) -> bytes:
        return b"%d %08x %s\n" % (*self, payload)


class Entry(NamedTuple):
    position: Position
    action: str
    text: str


def read_journal(path: Path) -> list[Entry]:
    """The entries, the first of which only says where the journal starts; none if there is no journal."""
    with file_errors(path, "read"):
        try:
            # What follows the last line end was torn by a crash, and so was never acknowledged.
            *lines, _torn = path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return []
    entries: list[Entry] = []
    for number, line in enumerate(lines, 1):
        try:
            entries.append(_parse(line, entries[-1].position if entries else None))
        except ValueError:
            # After a power cut, the blocks of the last write that never reached the disk read as zeros.
            if number == len(lines) and b"\0" in line:
                break
            raise TmatuiError(
                f"{path}: line {number} of {len(lines)} is damaged. Keep a copy of this file, then delete "
                "that line and those after it to open the study with the edits before it"
            ) from None
    return entries


def _parse(line: bytes, previous: Position | None) -> Entry:
    sequence, crc, payload = line.split(b" ", 2)
    position = Position(int(sequence), int(crc, 16))
    if position != (previous.after(payload) if previous else position) or not (previous or payload == b"start"):
        raise ValueError("wrong checksum")
    action, _, text = payload.decode().partition(" ")
    return Entry(position, action, text)


class Journal:
    """A new journal, open for writing. `check_lock` raises once the study is another process's."""

    def __init__(self, path: Path, start: Position, check_lock: Callable[[], None], mode_of: Path) -> None:
        self.path, self._check_lock = path, check_lock
        header = start.line(b"start")
        replace_file(path, header, before_rename=check_lock, mode_of=mode_of)
        self._size = len(header)
        with file_errors(path, "write"):
            self._descriptor = os.open(path, os.O_WRONLY)

    def append(self, previous: Position, action: str, text: str) -> Position:
        payload = f"{action} {text}".rstrip().encode()
        position = previous.after(payload)
        line = position.line(payload)
        self._check_lock()
        with file_errors(self.path, "save the edit"):
            try:
                os.ftruncate(self._descriptor, self._size)
                written = 0
                while written < len(line):
                    written += os.pwrite(self._descriptor, line[written:], self._size + written)
                os.fsync(self._descriptor)
            except OSError:
                with suppress(OSError):
                    os.ftruncate(self._descriptor, self._size)
                raise
        # A new writer reads the journal after it takes the lock, so it has seen whatever passes this check.
        self._check_lock()
        self._size += len(line)
        return position

    def close(self) -> None:
        os.close(self._descriptor)

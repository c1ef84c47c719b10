"""One writer at a time, without `flock`, which network file systems often lack.

The lock is a file that names its holder. Taking it from a holder is always safe, because a writer
checks that it still holds the lock around each write.
"""

import json
import os
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tmatui.errors import StudyInUseError
from tmatui.store.files import file_errors, replace_file, sidecar

SILENT_AFTER_S = 120
"""A holder on another machine counts as dead once it has not touched the lock for this long."""


class Lock:
    def __init__(self, study: Path, reader: str, *, take_over: bool = False) -> None:
        self._study, self.path = study, sidecar(study, "lock")
        holder = {
            "reader": reader,
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "started": psutil.Process().create_time(),
            "token": secrets.token_hex(8),
        }
        self._claim = json.dumps(holder).encode()
        with file_errors(study, "open for writing"):
            try:
                self._create()
            except FileExistsError:
                if not take_over and (other := self._living_holder()):
                    raise StudyInUseError(
                        f"{study} is open for writing: {other['reader']} on {other['host']}, process {other['pid']}. "
                        f"Close it there, or take it over with `tmatui label --take-over {study.name}`"
                    ) from None
                replace_file(self.path, self._claim, durable=False)

    def check(self) -> None:
        with file_errors(self.path, "read"), suppress(FileNotFoundError):
            if self.path.read_bytes() == self._claim:
                return
        raise StudyInUseError(
            f"{self._study} was taken over or moved, so nothing more is saved from here. Earlier edits are safe"
        )

    def touch(self) -> None:
        self.check()
        with file_errors(self.path, "write"):
            os.utime(self.path)

    def release(self) -> None:
        with suppress(OSError):
            if self.path.read_bytes() == self._claim:
                self.path.unlink()

    def _create(self) -> None:
        file = self.path.open("xb")
        try:
            with file:
                file.write(self._claim)
        except OSError:
            self.path.unlink()
            raise

    def _living_holder(self) -> dict[str, Any] | None:
        try:
            if not self.path.stat().st_size:
                time.sleep(0.2)  # its maker is about to fill it, or died first
            holder: dict[str, Any] = json.loads(self.path.read_bytes())
            if holder["host"] != socket.gethostname():
                return holder if time.time() - self.path.stat().st_mtime < SILENT_AFTER_S else None
            process = psutil.Process(holder["pid"])
            is_same_process = abs(process.create_time() - holder["started"]) < 2
            return holder if is_same_process and process.status() != psutil.STATUS_ZOMBIE else None
        except (FileNotFoundError, ValueError, KeyError, TypeError, psutil.NoSuchProcess):
            return None

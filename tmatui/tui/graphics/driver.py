"""Textual's terminal driver, with replies kept apart from keys, and a hang-up survived."""

import codecs
import os
import select
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message
from textual.messages import ExitApp

from tmatui.tui.graphics.keyboard import InputSorter

RECEIPT_ROW = 1
"""A receipt is a report of the cursor on this row, and its column is its number. The top row's look like F3."""


@dataclass
class TerminalReply(Message):
    text: str


class OwnReceipt(str):
    """Written in place of a question to a terminal that would not answer: the driver answers it."""

    __slots__ = ()


class Driver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = _Output(self)  # type: ignore[assignment]

    def run_input_thread(self) -> None:
        sorter, parser = InputSorter(), XTermParser()
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            data = b""
            if select.select([self.fileno], [], [], 0.05)[0]:
                with suppress(OSError):
                    data = os.read(self.fileno, 65536)
                if not data:
                    self.send_message(ExitApp())
                    return
            for kind, text in sorter.feed(decode(data), time.monotonic()):
                match kind:
                    case "keys":
                        messages = list(parser.feed(text))
                    case "escape":
                        messages = [events.Key("escape", text)]
                    case "paste":
                        messages = [events.Paste(text)]
                    case "reply":
                        messages = [TerminalReply(text)]
                for message in messages:
                    self.process_message(message)


class _Output:
    """Standard output. If a write raised after a hang-up, Textual's queue would fill and the app never end."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def write(self, text: str) -> None:
        if isinstance(text, OwnReceipt):
            with suppress(RuntimeError):  # The event loop has closed.
                self._driver.process_message(events.CursorPosition(int(text), RECEIPT_ROW))
            return
        data = memoryview(text.encode(errors="replace"))
        with suppress(OSError):
            while data:
                data = data[os.write(1, data) :]

    def flush(self) -> None:
        pass

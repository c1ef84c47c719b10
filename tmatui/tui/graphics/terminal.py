"""What the terminal can show, and which graphics suit it."""

import os
import re
import select
import struct
import termios
import time
import tty
from dataclasses import dataclass, field, replace
from fcntl import ioctl
from typing import Self

from textual.geometry import Size

from tmatui.errors import TmatuiError
from tmatui.tui.graphics.halfcell import Halfcell
from tmatui.tui.graphics.kitty import Kitty
from tmatui.tui.graphics.renderer import Renderer
from tmatui.tui.graphics.sixel import Sixel
from tmatui.tui.graphics.tmux import Tmux, ask_tmux

GRAPHICS = ("auto", "kitty", "sixel", "halfcell")
ASK_SIZES = "\x1b[16t\x1b[?2;1;0S"
"""Asks for the size of a cell, and of the largest sixel picture."""

_ASK_KITTY = "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
_ASK_NAME = "\x1b[>q"
_ASK_TRUECOLOUR = "\x1b[48;2;1;2;3m\x1bP$qm\x1b\\\x1b[0m"
_ASK_REGISTERS = "\x1b[?1;1;0S"
_ASK_CURSOR = "\x1b[2;3H\x1b[6n"
_ASK_ATTRIBUTES = "\x1b[c"
"""Every terminal answers this, and in order, so it goes last."""
_ATTRIBUTES = re.compile(r"\x1b\[\?([\d;]*)c")
_USUAL_CELL_PX = Size(10, 20)


@dataclass(frozen=True, slots=True)
class Terminal:
    """The facts gathered so far. Inside tmux, `tmux` has those of the terminal outside."""

    answered: bool = False
    name: str = ""
    kitty: bool = False
    sixel: bool = False
    truecolour: bool = False
    reports_cursor: bool = False
    cell_px: Size | None = None
    registers: int = 256
    largest_sixel_px: Size = field(default=Size(1000, 1000))
    tmux: Tmux | None = None

    def hearing(self, replies: str) -> Self:
        """With whatever the terminal's `replies` add."""
        known = self
        if found := _ATTRIBUTES.search(replies):
            known = replace(known, answered=True, sixel="4" in found[1].split(";")[1:])
        if found := re.search(r"\x1bP>\|([ -~]*)", replies):
            known = replace(known, name=found[1])
        if found := re.search(r"\x1b\[6;([1-9]\d{0,2});([1-9]\d{0,2})t", replies):
            known = replace(known, cell_px=Size(int(found[2]), int(found[1])))
        if found := re.search(r"\x1b\[\?1;0;([1-9]\d*)S", replies):
            known = replace(known, registers=int(found[1]))
        if found := re.search(r"\x1b\[\?2;0;([1-9]\d*);([1-9]\d*)S", replies):
            known = replace(known, largest_sixel_px=Size(int(found[1]), int(found[2])))
        return replace(
            known,
            kitty=self.kitty or "\x1b_Gi=1;OK" in replies,
            truecolour=self.truecolour or bool(re.search(r"\x1bP[01]\$r[\d:;]*1[:;]2[:;]3m", replies)),
            reports_cursor=self.reports_cursor or "\x1b[2;3R" in replies,
        )

    @property
    def outer_name(self) -> str:
        return self.tmux.outer if self.tmux else self.name

    @property
    def behind_distant_tmux(self) -> bool:
        """As after `ssh` from within tmux. That tmux claims sixel whatever the terminal outside it has."""
        return self.tmux is None and self.name.startswith("tmux")

    @property
    def kitty_too_old(self) -> bool:
        """Placeholder cells came with kitty 0.28."""
        found = re.match(r"kitty\(0\.(\d+)", self.outer_name)
        return found is not None and int(found[1]) < 28

    @property
    def has_placeholders(self) -> bool:
        # WezTerm, Konsole and iTerm2 accept kitty pictures but show no placeholder cells. They have sixel.
        named = bool(re.search("kitty|ghostty", self.outer_name))
        return not self.kitty_too_old and (named or (self.kitty and not self.sixel))

    @property
    def best(self) -> str:
        """The best graphics that will reach the reader's eyes."""
        if self.behind_distant_tmux:
            return "halfcell"
        if self.has_placeholders and (self.tmux is None or self.tmux.passthrough):
            return "kitty"
        if self.sixel and (self.tmux is None or ("sixel" in self.tmux.features and self.tmux.cell_px)):
            return "sixel"
        return "halfcell"

    def renderer(self, graphics: str = "auto") -> Renderer:
        cell_px = (self.tmux and self.tmux.cell_px) or self.cell_px or _USUAL_CELL_PX
        match self.best if graphics == "auto" else graphics:
            case "kitty":
                return Kitty(cell_px, self.tmux.pane if self.tmux else None)
            case "sixel":
                return Sixel(cell_px, self.registers, self.largest_sixel_px, text_erases_picture=bool(self.tmux))
            case "halfcell":
                return Halfcell(self.truecolour)
        raise TmatuiError(f"unknown graphics {graphics!r}: choose from {', '.join(GRAPHICS)}")


def probe(patience_s: float = 0.5) -> Terminal:
    """Asks the terminal on standard input and output, in one round trip. Keys typed meanwhile are dropped."""
    tmux = ask_tmux()
    # tmux turns true colour into whatever the outer terminal has.
    truecolour = tmux is not None or os.environ.get("COLORTERM") in ("truecolor", "24bit")
    if not (os.isatty(0) and os.isatty(1)):
        return Terminal(truecolour=truecolour, tmux=tmux)
    # tmux and GNU screen would take the kitty question for a window title.
    multiplexed = tmux is not None or os.environ.get("TERM", "").startswith(("tmux", "screen"))
    questions = _ASK_NAME + _ASK_TRUECOLOUR + _ASK_REGISTERS + ASK_SIZES + _ASK_CURSOR + _ASK_ATTRIBUTES
    replies = _ask(questions if multiplexed else _ASK_KITTY + questions, patience_s)
    return Terminal(truecolour=truecolour, cell_px=pty_cell_px(), tmux=tmux).hearing(replies)


def pty_cell_px() -> Size | None:
    """A cell's size by the pseudo-terminal's own record, which may be all zeros."""
    if not os.isatty(1):
        return None
    rows, columns, width, height = struct.unpack("4H", ioctl(1, termios.TIOCGWINSZ, bytes(8)))
    return Size(width // columns, height // rows) or None if rows and columns else None


def _ask(questions: str, patience_s: float) -> str:
    settings = termios.tcgetattr(0)
    replies = ""
    try:
        tty.setcbreak(0, termios.TCSANOW)
        # On the alternate screen, since some terminals print the questions that they do not understand.
        os.write(1, f"\x1b[?1049h{questions}\x1b[?1049l".encode())
        deadline = time.monotonic() + patience_s
        while not _ATTRIBUTES.search(replies) and select.select([0], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (data := os.read(0, 4096)):
                break
            replies += data.decode(errors="replace")
    finally:
        termios.tcsetattr(0, termios.TCSANOW, settings)
    return replies

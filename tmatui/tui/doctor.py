"""What this terminal can show, a picture to prove it, and the fix where it shows less than it could."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator

import numpy as np
from textual.geometry import Offset, Size

from tmatui.arrays import Rgb
from tmatui.exchange.cell_text import printable
from tmatui.imaging.drawn import draw_core
from tmatui.imaging.stains import Stains
from tmatui.tui.graphics.renderer import Canvas, Renderer, move_to
from tmatui.tui.graphics.sixel import COLOURS
from tmatui.tui.graphics.terminal import Terminal, probe
from tmatui.tui.graphics.tmux import Tmux, passthrough_allowed

_STEPS_OD = (0, 0.05, 0.1, 0.2, 0.4, 0.8)
_PICTURE_CELLS = Size(48, 11)
_SLOT = 15
"""Out of the way of the app's own, which count from 1."""
_XTERM = "xterm -ti vt340 -xrm 'XTerm*numColorRegisters: 256'"
_GOOD_TERMINALS = "kitty, Ghostty, WezTerm, iTerm2, foot, Konsole or Windows Terminal"


def examine(graphics: str) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        print("This is not a terminal, so there is nothing to examine.")
        print("Fix: run it without a pipe or redirection; over SSH, as `ssh -t HOST tmatui doctor`.")
        return
    size = shutil.get_terminal_size()
    with passthrough_allowed():
        terminal = probe(patience_s=2)
        renderer = terminal.renderer(graphics)
        _draw(renderer, Size(*size))
    print("Above: drawn tissue, over a white step and five ever darker brown ones.\n")
    for name, value in _facts(terminal, renderer, Size(*size)):
        print(f"{name:10}{printable(value)}")
    advice = [f"Fix: {fix}" for fix in fixes(terminal, Size(*size))] or ["Nothing to fix."]
    print("", *(textwrap.fill(text, size.columns - 1, break_on_hyphens=False) for text in advice), sep="\n")


def fixes(terminal: Terminal, size: Size) -> Iterator[str]:
    if terminal.best == "halfcell":
        yield _why_halfcell(terminal)
        if not terminal.truecolour:
            yield "With 256 colours faint brown is lost. If the terminal has true colour: `export COLORTERM=truecolor`."
    if terminal.best == "sixel" and terminal.registers < COLOURS:
        yield f"The terminal gives a picture only {terminal.registers} colours. Start xterm as `{_XTERM}`."
    if terminal.best == "sixel" and not (terminal.cell_px or terminal.tmux):
        yield (
            "The terminal does not tell its cell size, so pictures may not fit their place. "
            "Allow it to report its window size (in xterm, Allow Window Ops)."
        )
    if terminal.tmux and "RGB" not in terminal.tmux.features:
        yield "tmux reduces text and half cells to 256 colours. In ~/.tmux.conf: `set -as terminal-features ',*:RGB'`."
    if size.width < 80 or size.height + bool(terminal.tmux) < 24:
        yield "Enlarge the window to at least 80 columns and 24 rows."


def _why_halfcell(terminal: Terminal) -> str:
    if terminal.kitty_too_old:
        return "This kitty is too old for pictures inside a text layout. Upgrade it to 0.28 or newer."
    if terminal.tmux:
        return _why_halfcell_in(terminal.tmux, terminal)
    if terminal.behind_distant_tmux:
        return (
            "tmux runs outside this login, so it cannot be asked which terminal it is in. Run tmux on this machine "
            "instead; or, if both tmux and the terminal have sixel, give `--graphics sixel`."
        )
    if os.environ.get("STY"):
        return "GNU screen passes no pictures. Use tmux 3.4 or newer instead."
    if not terminal.answered:
        return (
            "The terminal did not answer. If it shows pictures, give `--graphics kitty` or `--graphics sixel`; "
            f"if not, use {_GOOD_TERMINALS}."
        )
    if terminal.name.startswith("XTerm"):
        return f"This xterm has sixel switched off. Start it as `{_XTERM}`."
    return f"This terminal shows no pictures. Use {_GOOD_TERMINALS}, and connect by ssh: mosh passes none."


def _why_halfcell_in(tmux: Tmux, terminal: Terminal) -> str:
    if terminal.has_placeholders:
        return "tmux holds back kitty's pictures. In ~/.tmux.conf: `set -g allow-passthrough on`."
    if not terminal.sixel:
        return (
            f"This tmux ({tmux.version}) has no sixel. Install 3.4 or newer, built with --enable-sixel as "
            "conda-forge's is; or use kitty or Ghostty, or work outside tmux."
        )
    if "sixel" not in tmux.features:
        return (
            f"tmux sees no sixel in the terminal. Start xterm as `{_XTERM}`. For another terminal that has sixel, "
            "put `set -as terminal-features ',*:sixel'` in ~/.tmux.conf and attach again."
        )
    return "tmux was not told the terminal's size in pixels, which sixel needs. Connect with OpenSSH, or leave tmux."


def _facts(terminal: Terminal, renderer: Renderer, size: Size) -> Iterator[tuple[str, str]]:
    yield "terminal", terminal.outer_name or os.environ.get("TERM", "unknown")
    route = ["SSH"] * ("SSH_CONNECTION" in os.environ) + ([f"tmux {terminal.tmux.version}"] if terminal.tmux else [])
    if route:
        yield "through", " and ".join(route)
    cell = (terminal.tmux and terminal.tmux.cell_px) or terminal.cell_px
    yield "size", f"{size.width} x {size.height} cells" + (f" of {cell.width} x {cell.height} px" if cell else "")
    yield "colour", "true colour" if terminal.truecolour else "256 colours"
    yield "graphics", renderer.name + ("" if renderer.name == terminal.best else f" (by itself, {terminal.best})")


def _draw(renderer: Renderer, size: Size) -> None:
    """At the top of a fresh page; what the screen held goes into the scrollback."""
    cells = Size(min(_PICTURE_CELLS.width, size.width), max(min(_PICTURE_CELLS.height, size.height - 2), 1))
    frame = Canvas(renderer, cells).encode(_test_picture)
    picture = frame.encoded.upload(_SLOT) + frame.encoded.paint(_SLOT, frame.cells.region, Offset(0, 0))
    sys.stdout.buffer.write(("\n" * size.height + picture + move_to(Offset(0, frame.cells.height))).encode())
    sys.stdout.flush()


def _test_picture(canvas: Canvas) -> Rgb:
    width, height = canvas.size_px(2)
    scale = -(-120 // height)
    rgb = draw_core(0, size_px=(width * scale, height * scale), radius_px=9, on_glass=False).rgb.copy()
    densities = np.array(_STEPS_OD)[np.arange(rgb.shape[1]) * len(_STEPS_OD) // rgb.shape[1]]
    rgb[-len(rgb) // 5 :] = 250 * 10 ** -np.outer(densities, Stains().dab)
    return rgb

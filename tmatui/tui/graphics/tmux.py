"""What tmux knows of the terminal outside it. Asking that terminal directly gets late answers, or none."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from textual.geometry import Size

_FIELDS = (
    "version",
    "client_termtype",
    "client_termname",
    "client_termfeatures",
    "allow-passthrough",
    "client_cell_width",
    "client_cell_height",
    "client_pid",
    "window_active",
    "window_zoomed_flag",
)


@dataclass(frozen=True, slots=True)
class Tmux:
    version: str
    pane: int
    outer: str
    """The outer terminal's own name for itself, or else its TERM."""
    features: frozenset[str]
    passthrough: bool
    cell_px: Size | None
    view: str = ""
    """Changes when a client attaches or the pane comes back into sight."""


def ask_tmux() -> Tmux | None:
    """None outside tmux, or where its server does not answer."""
    reply = _tmux("display-message", "|".join(f"#{{{name}}}" for name in _FIELDS)).split("|")
    if len(reply) != len(_FIELDS):
        return None
    version, outer, term, features, passthrough, width, height, *view = reply
    cell_px = Size(int(width or 0), int(height or 0))
    return Tmux(
        version,
        int(os.environ["TMUX_PANE"].lstrip("%")),
        outer or term,
        frozenset(features.split(",")),
        # Before 3.3 there is no such option, and everything passes.
        passthrough not in ("0", "off"),
        cell_px or None,
        "|".join(view),
    )


@contextmanager
def passthrough_allowed() -> Iterator[None]:
    """Lets kitty graphics out of this one pane, for as long as the block runs."""
    tmux = ask_tmux()
    if tmux is None or tmux.passthrough:
        yield
        return
    before = _tmux("show-options", "-v", "allow-passthrough")
    _tmux("set-option", "allow-passthrough", "on")
    try:
        yield
    finally:
        _tmux("set-option", *(("allow-passthrough", before) if before else ("-u", "allow-passthrough")))


def _tmux(command: str, *arguments: str) -> str:
    if not (os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE"))):
        return ""
    try:
        done = subprocess.run(
            ["tmux", command, "-p", "-t", pane, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=2,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip()

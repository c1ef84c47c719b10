import os

import pytest

from tmatui.tui.graphics.tmux import ask_tmux, passthrough_allowed


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """A stand-in for tmux 3.6 in kitty, and the file that it notes its arguments in."""
    script = tmp_path / "tmux"
    script.write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n'
        '[ "$1" = display-message ] && echo "3.6|kitty(0.41.1)|xterm-kitty|RGB,title|off|10|19|77|1|0"\n'
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMUX", f"{tmp_path}/socket,1,0")
    monkeypatch.setenv("TMUX_PANE", "%12")
    return tmp_path / "calls"


def test_tmux_tells_of_the_outer_terminal(calls):
    tmux = ask_tmux()
    assert (tmux.pane, tmux.outer, tmux.cell_px, tmux.passthrough) == (12, "kitty(0.41.1)", (10, 19), False)


def test_passthrough_is_allowed_for_one_pane_and_taken_back(calls):
    with passthrough_allowed():
        assert calls.read_text().endswith("set-option -p -t %12 allow-passthrough on\n")
    assert calls.read_text().endswith("set-option -p -t %12 -u allow-passthrough\n")


def test_a_tmux_that_is_not_there_is_no_error(calls, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert ask_tmux() is None

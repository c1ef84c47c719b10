from dataclasses import replace

import pytest
from textual.geometry import Size

from tmatui.tui.doctor import fixes
from tmatui.tui.graphics.terminal import Terminal
from tmatui.tui.graphics.tmux import Tmux

PLAIN, SIXEL, KITTY = "\x1b[?62;22c", "\x1b[6;20;10t\x1b[?62;4;22c", "\x1b_Gi=1;OK\x1b\\"
IN_XTERM = Tmux("3.6", 0, "XTerm(390)", frozenset({"sixel", "RGB"}), True, Size(10, 20))
IN_KITTY = replace(IN_XTERM, outer="kitty(0.42.0)", features=frozenset({"RGB"}))


def named(name):
    return f"\x1bP>|{name}\x1b\\"


@pytest.mark.parametrize(
    ("replies", "tmux", "graphics", "fix"),
    [
        (KITTY + named("kitty(0.42.0)") + PLAIN, None, "kitty", ""),
        (KITTY + named("ghostty 1.1") + PLAIN, None, "kitty", ""),
        (KITTY + named("kitty(0.26.5)") + PLAIN, None, "halfcell", "0.28"),
        (KITTY + named("WezTerm 2024") + SIXEL, None, "sixel", ""),
        (named("XTerm(390)") + SIXEL, None, "sixel", ""),
        ("\x1b[?1;0;16S" + SIXEL, None, "sixel", "numColorRegisters"),
        ("\x1b[?62;4c", None, "sixel", "cell size"),
        (named("XTerm(390)") + PLAIN, None, "halfcell", "-ti vt340"),
        (PLAIN, None, "halfcell", "shows no pictures"),
        ("", None, "halfcell", "did not answer"),
        (SIXEL, IN_XTERM, "sixel", ""),
        (SIXEL, IN_KITTY, "kitty", ""),
        (SIXEL, replace(IN_KITTY, passthrough=False), "halfcell", "allow-passthrough on"),
        (PLAIN, replace(IN_XTERM, version="3.3a"), "halfcell", "--enable-sixel"),
        (SIXEL, replace(IN_XTERM, features=frozenset({"RGB"})), "halfcell", "*:sixel"),
        (SIXEL, replace(IN_XTERM, features=frozenset({"sixel"})), "sixel", "*:RGB"),
        (SIXEL, replace(IN_XTERM, cell_px=None), "halfcell", "size in pixels"),
        (named("tmux 3.6") + SIXEL, None, "halfcell", "outside this login"),
    ],
)
def test_the_choice_of_graphics_and_the_doctors_fix(replies, tmux, graphics, fix, monkeypatch):
    monkeypatch.delenv("STY", raising=False)
    terminal = Terminal(truecolour=True, tmux=tmux).hearing(replies)
    assert terminal.renderer().name == graphics
    assert [fix in advice for advice in fixes(terminal, Size(80, 24))] == [True] * bool(fix)


def test_a_cell_size_of_zero_is_not_believed():
    assert Terminal().hearing("\x1b[6;0;0t\x1b[?62;4c").renderer().cell_px == (10, 20)

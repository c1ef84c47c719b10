import pytest

from tmatui.tui.graphics.keyboard import InputSorter

REPLIES = [
    "\x1b[?62;1;2;4;6;9;15;16;17;18;21;22;28;29;32;33c",
    "\x1b_Gi=1231231;OK\x1b\\",
    "\x1bP>|kitty(0.32.1)\x1b\\",
    "\x1b]11;rgb:1111/2222/3333\x07",
    "\x1b[6;21;11t",
    "\x1b[?2;0;1000;1000S",
    "\x1b[>1;4000;21c",
]


def sort(*reads, gap_s=0.3):
    sorter = InputSorter()
    pieces = []
    for number, text in enumerate(reads):
        pieces += [*sorter.feed("", number * gap_s), *sorter.feed(text, number * gap_s)]
    return pieces + list(sorter.feed("", 100))


@pytest.mark.parametrize("reply", REPLIES)
def test_a_reply_is_no_key_wherever_lag_cuts_it(reply):
    for cut in range(2, len(reply)):
        assert sort(reply[:cut], reply[cut:] + "2") == [("reply", reply), ("keys", "2")]
    assert "keys" not in dict(sort(reply[0], reply[1:]))
    assert sort(*reply, gap_s=0.01) == [("reply", reply)]


@pytest.mark.parametrize(
    "keys", ["1", "111", "s1", "\r", "\x1b[A", "\x1b[1;2C", "\x1bOP", "\x1b[49;;49u", "\x1b[<0;3;4M"]
)
def test_keys_and_the_mouse_pass(keys):
    assert sort(keys) == [("keys", keys)]


def test_pasted_text_is_no_key():
    assert sort("\x1b[200~1", "\x1b[A2\x1b[2", "01~3") == [("paste", "1\x1b[A2"), ("keys", "3")]
    assert sort("12", "case 123", "1\r") == [("paste", "12"), ("paste", "case 123"), ("paste", "1\r")]


def test_escape_alone_is_a_key_and_a_broken_sequence_does_not_block_the_keyboard():
    assert sort("\x1b", "1") == [("escape", "\x1b"), ("keys", "1")]
    assert sort("\x1b_G12", "1", gap_s=5) == [("reply", "\x1b_G12"), ("keys", "1")]

"""The real program on a pseudo-terminal, its bytes decoded as a terminal would."""

import signal
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.terminal_pty import Link
from tmatui import Study


@pytest.fixture
def path(study):
    study.next_query()
    study.close()
    return study.path


def labels_in(path):
    with Study.open(path, read_only=True) as study:
        return study.labels()


def settle(session):
    session.see("accept")
    session.wait_until_quiet(0.5)


def patch_of(session):
    """The pixels of the leftmost picture."""
    pixels, pictured = session.screen.pixels()
    rows = np.flatnonzero(pictured[:, 10])
    columns = np.flatnonzero(pictured[rows[-2]])
    return pixels[20 * rows[0] : 20 * rows[-1] + 20, 10 * columns[0] : 10 * columns[-1] + 10]


def difference(patch, cores, label, span_px):
    """From the tissue around a label, in grey levels. The median passes over the outline."""
    tissue = cv2.copyMakeBorder(np.asarray(Image.open(cores / label.image)), *[99] * 4, 0, value=(255,) * 3)
    size = [round(span_px * side / min(patch.shape[:2])) for side in patch.shape[1::-1]]
    true = cv2.getRectSubPix(tissue, size, (label.x + 99, label.y + 99))
    return np.median(np.abs(cv2.resize(patch, true.shape[1::-1], interpolation=cv2.INTER_AREA).astype(int) - true))


@pytest.mark.parametrize(("kind", "span_px"), [("sixel", 120), ("kitty", 120), ("silent", 65)])
def test_the_tissue_on_screen_is_what_the_key_labels(kind, span_px, terminal, path, cores):
    session = terminal(kind, "label", path, environment={"COLORTERM": "truecolor"} if kind == "silent" else {})
    settle(session)
    first, sent = patch_of(session), len(session.screen.pictures)
    session.send(b"1")
    session.see("Saved: malignant")
    settle(session)
    second = patch_of(session)
    session.send(b"\x1b[O\x1b[I")  # The window loses and regains the focus.
    settle(session)
    assert len(session.screen.pictures) - sent == (0 if kind == "silent" else 2)

    session.send(b"?")
    session.see("Classes")
    session.send(b"\x1b")
    session.wait_for(lambda: "Classes" not in session.screen.text)
    settle(session)
    assert np.array_equal(patch_of(session), second)
    session.send(b"2")
    session.see("Saved: benign")
    session.send(b"q")
    assert session.process.wait(30) == 0

    one, two = labels_in(path)
    assert (one.label, two.label) == ("malignant", "benign")
    assert max(difference(first, cores, one, span_px), difference(second, cores, two, span_px)) <= 4
    assert difference(first, cores, two, span_px) > 6
    assert not session.screen.kitty_images
    # textual-image's own probe would be a second one.
    assert session.output().count(b"\x1b[c") == 1


def test_late_replies_and_pastes_are_no_labels_and_a_resize_is_followed(terminal, path):
    session = terminal("silent", "label", path, size=(0, 0))
    session.wait_for(lambda: b"accept" in session.output())
    session.resize((100, 30))
    settle(session)
    for text in b"\x1b_Gi=123;OK\x1b\\", b"\x1b[200~1\x1b[201~", b"123", b"\x1b[?62;1;", b"2;4;22c":
        session.send(text)
        time.sleep(0.2)
    session.wait_for(lambda: session.screen.pictures)  # The last reply has announced sixel.
    settle(session)
    assert patch_of(session).shape[0] == 26 * 20
    session.process.send_signal(signal.SIGTERM)
    assert session.process.wait(30) == 0
    assert not labels_in(path)


def test_over_a_slow_link_keys_wait_for_the_patch_and_a_hang_up_ends_cleanly(terminal, path):
    session = terminal("sixel", "label", path, link=Link(1e6, 0.08))
    settle(session)
    for key in b"1", b"2", b"3":  # A patch takes over half a second to arrive.
        session.send(key)
        time.sleep(0.12)
    session.see("was ignored")
    session.hang_up()
    assert session.process.wait(30) == 0
    assert [label.label for label in labels_in(path)] == ["malignant"]
    assert not list(path.parent.glob("*.lock")) and not list(path.parent.glob("*.journal"))


def test_the_doctor_draws_steps_of_brown(terminal):
    session = terminal("sixel", "doctor")
    session.see("Nothing to fix")
    steps = session.screen.pictures[0].rgb[-5, 40::80].astype(int)
    assert "XTerm(390)" in session.screen.text
    assert (np.diff(steps[:, 2]) < -10).all() and (steps[1:, 0] > steps[1:, 2] + 8).all()

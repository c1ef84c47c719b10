import json
import os
import shutil
import socket
import subprocess
import sys
import time

import h5py
import pytest

from tmatui.errors import StudyInUseError, TmatuiError
from tmatui.store.records import TABLES, Area, Batch, File, Image, Label, Setting, SignOff
from tmatui.store.store import Store

ONE_OF_EACH = [
    Setting("seed", "7"),
    Batch(1, 11.5, "estimated", None, (0.6, 0.7, 0.3), (0.3, 0.6, 0.8)),
    File("é [1].png", "../caf\udce9.png", "/data/x.png", "ab", 10, 2**62, 640, 480, 1),
    Image("slide/A1", "slide", (1.5, 2.5, 3.0), (0, 1), False, "why", "fold", "007", True, 12.5),
    Label("slide", 1.25, 2.5, "benign", stained=False, reader="=Ann\n", time=1e9 + 0.123456),
    Area("slide", "exclude", (((0.0, 0.0), (1.0, 0.0), (1.0, 1.0)),)),
    SignOff("slide/A1", "ann", 5.0, "{}", "AAAA"),
]


def label(number):
    return Label("core.png", float(number), 0.0, "malignant")


def labels_in(path):
    return {int(one.x) for one in Store.open(path, "", read_only=True).records(Label)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.h5"


@pytest.fixture
def store(path):
    store = Store.create(path, "ann", [])
    yield store
    store.close()


def test_every_kind_of_record_comes_back_from_the_journal_and_from_the_file(store, path):
    def read_back():
        reader = Store.open(path, "", read_only=True)
        return [record for kind in TABLES.values() for record in reader.records(kind)]

    store.commit("all", ONE_OF_EACH)
    assert read_back() == ONE_OF_EACH
    store.close()
    assert [file.name for file in path.parent.iterdir()] == ["study.h5"]
    assert read_back() == ONE_OF_EACH


def test_plain_h5py_reads_the_labels(store, path):
    store.commit("label", [label(3)])
    store.close()
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        assert (file["labels/x"][0], file["labels/label"].asstr()[0], file["labels/stained"][0]) == (3, "malignant", -1)


def test_undo_and_redo_outlive_the_process_but_do_not_cross_readers(store, path):
    store.commit("two", [label(1), label(2)])
    store.commit("swap", [label(3)], [label(1)])
    store.undo()
    store.close()
    other = Store.open(path, "bob")
    with pytest.raises(TmatuiError, match="ann"):
        other.undo()
    other.close()
    again = Store.open(path, "ann")
    assert again.redo().description == "swap"
    assert labels_in(path) == {2, 3}
    assert [again.undo().description, again.undo().description, again.undo()] == ["swap", "two", None]
    again.close()


def test_opening_and_closing_leaves_the_file_as_it_was(store, path):
    store.close()
    before = path.read_bytes()
    Store.open(path, "ann").close()
    assert path.read_bytes() == before


def test_creating_never_replaces_a_file(path):
    path.write_text("precious")
    with pytest.raises(TmatuiError, match="exists already"):
        Store.create(path, "ann", [])
    assert [file.read_text() for file in path.parent.iterdir()] == ["precious"]


def test_a_private_study_stays_private(store, path):
    path.chmod(0o600)
    store.commit("label", [label(1)])
    store.checkpoint()
    assert {file.stat().st_mode & 0o777 for file in (path, path.with_suffix(".h5.journal"))} == {0o600}


def test_a_second_writer_is_refused_and_harms_nothing(store, path, tmp_path):
    store.commit("label", [label(1)])
    (tmp_path / "link.h5").symlink_to(path)
    for name in (path, tmp_path / "link.h5"):
        with pytest.raises(StudyInUseError, match=r"ann on .*--take-over"):
            Store.open(name, "bob")
    store.commit("label", [label(2)])
    assert labels_in(path) == {1, 2}


def test_after_a_take_over_the_old_writer_writes_nothing(store, path):
    store.commit("label", [label(1)])
    new = Store.open(path, "ann", take_over=True)
    new.commit("label", [label(2)])
    files = {file: file.read_bytes() for file in path.parent.iterdir()}
    for write in (lambda: store.commit("label", [label(3)]), store.undo, store.checkpoint):
        with pytest.raises(StudyInUseError, match="taken over"):
            write()
    store.close()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == files
    new.close()
    assert labels_in(path) == {1, 2}


def test_a_take_over_in_the_middle_of_a_checkpoint_stops_it(store, path, monkeypatch):
    store.commit("label", [label(1)])
    check = store._check_lock

    def check_then_lose_the_lock():
        check()
        new = Store.open(path, "ann", take_over=True)
        new.commit("label", [label(2)])
        new.close()

    monkeypatch.setattr(store, "_check_lock", check_then_lose_the_lock)
    with pytest.raises(TmatuiError):
        store.checkpoint()
    assert labels_in(path) == {1, 2}


@pytest.mark.parametrize(
    ("host", "age_s", "is_dead"), [(socket.gethostname(), 0, True), ("elsewhere", 0, False), ("elsewhere", 600, True)]
)
def test_a_dead_writers_lock_clears_itself(store, path, host, age_s, is_dead):
    store.close()
    gone = subprocess.Popen([sys.executable, "-S", "-c", ""])
    gone.wait()
    lock = path.with_suffix(".h5.lock")
    lock.write_text(json.dumps({"reader": "bob", "host": host, "pid": gone.pid, "started": 0}))
    os.utime(lock, (time.time() - age_s,) * 2)
    if is_dead:
        Store.open(path, "ann").close()
        assert not lock.exists()
    else:
        with pytest.raises(StudyInUseError, match="bob on elsewhere"):
            Store.open(path, "ann")


def test_works_without_flock(path, monkeypatch):
    def unsupported(*_):
        raise OSError(37, "No locks available")

    for name in ("fcntl.flock", "fcntl.lockf", "fcntl.fcntl", "os.link"):
        monkeypatch.setattr(name, unsupported)
    store = Store.create(path, "ann", [])
    store.commit("label", [label(1)])
    store.close()
    with h5py.File(path) as held_by_another_program:
        Store.open(path, "ann").close()
        assert len(held_by_another_program["labels/x"]) == 1


def test_a_journal_cut_anywhere_gives_the_whole_edits_before_the_cut(store, path):
    for number in range(2):
        store.commit("label", [label(number)])
    journal = path.with_suffix(".h5.journal")
    whole = journal.read_bytes()
    for length in range(0, len(whole) + 1, 37):
        journal.write_bytes(whole[:length])
        assert labels_in(path) == set(range(whole[:length].count(b"\n") - 1))


def test_damage_inside_a_journal_is_an_error_and_nothing_is_discarded(store, path):
    for number in range(3):
        store.commit("label", [label(number)])
    journal = path.with_suffix(".h5.journal")
    damaged = journal.read_bytes().replace(b'"x":1.0', b'"x":7.0')
    journal.write_bytes(damaged)
    with pytest.raises(TmatuiError, match="line 3 of 4 is damaged"):
        Store.open(path, "ann", take_over=True)
    assert journal.read_bytes() == damaged


def test_another_studys_journal_is_kept_and_not_applied(store, path, tmp_path, caplog):
    store.commit("label", [label(1)])
    Store.create(tmp_path / "other.h5", "bob", [label(9)]).close()
    shutil.copy(tmp_path / "other.h5", path)
    Store.open(path, "ann", take_over=True).close()
    assert labels_in(path) == {9}
    (kept,) = tmp_path.glob("study.h5.journal.*")
    assert b'"x":1.0' in kept.read_bytes()
    assert str(kept) in caplog.text


def test_a_name_that_the_file_cannot_hold_is_refused_before_it_is_acknowledged(store):
    with pytest.raises(TmatuiError, match="NUL"):
        store.commit("label", [Label("a\0b", 0, 0, "benign")])
    store.commit("label", [Label("a\\u0000b", 0, 0, "benign")])
    assert len(store.records(Label)) == 1

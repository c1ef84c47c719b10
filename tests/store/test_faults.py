"""Crashes and full disks lose no acknowledged edit."""

import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmatui import Study
from tmatui.errors import TmatuiError
from tmatui.store.records import Label
from tmatui.store.store import Store

LABELLER = """
import itertools, os, sys
import tmatui.store.store
from tmatui import Study

tmatui.store.store.CHECKPOINT_EVERY_S = 0.002
numbers = itertools.count(int(sys.argv[2]))
while True:
    with Study.open(sys.argv[1]) as study:
        for number in itertools.islice(numbers, 25):
            study.label("a.png", number % 49 * 9, number // 49 * 9, "benign")
            os.write(1, b"%d\\n" % number)
"""


def test_a_labelling_process_killed_at_random_moments_loses_no_acknowledged_label(study):
    study.close()
    rng, acknowledged = random.Random(0), set()
    for _ in range(12):
        command = [sys.executable, "-c", LABELLER, study.path, str(len(acknowledged))]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            first = process.stdout.readline()
            time.sleep(rng.uniform(0, 0.08))
            process.send_signal(rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGHUP]))
            acknowledged |= set(map(int, [first, *process.stdout]))
        assert process.returncode < 0
        stored = {int(one.x / 9 + one.y / 9 * 49) for one in Study.open(study.path, read_only=True).labels()}
        assert acknowledged <= stored <= acknowledged | {len(acknowledged)}


@contextmanager
def disk_full_at(size_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room_bytes", [0, 5, 700, 3000])
def test_on_a_full_disk_an_edit_is_refused_and_earlier_ones_stay(tmp_path, room_bytes):
    path = tmp_path / "study.h5"
    store, saved = Store.create(path, "ann", []), []
    with disk_full_at(room_bytes), pytest.raises(TmatuiError, match=r"study\.h5\.journal: cannot"):
        while True:
            saved += store.commit("label", [Label("a", len(saved), 0, "benign")]).after
    assert store.records(Label) == saved
    saved += store.commit("once there is room again", [Label("a", -1, 0, "benign")]).after
    with disk_full_at(room_bytes):
        store.close()
        with pytest.raises(TmatuiError, match=r"study\.h5"):
            Store.open(path, "ann")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["study.h5", "study.h5.journal"]
    assert Store.open(path, "ann", read_only=True).records(Label) == saved


STEPS = st.one_of(
    st.tuples(st.integers(0, 3), st.sampled_from(["malignant", "benign", None])),
    st.sampled_from(["undo", "undo", "redo", "crash", "reopen", "checkpoint"]),
)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(STEPS, min_size=5, max_size=20))
def test_any_sequence_of_edits_and_crashes_equals_a_list_of_states(tmp_path_factory, steps):
    store = Store.create(tmp_path_factory.mktemp("study") / "study.h5", "ann", [])
    states, now = [{}], 0
    for step in steps:
        match step:
            case "undo":
                store.undo()
                now = max(now - 1, 0)
            case "redo":
                store.redo()
                now = min(now + 1, len(states) - 1)
            case "checkpoint":
                store.checkpoint()
            case "crash" | "reopen":
                path = store.path
                if step == "crash":
                    copy = tmp_path_factory.mktemp("crashed")
                    shutil.copytree(path.parent, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.lock"))
                    path = copy / path.name
                store.close()
                store = Store.open(path, "ann")
            case x, name:
                record = [Label("a", x, 0, name or "")]
                store.commit("label", *((record, []) if name else ([], record)))
                state = {at: label for at, label in (states[now] | {x: name}).items() if label}
                if state != states[now]:
                    states, now = [*states[: now + 1], state], now + 1
        assert {label.x: label.label for label in store.records(Label)} == states[now]
    store.close()

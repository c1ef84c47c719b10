"""The tutorial's commands are read from its page and run, with a simulated reader in the app's place."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

from tmatui import Study
from tmatui.cli import label

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()


def commands():
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    return re.findall(r"(?s:cat [^\n]*<<END\n.*?\nEND)|.+", script)


def read_by_size(study, _arguments):
    """Forty answers by the page's own hint, that the large nuclei are malignant."""
    for _ in range(40):
        if (query := study.next_query()) is None:
            return
        segments = study.prediction(query.image).segments
        [row] = segments.locate([(query.x, query.y)])
        sizes, is_nucleus = segments.rays.astype(float).mean(axis=1), segments.prior > 0.5
        name = "malignant" if sizes[row] > np.median(sizes[is_nucleus]) else "benign"
        study.label(query.image, query.x, query.y, name if is_nucleus[row] else "background")


def test_the_tutorial_does_what_it_says(tmatui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setattr(label, "require_terminal", lambda: None)
    monkeypatch.setattr(label, "run_app", read_by_size)
    printed = {}
    for command in commands():
        if command.startswith("tmatui "):
            words = shlex.split(command)[1:]
            status, printed[words[0]], messages = tmatui(*words)
            assert status == 0, messages
        else:
            subprocess.run(re.sub("^python", lambda _: shlex.quote(sys.executable), command), shell=True, check=True)

    promised = re.findall(r"^\| (\S+) \| (\d) \| (\d) \| (\w+) \|$", PAGE, re.MULTILINE)
    assert len(promised) == 3
    for case, cores, usable, side in [*promised, ("P-04", 2, 1, "")]:
        assert re.search(rf"^{case} +{cores} +{usable} .*{side}", printed["score"], re.MULTILINE), printed["score"]
    assert "control" not in printed["score"]
    assert "second" in printed["validate"]
    with Study.open("study.h5") as study:
        assert {label.reader for label in study.labels()} == {"first", "second"}
    assert all(Path(name).stat().st_size for name in re.findall(r"^\| `(\S+)` \|", PAGE, re.MULTILINE))

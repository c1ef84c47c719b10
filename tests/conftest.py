import os
from functools import cache

# Before NumPy loads: as the command line does, since images are analysed side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from PIL import Image

from tmatui import Study
from tmatui.cli.main import main
from tmatui.imaging.drawn import draw_core

RADIUS_PX = 8


@cache
def _drawn_cores():
    percents = {"a.png": 20, "b.png": 50, "c.png": 5}
    return {
        name: draw_core(seed, size_px=448, radius_px=RADIUS_PX, percent_stained=percent)
        for seed, (name, percent) in enumerate(percents.items())
    }


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's folders."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))


@pytest.fixture
def truth():
    """The `DrawnCore` of each image in `cores`, by name."""
    return _drawn_cores()


@pytest.fixture
def cores(tmp_path, truth):
    """A folder of three small drawn cores with a nucleus radius of 8 px."""
    folder = tmp_path / "cores"
    folder.mkdir()
    for name, core in truth.items():
        Image.fromarray(core.rgb).save(folder / name, compress_level=1)
    return folder


@pytest.fixture
def study(tmp_path, cores):
    """A new study of `cores` at tmp_path/study.h5, open for the reader "ann"."""
    with Study.create(tmp_path / "study.h5", cores, radius=RADIUS_PX, reader="ann") as study:
        yield study


@pytest.fixture
def answer(truth):
    """`answer(study, count)` labels the next queries as a reader who knows the truth."""

    def answer(study, count):
        for _ in range(count):
            query = study.next_query()
            core = truth[query.image]
            row = core.mask[round(query.y), round(query.x)]
            study.label(query.image, query.x, query.y, str(core.labels[row - 1]) if row else "background")

    return answer


@pytest.fixture
def tmatui(capsys):
    """`tmatui("score", path)` runs a command in this process and gives (status, output, messages)."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run

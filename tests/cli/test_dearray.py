import csv
import io

import numpy as np
import pytest
from PIL import Image

from tmatui.imaging.drawn_slide import write_slide


def test_the_grid_has_a_row_for_each_place(tmatui, tmp_path, truth):
    places = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2)]
    centres = write_slide(tmp_path / "s.tif", dict.fromkeys(places, truth["a.png"].rgb), rotation_degrees=-12)
    status, output, messages = tmatui("dearray", tmp_path / "s.tif", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(output)))
    assert status == 0
    assert [row["core"] + ":" + row["present"] for row in rows] == ["A1:1", "A2:1", "A3:1", "B1:1", "B2:0", "B3:1"]
    assert (float(rows[-1]["x"]), float(rows[-1]["y"])) == pytest.approx(centres[1, 2], abs=15)
    assert "2 × 3 places: 1 missing" in messages


def test_a_picture_without_cores_is_an_error(tmatui, tmp_path):
    Image.fromarray(np.full((200, 200, 3), 240, np.uint8)).save(tmp_path / "glass.png")
    status, output, messages = tmatui("dearray", tmp_path / "glass.png")
    assert (status, output) == (1, "")
    assert "glass.png: no cores found" in messages

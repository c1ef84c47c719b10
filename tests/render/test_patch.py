import numpy as np
import pytest
from PIL import Image

from tmatui.imaging.readers import open_picture
from tmatui.render import pen
from tmatui.render.patch import Window, located, outlined
from tmatui.render.themes import load_themes

THEME = load_themes()["dark"]


@pytest.mark.parametrize("downsample", [0.25, 1, 1.5, 3.3])
def test_a_window_shows_a_point_where_it_says(tmp_path, downsample):
    rgb = np.zeros((400, 500, 3), np.uint8)
    rgb[195:206, 255:266] = 255
    Image.fromarray(rgb).save(tmp_path / "spot.png")
    window = Window(255.3, 203.8, 90, 80, downsample)
    spot = window.read(open_picture(tmp_path / "spot.png"))[..., 0]
    centre = [np.average(axis, weights=spot) for axis in np.indices(spot.shape)[::-1]]
    assert window.to_picture(np.array([260, 200])) == pytest.approx(centre, abs=0.15)
    assert window.to_file(*centre) == pytest.approx((260, 200), abs=0.3)


@pytest.mark.parametrize("coarse", [False, True])
def test_the_outline_surrounds_the_nucleus_and_hides_none_of_it(coarse):
    grey = np.full((80, 80, 3), 128, np.uint8)
    drawn = outlined(grey, pen.ring(40, 40, 15), THEME, coarse=coarse)
    rows, columns = np.nonzero((drawn != 128).any(axis=2))
    distances = np.hypot(rows - 40, columns - 40)
    assert distances.min() > 15 and distances.max() < 22
    assert len(np.unique(np.arctan2(rows - 40, columns - 40) // 0.2)) == 32
    assert (grey == 128).all()


def test_the_locator_frames_its_point():
    drawn = located(np.full((100, 100, 3), 200, np.uint8), 70, 30, 6, THEME)
    rows, columns = np.nonzero((drawn == THEME.overlay["outline"]).all(axis=2))
    assert (columns.mean(), rows.mean(), np.ptp(rows)) == (70, 30, 12)
    assert (drawn[30, 70] == 200).all()

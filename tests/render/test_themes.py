from itertools import combinations

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from tmatui.errors import TmatuiError
from tmatui.render.themes import load_themes
from tmatui.tasks.task import TASKS

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
PROTANOPIA = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]
DEUTERANOPIA = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]


def linear(colour):
    return (np.array(colour) / 255) ** 2.2


@pytest.mark.parametrize("name", ["dark", "light", "colour-blind-safe"])
def test_text_stands_out_from_both_grounds(name):
    light = {
        key: linear(colour) @ (0.2126, 0.7152, 0.0722) + 0.05 for key, colour in load_themes()[name].interface.items()
    }
    for text in "text", "muted", "accent", "good", "warning", "error":
        for ground in "background", "panel":
            assert max(light[text] / light[ground], light[ground] / light[text]) >= 4.5, (text, ground)


@pytest.mark.parametrize("vision", [PROTANOPIA, DEUTERANOPIA])
def test_the_safe_theme_keeps_classes_apart_without_red_and_green(vision):
    overlay = load_themes()["colour-blind-safe"].overlay
    seen = {name: rgb2lab(np.clip(vision @ linear(colour), 0, 1) ** (1 / 2.2)) for name, colour in overlay.items()}
    for group in (*(task.classes for task in TASKS.values()), ("stained", "unstained")):
        for first, second in combinations(group, 2):
            assert deltaE_ciede2000(seen[first], seen[second]) > 15, (first, second)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('base = "dusk"', "unknown base 'dusk'"),
        ('base = "dark"\ndark = "yes"', "true or false"),
        ('base = "dark"\noverlay = 1', "table of colours"),
        ('base = "dark"\n[overlay]\ntumour = "#ff0000"', "no colour 'tumour'"),
        ('base = "dark"\n[overlay]\nbenign = "green"', "benign must be a colour like"),
        ('[interface]\ntext = "#ffffff"', "lacks background, panel"),
    ],
)
def test_a_faulty_theme_is_refused_with_its_file_and_cause(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(TmatuiError, match=f"mine.toml: .*{words}"):
        load_themes(tmp_path)

from dataclasses import replace

import pytest

from tmatui import Study
from tmatui.imaging.drawn import draw_core
from tmatui.imaging.drawn_slide import write_slide


@pytest.fixture(scope="module")
def slide_path(tmp_path_factory):
    """Two rows of three cores, without B3."""
    path, core = tmp_path_factory.mktemp("slide") / "s.tif", draw_core(0, size_px=256).rgb
    write_slide(path, {divmod(place, 3): core for place in range(5)})
    return path


@pytest.fixture
def slide(tmp_path, slide_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Study.create(tmp_path / "slide.h5", slide_path, radius=8) as study:
        yield study


def core(study, name):
    return study.layout().image(f"s.tif/{name}")


async def test_is_offered_only_for_a_slide(study, open_app, press):
    async with open_app(study) as pilot:
        await press(pilot, "a")
        assert pilot.app.screen.name == "label"


async def test_cores_are_coloured_unless_blind_and_open_in_the_viewer(slide, open_app, press, until, screen_text):
    async def middle_of_a1():
        await until(lambda: all(map(grid.scores.is_fresh, slide.images())) and grid.lens.drawn_at)
        x, y = grid.lens.window.to_picture(core(slide, "A1").circle[:2]).astype(int)
        return tuple(grid.lens.frame.rgb[y, x])

    async with open_app(slide, start="grid") as pilot:
        grid = pilot.app.screen
        coloured = await middle_of_a1()
        await pilot.pause()
        assert f"{slide.score('s.tif/A1').percent_stained:.1f}%" in screen_text(pilot.app)
        await press(pilot, "b")
        assert await middle_of_a1() != coloured and "%" not in screen_text(pilot.app)
        await pilot.click("#lens", (grid.lens.size.width // 2, grid.lens.size.height // 2 - 3))
        await press(pilot, "down", "left", "left", "enter")
        assert (pilot.app.screen.name, pilot.app.screen.image.name) == ("viewer", "s.tif/B1")


async def test_moves_adds_renames_and_excludes(slide, open_app, press, screen_text):
    x, y, radius = core(slide, "A1").circle
    async with open_app(slide, start="grid") as pilot:
        await press(pilot, "m", "right", "escape", "m", "down", "full_stop", "enter")
        moved = core(slide, "A1").circle
        assert moved[0] == x and moved[1] > y and moved[2] > radius
        await press(pilot, "i", "enter")
        assert "is there already" in screen_text(pilot.app)
        await press(pilot, "escape", "down", "right", "right", "i", "enter")
        assert core(slide, "B3").present
        await press(pilot, "backspace", "up", "e", *"liver", "enter")
        assert not core(slide, "B3").present and core(slide, "liver").position == (0, 2)
        await press(pilot, "x", *"fold", "enter")
        assert core(slide, "liver").excluded == "fold"
        await press(pilot, "u", "u")
        assert pilot.app.screen.image.name == "s.tif/A3"


async def test_a_doubt_is_shown_until_checked(slide, open_app, press, screen_text):
    slide.commit("doubt", [replace(core(slide, name), doubt="a gap") for name in ("A1", "A2", "B1")])
    async with open_app(slide, start="grid") as pilot:
        await pilot.pause()
        assert "3 in doubt" in screen_text(pilot.app) and "a gap" in screen_text(pilot.app)
        await press(pilot, "k")
        assert "2 in doubt" in screen_text(pilot.app)
        await press(pilot, "K")
        assert not any(image.doubt for image in slide.layout().images.values())


async def test_a_map_is_previewed_turned_and_saved(slide, open_app, press, tmp_path, screen_text):
    (tmp_path / "m.csv").write_text("007,010\n008,011\n009,\n")
    async with open_app(slide, start="grid") as pilot:
        await press(pilot, "c", "m", "tab", "enter", "enter")
        assert "3 x 2" in screen_text(pilot.app) and "does not fit" in screen_text(pilot.app)
        await press(pilot, "o")
        assert "horizontally" in screen_text(pilot.app) and not core(slide, "A1").case
        await press(pilot, "h", "enter")
        assert [image.case for image in slide.layout().images.values()] == ["007", "008", "009", "010", "011", ""]
        await press(pilot, "u")
        assert not core(slide, "A1").case


async def test_a_list_of_cases_is_imported_and_a_bad_file_refused(slide, open_app, press, tmp_path, screen_text):
    (tmp_path / "l.csv").write_text("image,case\ns.tif/A2,007\n")
    async with open_app(slide, start="grid") as pilot:
        await press(pilot, "c", *"l.cs", "enter")
        assert "cannot be imported" in screen_text(pilot.app)
        await press(pilot, "v", "enter")
        assert core(slide, "A2").case == "007"

import math

import pytest

from tmatui.study.labelling import Answer


@pytest.fixture
def drawn(until):
    """Waits until a page is on screen, and gives the gallery."""

    async def drawn(pilot):
        gallery = pilot.app.screen
        await until(lambda: gallery.tiles and gallery.sheet.showed_all(len(gallery.tiles), math.inf))
        return gallery

    return drawn


async def test_fixes_and_confirms_a_page_and_one_undo_takes_it_back(study, open_app, press, drawn):
    async with open_app(study, start="gallery") as pilot:
        gallery = await drawn(pilot)
        await press(pilot, "2", "right", "3", "down", "s", "right", "x")
        tiles = gallery.tiles
        assert not study.labels()
        await press(pilot, "enter")
        assert [one.label for one in study.labels()] == ["benign", "background", *["nucleus"] * (len(tiles) - 3)]
        assert sum(one.stained is not None for one in study.labels()) == 1
        await drawn(pilot)
        assert not {tile.place for tile in tiles} & {tile.place for tile in gallery.tiles}
        await press(pilot, "u")
        assert not study.labels() and gallery.tiles == tiles
        await press(pilot, "r")
        assert len(study.labels()) == len(tiles) - 1


async def test_a_key_never_confirms_a_page_that_has_not_been_drawn(study, open_app, press, drawn):
    async with open_app(study, start="gallery") as pilot:
        gallery = await drawn(pilot)
        count = len(gallery.tiles)
        # The app's first key press dates from before any picture.
        gallery.action_confirm()
        assert not study.labels()
        await press(pilot, "enter")
        await drawn(pilot)
        for gap_s in 0.5, 0.03, 0.03:  # a held key
            await press(pilot, "enter", gap_s=gap_s)
        assert len(study.labels()) == count


async def test_fixes_are_not_lost_by_leaving_or_resizing(study, open_app, press, drawn, screen_text):
    async with open_app(study, size=(160, 50), start="gallery") as pilot:
        gallery = await drawn(pilot)
        await press(pilot, "down", "down", "down", "1")
        fixed = gallery.tile
        for key in "q", "t", "c", "right_square_bracket":
            await press(pilot, key)
            assert "not saved yet" in screen_text(pilot.app) and gallery.tile == fixed
        await pilot.resize_terminal(80, 24)
        await drawn(pilot)
        assert fixed in gallery.tiles and len(gallery.tiles) == gallery.sheet.capacity
        await press(pilot, "escape", "t")
        assert pilot.app.screen.name == "tables" and not study.labels()


async def test_filters_and_pages(study, open_app, press, drawn):
    async with open_app(study, start="gallery") as pilot:
        gallery = await drawn(pilot)
        await press(pilot, "c", "c", "c", "c")  # by now from all the images
        first = (await drawn(pilot)).tiles
        await press(pilot, "right_square_bracket")
        assert not set((await drawn(pilot)).tiles) & set(first)
        await press(pilot, "left_square_bracket")
        assert (await drawn(pilot)).tiles == first
        await press(pilot, "d", "d", "d", "slash", "b", "enter")
        assert {(tile.grade, tile.image) for tile in (await drawn(pilot)).tiles} == {(2, "b.png")}
        tile = gallery.tile
        await press(pilot, "v")
        assert (pilot.app.screen.image.name, *pilot.app.screen.cursor) == tile.place


async def test_a_click_selects_and_another_changes_the_class(study, open_app, press, drawn):
    async with open_app(study, start="gallery") as pilot:
        gallery = await drawn(pilot)
        await press(pilot, "left")  # the pilot's clicks carry no time of their own
        for _ in range(2):
            await pilot.click(gallery.sheet.rows[1], (gallery.sheet.shape.width + 1, 1))
        assert gallery.index == gallery.sheet.shape.across + 1 and gallery.tile.label == "malignant"


async def test_settles_a_disagreement(study, open_app, press, drawn, until, screen_text):
    nucleus = study.nuclei("a.png")[20]
    for study.store.reader, name in ("[b]ob", "malignant"), ("ann", "benign"):
        study.label_many([Answer("a.png", nucleus.x, nucleus.y, name)])
    async with open_app(study, start="gallery") as pilot:
        await press(pilot, "w", "w")
        await drawn(pilot)
        assert "[b]ob" in screen_text(pilot.app)
        await press(pilot, "2", "enter")
        await until(lambda: "No disagreement" in screen_text(pilot.app))
        assert (study.labels()[-1].source, study.labels()[-1].label) == ("settled", "benign")


async def test_blind_shows_no_class_and_saves_only_answers(study, open_app, press, drawn, screen_text):
    async with open_app(study, start="gallery", blind=True) as pilot:
        await drawn(pilot)
        assert "nucleus" not in screen_text(pilot.app) and "%" not in screen_text(pilot.app)
        await press(pilot, "1", "enter")
        assert [one.label for one in study.labels()] == ["malignant"]


async def test_patches(study, open_app, press, drawn):
    async with open_app(study, start="gallery", task="patterns") as pilot:
        count = len((await drawn(pilot)).tiles)
        await press(pilot, "4", "enter")
        assert len(study.labels("patterns")) == count and study.labels()[0].label == "nuclear"

import numpy as np
import pytest


@pytest.fixture
def viewer_at(until):
    """Brings up the viewer on a point, and waits until it can be labelled."""

    async def viewer_at(pilot, image, point):
        await pilot.app.go("viewer", image, point)
        viewer = pilot.app.screen
        await until(
            lambda: viewer.scene and viewer.lens.drawn_at and viewer.lens.showed((image, viewer.cursor), np.inf)
        )
        return viewer

    return viewer_at


@pytest.fixture
def picture(until):
    async def picture(viewer):
        await until(lambda: viewer.scene and viewer.lens.drawn_at)
        return viewer.lens.frame.rgb

    return picture


def central(study, stained=False):
    nuclei = [one for one in study.nuclei("a.png") if one.stained == stained and one.confidence > 0.8]
    return min(nuclei, key=lambda one: np.hypot(one.x - 224, one.y - 224))


def found(study, nucleus):
    return [one for one in study.nuclei("a.png") if (one.x, one.y) == (nucleus.x, nucleus.y)]


async def test_pans_zooms_and_turns_to_other_images(study, open_app, press, picture, screen_text):
    async with open_app(study, start="viewer") as pilot:
        viewer = pilot.app.screen
        await picture(viewer)
        whole = viewer.lens.window
        await press(pilot, "plus", "plus")
        close = viewer.lens.window
        assert close.downsample == pytest.approx(whole.downsample / 4)
        await press(pilot, "shift+right")
        assert viewer.lens.window.x > close.x and viewer.cursor[0] == pytest.approx(viewer.lens.window.x, abs=0.1)
        await press(pilot, *["down"] * 12)
        assert viewer.lens.window.y > close.y
        await press(pilot, "0")
        assert viewer.lens.window == whole
        await press(pilot, "left_square_bracket")
        assert "c.png" in screen_text(pilot.app)
        await press(pilot, "slash", "b", "enter")
        assert viewer.image.name == "b.png"


async def test_each_layer_changes_the_picture(study, open_app, press, viewer_at, picture):
    nucleus = central(study)
    study.label("a.png", nucleus.x, nucleus.y, "benign")
    async with open_app(study) as pilot:
        viewer = await viewer_at(pilot, "a.png", (224, 224))
        seen = [(await picture(viewer)).tobytes()]
        for key in "opwemcc":
            await press(pilot, key)
            seen.append((await picture(viewer)).tobytes())
        assert len(set(seen)) == len(seen)


async def test_labels_flips_and_removes_a_nucleus(study, open_app, press, viewer_at):
    nucleus = central(study)
    async with open_app(study) as pilot:
        await viewer_at(pilot, "a.png", (nucleus.x + 3, nucleus.y))
        await press(pilot, "s")
        assert [(one.label, one.stained) for one in study.labels()] == [("nucleus", True)]
        await press(pilot, "1")
        assert [(one.x, one.label, one.stained) for one in study.labels()] == [(nucleus.x, "malignant", True)]
        await press(pilot, "3")
        assert not found(study, nucleus)
        await press(pilot, "u")
        assert found(study, nucleus)[0].stained
        await press(pilot, "backspace")
        assert not study.labels()


async def test_adds_a_missed_nucleus(study, open_app, press, viewer_at):
    async with open_app(study) as pilot:
        await viewer_at(pilot, "a.png", (12, 12))
        await press(pilot, "2", "1")
        assert [(one.x, one.y, one.label) for one in study.nuclei("a.png") if one.labelled] == [(12, 12, "malignant")]


async def test_no_label_where_the_cursor_was_not_seen_or_the_image_is_signed_off(
    study, open_app, press, viewer_at, screen_text
):
    study.sign_off("b.png")
    async with open_app(study) as pilot:
        viewer = await viewer_at(pilot, "a.png", (224, 224))
        viewer.action_move(1, 0)
        viewer.action_answer(1)
        await pilot.pause()
        assert "was ignored" in screen_text(pilot.app)
        await viewer_at(pilot, "b.png", (224, 224))
        await press(pilot, "1")
        assert "signed off" in screen_text(pilot.app) and not study.labels()


@pytest.mark.parametrize(("key", "kind"), [("x", "exclude"), ("i", "include"), ("2", "benign")])
async def test_draws_an_area_by_keys_and_removes_it(study, open_app, press, viewer_at, picture, screen_text, key, kind):
    async with open_app(study) as pilot:
        viewer = await viewer_at(pilot, "a.png", (200, 200))
        await press(pilot, "d", "space", key)
        assert "needs two opposite corners" in screen_text(pilot.app)
        await press(pilot, "right", "right", "down", "down", key)
        (area,) = study.areas("a.png")
        assert area.kind == kind and np.ptp(area.rings[0], axis=0) == pytest.approx([12.8, 12.8])
        await press(pilot, "left", "up")
        await picture(viewer)
        await press(pilot, "backspace")
        assert not study.areas("a.png")


async def test_the_mouse_places_the_cursor_pans_and_traces_an_area(study, open_app, press, viewer_at, picture):
    async def drag(*cells):
        await pilot.mouse_down("#lens", cells[0])
        for cell in cells[1:]:
            await pilot.hover("#lens", cell)
        await pilot.mouse_up("#lens", cells[-1])
        await picture(viewer)

    async with open_app(study) as pilot:
        viewer = await viewer_at(pilot, "a.png", (224, 224))
        await drag((5, 5))
        assert viewer.cursor[0] < 150 and viewer.cursor[1] < 180
        await drag((20, 10), (30, 10))
        assert viewer.lens.window.x == pytest.approx(224 - 100 * viewer.lens.window.downsample, abs=1)
        await press(pilot, "d")
        await drag((10, 5), (30, 5), (30, 15))
        await press(pilot, "x")
        assert [len(area.rings[0]) for area in study.areas("a.png")] == [3]


async def test_blind_mode_hides_every_call_of_the_model(study, open_app, press, viewer_at, picture, screen_text):
    nucleus = central(study, stained=True)
    async with open_app(study) as pilot:
        viewer = await viewer_at(pilot, "a.png", (nucleus.x, nucleus.y))
        assert "DAB 0." in screen_text(pilot.app)
        await press(pilot, "o")
        bare = await picture(viewer)
        await press(pilot, "o", "p", "e", "b")
        assert (await picture(viewer) == bare).all()
        assert "DAB 0." not in screen_text(pilot.app) and "%" not in screen_text(pilot.app)


async def test_the_pattern_map_and_labelling_a_patch(study, open_app, press, viewer_at, screen_text):
    async with open_app(study, task="patterns") as pilot:
        await viewer_at(pilot, "a.png", (200, 200))
        assert "pattern map" in screen_text(pilot.app)
        await press(pilot, "3", "4")
        assert [(one.x, one.y, one.label, one.task) for one in study.labels()] == [
            (223.5, 223.5, "nuclear", "patterns")
        ]

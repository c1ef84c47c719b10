import errno
import os
import threading

import numpy as np
import pytest
from textual import events

from tmatui import Study
from tmatui.imaging.picture import Box
from tmatui.store.records import Label
from tmatui.tui.app import Tmatui
from tmatui.tui.screens.dialogs import Failure


@pytest.fixture
def asked(until):
    """`await asked(pilot)` is the question, once its patch has been drawn."""

    async def asked(pilot):
        screen = pilot.app.study_screen
        await until(lambda: screen.deck.current and screen.patch.drawn_at)
        await pilot.pause()
        return screen.deck.current.query

    return asked


def answers(study):
    labels = sorted(study.store.records(Label), key=lambda label: label.time)
    return [(label.file, label.x, label.y, label.label, label.stained) for label in labels]


def answer_to(query, label, stained=None):
    return query.image, query.x, query.y, label, stained


async def test_each_key_answers_the_patch_on_screen(study, open_app, press, asked):
    expected = []
    async with open_app(study) as pilot:
        for key, label in ("1", "malignant"), ("2", "benign"), ("3", "background"), ("x", "unsure"), ("enter", None):
            query = await asked(pilot)
            expected.append(answer_to(query, label or query.guess))
            await press(pilot, key, "4")
    assert answers(study) == expected
    assert len({answer[:3] for answer in expected}) == 5


async def test_the_patch_is_centred_on_the_question_and_can_be_zoomed_and_bared(study, open_app, press, asked, until):
    async with open_app(study) as pilot:
        query, view = await asked(pilot), pilot.app.screen.patch
        pictures = [view.frame.rgb]
        for key in "o", "plus":
            await press(pilot, key)
            await until(lambda: view.frame.rgb is not pictures[-1])
            pictures.append(view.frame.rgb)
        assert await asked(pilot) == query
    outlined, bare, zoomed = pictures
    rows, columns = np.nonzero((outlined != bare).any(axis=2))
    middle = bare.shape[0] // 2, bare.shape[1] // 2
    assert (rows.mean(), columns.mean()) == pytest.approx(middle, abs=6)
    pixel = study.picture(query.image).read(Box(round(query.x), round(query.y), 1, 1))[0, 0]
    assert bare[middle] == pytest.approx(pixel.astype(int), abs=25)
    assert np.abs(np.diff(zoomed.astype(int), axis=1)).mean() < np.abs(np.diff(bare.astype(int), axis=1)).mean()


async def test_a_stain_call_is_saved_only_where_the_reader_flipped_it(study, open_app, press, asked):
    expected = []
    async with open_app(study) as pilot:
        for flips in 1, 0, 2:
            query = await asked(pilot)
            expected.append(answer_to(query, "malignant", not query.stained if flips == 1 else None))
            await press(pilot, *"s" * flips, "1")
    assert answers(study) == expected


async def test_undo_shows_the_patches_again_in_order_and_redo_restores(study, open_app, press, asked):
    async with open_app(study) as pilot:
        queries = []
        for key in "123":
            queries.append(await asked(pilot))
            await press(pilot, key)
        await press(pilot, "u", "u")
        assert (await asked(pilot), len(answers(study))) == (queries[1], 1)
        await press(pilot, "1")
        assert await asked(pilot) == queries[2]
        await press(pilot, "u", "r")
        assert (await asked(pilot)).x not in (queries[0].x, queries[1].x)
    assert answers(study) == [answer_to(query, "malignant") for query in queries[:2]]


async def test_undo_reaches_an_answer_of_an_earlier_sitting(study, answer, open_app, press, asked, screen_text):
    answer(study, 1)
    (earlier,) = answers(study)
    async with open_app(study) as pilot:
        await asked(pilot)
        await press(pilot, "u")
        assert answer_to(await asked(pilot), *earlier[3:]) == earlier
        await press(pilot, "u")
        assert "Nothing to undo" in screen_text(pilot.app)


async def test_a_key_that_was_pressed_before_the_patch_was_drawn_is_ignored(study, open_app, press, asked, screen_text):
    async with open_app(study) as pilot:
        await asked(pilot)
        await press(pilot, "1", gap_s=-60)
        assert "was ignored" in screen_text(pilot.app)
    assert not answers(study)


async def test_a_held_key_gives_one_label_and_a_quick_reader_gives_many(study, open_app, press, asked):
    async with open_app(study) as pilot:
        held = await asked(pilot)
        await press(pilot, "1")
        following = await asked(pilot)
        await press(pilot, "1", gap_s=0.5)
        await press(pilot, *"1" * 8, gap_s=0.033)
        await press(pilot, "r")
        assert answers(study) == [answer_to(held, "malignant")]
        assert await asked(pilot) == following
        for _ in range(4):
            await asked(pilot)
            await press(pilot, "2", gap_s=0.2)
    assert len(answers(study)) == 5


async def test_answers_do_not_wait_for_the_model(study, open_app, press, asked, until, monkeypatch):
    async with open_app(study) as pilot:
        await until(lambda: len(pilot.app.screen.deck.ahead) >= 3)
        retrained = threading.Event()
        monkeypatch.setattr(study, "next_queries", lambda *_: retrained.wait(60) and [])
        for key in "123":
            await asked(pilot)
            await press(pilot, key)
        assert len(answers(study)) == 3
        retrained.set()


@pytest.mark.parametrize("fault", ["full disk", "taken over"])
async def test_a_failed_write_is_shown_and_never_acknowledged(
    study, open_app, press, asked, screen_text, monkeypatch, fault
):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    async with open_app(study) as pilot:
        query = await asked(pilot)
        with monkeypatch.context() as patch:
            if fault == "full disk":
                patch.setattr(os, "fsync", full)
            else:
                Study.open(study.path, take_over=True).close()
            await press(pilot, "1", "2")
        assert isinstance(pilot.app.screen, Failure)
        assert ("No space left" if fault == "full disk" else "taken") in screen_text(pilot.app)
        await press(pilot, "escape")
        assert "Saved" not in screen_text(pilot.app)
        assert await asked(pilot) == query
    assert not answers(study)


async def test_counts_follow_the_labels_and_say_what_they_are_of(study, open_app, press, asked, until, screen_text):
    async with open_app(study) as pilot:
        await until(lambda: f"{sum(row.nuclei for row in study.scores())}" in screen_text(pilot.app))
        assert "of all nuclei" in screen_text(pilot.app)
        assert "8 px" in screen_text(pilot.app) and "as given" in screen_text(pilot.app)
        while len(study.training().classes) < 2:
            query = await asked(pilot)
            await press(pilot, "2" if study.labels() else "1")
        query = await asked(pilot)
        await until(lambda: f"{study.score(query.image).percent_stained:.1f}%" in screen_text(pilot.app))
        await until(lambda: "of malignant nuclei" in screen_text(pilot.app))


async def test_it_says_when_more_labels_change_nothing(study, open_app, until, screen_text, monkeypatch):
    monkeypatch.setattr(study, "is_settled", lambda: True)
    async with open_app(study) as pilot:
        await until(lambda: "stopped changing the scores" in screen_text(pilot.app))


async def test_blind_mode_shows_nothing_of_the_model(study, open_app, press, asked, screen_text):
    async with open_app(study, blind=True) as pilot:
        query = await asked(pilot)
        assert not any(word in screen_text(pilot.app) for word in ("%", "accept", "DAB", "stained"))
        await press(pilot, "enter", "s", "s", "1", "b")
        await asked(pilot)
        assert "accept" in screen_text(pilot.app)
    assert answers(study) == [answer_to(query, "malignant", False)]


async def test_a_second_reading_asks_the_same_points_and_stays_blind(study, answer, open_app, press, asked, until):
    answer(study, 2)
    study.begin_second_reading()
    async with open_app(study, blind=True) as pilot:
        for _ in range(2):
            await asked(pilot)
            await press(pilot, "b", "enter", "2")
        await until(lambda: pilot.app.screen.exhausted)
    first, second = answers(study)[:2], answers(study)[2:]
    assert sorted(second) == sorted((*point[:3], "benign", None) for point in first)


async def test_the_patterns_task_has_four_classes(study, open_app, press, asked, until, screen_text):
    async with open_app(study, task="patterns") as pilot:
        query = await asked(pilot)
        await until(lambda: pilot.app.screen.tally.patterns)
        await press(pilot, "s", "4")
        assert "Patches" in screen_text(pilot.app)
    assert answers(study) == [answer_to(query, "nuclear")]
    assert study.labels()[0].task == "patterns"


async def test_the_mouse_picks_a_segment_and_answers(study, open_app, asked, until):
    async with open_app(study) as pilot:
        first, screen = await asked(pilot), pilot.app.screen
        await pilot.click(screen.overview, offset=(6, 3))
        await until(lambda: screen.deck.current and screen.deck.current.query != first)
        picked = await asked(pilot)
        assert (picked.image, picked.x, picked.y) == (
            first.image,
            pytest.approx(243, abs=25),
            pytest.approx(261, abs=25),
        )
        x, y = screen.query_one("#answers").region.translate((10, 2)).offset
        for kind in events.MouseDown, events.MouseUp:
            pilot.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await until(lambda: answers(study))
        assert await asked(pilot) == first
    assert answers(study) == [answer_to(picked, "benign")]


async def test_labelling_starts_with_the_first_image(study, asked, until, screen_text, monkeypatch):
    prepare, go_on = study.prepare, threading.Event()

    def slowly(task):
        for step in prepare(task):
            yield step
            go_on.wait(60)

    monkeypatch.setattr(study, "prepare", slowly)
    async with Tmatui(study).run_test() as pilot:
        await until(lambda: pilot.app.study_screen)
        await asked(pilot)
        assert "preparing 1/3" in screen_text(pilot.app)
        go_on.set()
        await until(lambda: "preparing" not in screen_text(pilot.app))


async def test_an_unreadable_image_is_named_and_the_rest_are_labelled(
    study, cores, open_app, asked, until, screen_text
):
    (cores / "a.png").unlink()
    async with open_app(study) as pilot:
        assert (await asked(pilot)).image != "a.png"
        await until(lambda: "1 unreadable" in screen_text(pilot.app))
        assert "a.png: not found" in next(iter(pilot.app._notifications)).message


async def test_labelling_goes_on_when_images_vanish(study, cores, open_app, press, asked, until, screen_text):
    async with open_app(study) as pilot:
        await asked(pilot)
        (cores / "a.png").unlink()
        (cores / "b.png").unlink()
        while "2 unreadable" not in screen_text(pilot.app) or (await asked(pilot)).image != "c.png":
            await asked(pilot)
            await press(pilot, "x")


async def test_it_says_so_when_there_is_nothing_to_label(study, tmp_path, open_app, press, until, screen_text):
    for image in study.images():
        study.sign_off(image)
    with Study.create(tmp_path / "empty.h5") as empty:
        for each, words in (study, "Nothing is left"), (empty, "no images"):
            async with open_app(each) as pilot:
                await until(lambda words=words: words in screen_text(pilot.app))
                await press(pilot, "1", "s", "o")
            assert not answers(each)


async def test_a_name_is_text_and_never_markup_or_an_escape(tmp_path, cores, open_app, asked, until, screen_text):
    path = (cores / "a.png").rename(cores / "[red]x.png")
    with Study.create(tmp_path / "odd.h5", path, radius=8, reader="[b]\x1b[2J") as study:
        async with open_app(study, size=(120, 40)) as pilot:
            await asked(pilot)
            await until(lambda: "[red]x.png" in screen_text(pilot.app))
            assert "[b]<U+001B>[2J" in screen_text(pilot.app)

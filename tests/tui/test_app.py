import re

import pytest
from platformdirs import user_config_path

from tmatui.errors import TmatuiError
from tmatui.tasks.task import NUCLEI
from tmatui.tui.config import load_config, screen_bindings
from tmatui.tui.widgets.bars import shortened


@pytest.fixture
def configure():
    def configure(text, name="config.toml"):
        path = user_config_path("tmatui") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return configure


async def test_help_explains_the_classes_and_keys_and_takes_no_labels(study, open_app, press, until, screen_text):
    async with open_app(study, size=(100, 50)) as pilot:
        await until(lambda: pilot.app.screen.deck.current and pilot.app.screen.patch.drawn_at)
        await press(pilot, "question_mark", "1")
        text = screen_text(pilot.app)
        assert all(meaning[:40] in text for meaning in NUCLEI.meanings.values())
        assert re.search(r"enter space +Accept the model's guess", text) and re.search("3 +Answer background", text)
        await press(pilot, "escape")
        assert pilot.app.screen.name == "label"
    assert not study.labels()


async def test_the_palette_changes_the_theme_and_its_text_is_no_label(study, open_app, press, until, screen_text):
    async with open_app(study) as pilot:
        screen = pilot.app.screen
        await until(lambda: screen.deck.current and screen.patch.drawn_at)
        await press(pilot, "ctrl+p", "1", "backspace", *"light")
        await until(lambda: "Theme: light" in screen_text(pilot.app) and "Theme: dark" not in screen_text(pilot.app))
        await press(pilot, "enter")
        outline = pilot.app.config.themes["light"].overlay["outline"]
        await until(lambda: (screen.patch.frame.rgb == outline).all(axis=2).any())
    assert not study.labels()


async def test_keys_and_a_theme_come_from_the_users_folder(study, configure, open_app, press, until, screen_text):
    configure('theme = "mine"\n[keys]\nlabel.class_1 = ["m", "f5"]\n"app.undo" = "z"')
    configure('base = "light"\n[overlay]\noutline = "#010203"', "themes/mine.toml")
    async with open_app(study, config=load_config()) as pilot:
        await until(lambda: pilot.app.screen.deck.current and pilot.app.screen.patch.drawn_at)
        assert re.search("m +● malignant", screen_text(pilot.app)) and "z undo" in screen_text(pilot.app)
        assert pilot.app.colours.overlay["outline"] == (1, 2, 3)
        await press(pilot, "1")
        assert not study.labels()
        await press(pilot, "m", "u")
        assert [label.label for label in study.labels()] == ["malignant"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("theme = ", "config.toml: Invalid value"),
        ('theme = "pink"', "unknown theme 'pink': choose from"),
        ('colour = "red"', "unknown setting 'colour'"),
        ("keys = 3", "must be a table"),
        ('[keys]\nlabel.acept = "k"', "did you mean label.accept"),
        ('[keys]\nlabel.accept = "ctrl-k"', "is not a key"),
        ('[keys]\nlabel.accept = "1"', "to both label.accept and label.class_1"),
        ('[keys]\napp.undo = "+"', "to both"),
    ],
)
def test_a_faulty_configuration_is_refused_with_its_cause(configure, text, words):
    configure(text)
    with pytest.raises(TmatuiError, match=words):
        load_config()


def test_the_manual_lists_every_key(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "keys.md").read_text()
    assert not {binding.id for screen in screen_bindings() for binding in screen if f"`{binding.id}`" not in manual}


async def test_a_workers_error_is_shown_and_a_fault_is_not_hidden(study, open_app, until):
    def fail(error):
        raise error

    with pytest.raises(ZeroDivisionError):
        async with open_app(study) as pilot:
            pilot.app.screen.work("job", lambda: fail(TmatuiError("[a.png]: gone")), print)
            await until(lambda: [note for note in pilot.app._notifications if note.message == "[a.png]: gone"])
            pilot.app.screen.work("job", lambda: 1 / 0, print)
            await until(lambda: pilot.app.return_code)


async def test_a_tiny_window_is_survived_and_a_larger_one_filled(study, open_app, until):
    async with open_app(study, size=(20, 5)) as pilot:
        view = pilot.app.screen.patch
        await pilot.resize_terminal(200, 60)
        await until(lambda: view.frame and view.frame.cells == view.size and view.size.height > 50 and view.drawn_at)
        assert view.size.width > 100


@pytest.mark.parametrize(("width", "text"), [(20, "slide-12/A7"), (7, "sli…/A7"), (0, ""), (-3, "")])
def test_a_long_name_loses_its_middle(width, text):
    assert shortened("slide-12/A7", width) == text

"""The user's own choices: `config.toml` and `themes/` in their configuration folder."""

import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from platformdirs import user_config_path
from textual.binding import Binding
from textual.keys import Keys, _character_to_key
from textual.theme import Theme as TextualTheme

from tmatui.errors import TmatuiError
from tmatui.render.themes import DEFAULT_THEME, Theme, css, load_themes, read_toml
from tmatui.tui.screens import SCREENS

_KEY_NAMES = {key.value for key in Keys} | {_character_to_key(sign) for sign in string.punctuation}


@dataclass(frozen=True, slots=True)
class Config:
    themes: Mapping[str, Theme] = field(default_factory=load_themes)
    theme: str = DEFAULT_THEME
    keys: Mapping[str, str] = field(default_factory=dict)
    """Binding ids, and the keys that replace theirs."""


def load_config(theme: str | None = None) -> Config:
    """`theme` overrides the file's."""
    folder = user_config_path("tmatui")
    path, themes = folder / "config.toml", load_themes(folder / "themes")
    content = read_toml(path, ("theme", "keys")) if path.exists() else {}
    chosen = theme or str(content.get("theme", DEFAULT_THEME))
    if chosen not in themes:
        raise TmatuiError(f"{'' if theme else f'{path}: '}unknown theme {chosen!r}: choose from {', '.join(themes)}")
    return Config(themes, chosen, _keymap(f"{path}: [keys]", content["keys"]) if "keys" in content else {})


def textual_theme(theme: Theme) -> TextualTheme:
    """With `$muted`, `$faint`, and `$overlay-<name>` for each overlay colour."""
    colours = {name: css(colour) for name, colour in theme.interface.items()}
    return TextualTheme(
        theme.name,
        primary=colours["accent"],
        accent=colours["accent"],
        success=colours["good"],
        warning=colours["warning"],
        error=colours["error"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["background"],
        panel=colours["panel"],
        dark=theme.dark,
        variables={"muted": colours["muted"], "faint": colours["faint"], "scrollbar": colours["faint"]}
        | {f"overlay-{name}": css(colour) for name, colour in theme.overlay.items()},
    )


def screen_bindings() -> Iterator[list[Binding]]:
    """Each screen's bindings. This imports every screen."""
    for entry in SCREENS.values():
        declared = (binding for kind in entry.load().__mro__ for binding in vars(kind).get("BINDINGS", ()))
        yield [binding for binding in declared if isinstance(binding, Binding) and binding.id]


def _keymap(place: str, table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise TmatuiError(f"{place} must be a table")
    screens = list(screen_bindings())
    ids = {str(binding.id) for bindings in screens for binding in bindings}
    keymap = {}
    for name, keys in _flattened(table):
        if name not in ids:
            hint = "".join(f"; did you mean {close}?" for close in get_close_matches(name, ids, 1))
            raise TmatuiError(f"{place} has no action {name!r}{hint}")
        keymap[name] = ",".join(_key_names(f"{place} {name}", keys))
    for bindings in screens:
        taken: dict[str, str] = {}
        for binding in bindings:
            name = str(binding.id)
            for key in keymap.get(name, binding.key).split(","):
                other = taken.setdefault(_character_to_key(key) if len(key) == 1 else key, name)
                if other != name and keymap.keys() & {name, other}:
                    raise TmatuiError(f"{place} gives {key!r} to both {name} and {other}: move one of them")
    return keymap


def _flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads `label.accept = ...` as a table within a table."""
    for name, value in table.items():
        yield from _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _key_names(place: str, keys: object) -> Iterator[str]:
    for key in keys if isinstance(keys, list) and keys else [keys]:
        if not isinstance(key, str) or (len(key) != 1 and key not in _KEY_NAMES):
            raise TmatuiError(f'{place}: {key!r} is not a key like "m", "space", "f2" or "ctrl+z"')
        yield _character_to_key(key) if len(key) == 1 else key

"""Colours for the interface and for what is drawn on tissue, read from TOML files."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from tmatui.errors import TmatuiError
from tmatui.tasks.task import NUCLEUS, TASKS, UNSURE

Colour: TypeAlias = tuple[int, int, int]

DEFAULT_THEME = "dark"
INTERFACE = ("background", "panel", "text", "muted", "faint", "accent", "good", "warning", "error")
OVERLAY = (
    *dict.fromkeys(name for task in TASKS.values() for name in task.classes),
    *(NUCLEUS, UNSURE, "stained", "unstained", "uncertain", "exclude", "include"),
    *("stain_spot", "grade_1", "grade_2", "grade_3"),
    *("outline", "halo", "cursor", "border"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Theme:
    name: str
    dark: bool
    interface: Mapping[str, Colour]
    """By the names in `INTERFACE`."""
    overlay: Mapping[str, Colour]
    """By the names in `OVERLAY`, which include every label."""


def css(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def load_themes(user_folder: Path | None = None) -> dict[str, Theme]:
    """The built-in themes, and the user's, which may start from one of those."""
    package = Path(__file__).parents[1]
    # A wheel has the folder inside the package, a checkout beside it.
    folder = package / "themes" if (package / "themes").is_dir() else package.parent / "themes"
    built_in = {path.stem: _read_theme(path, {}) for path in sorted(folder.glob("*.toml"))}
    own = sorted(user_folder.glob("*.toml")) if user_folder else []
    return built_in | {path.stem: _read_theme(path, built_in) for path in own}


def read_toml(path: Path, allowed: Sequence[str]) -> dict[str, Any]:
    """A file whose top-level names are all among `allowed`."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise TmatuiError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if unknown := [name for name in content if name not in allowed]:
        raise TmatuiError(f"{path}: unknown setting {unknown[0]!r}: choose from {', '.join(allowed)}")
    return content


def _read_theme(path: Path, bases: Mapping[str, Theme]) -> Theme:
    content = read_toml(path, ("base", "dark", "interface", "overlay"))
    base = bases.get(str(content["base"])) if "base" in content else Theme("", True, {}, {})
    if base is None:
        raise TmatuiError(f"{path}: unknown base {content['base']!r}: choose from {', '.join(bases)}")
    if not isinstance(dark := content.get("dark", base.dark), bool):
        raise TmatuiError(f"{path}: dark must be true or false, not {dark!r}")
    return Theme(
        path.stem,
        dark,
        _colours(f"{path}: [interface]", content.get("interface", {}), INTERFACE, base.interface),
        _colours(f"{path}: [overlay]", content.get("overlay", {}), OVERLAY, base.overlay),
    )


def _colours(place: str, table: object, names: Sequence[str], base: Mapping[str, Colour]) -> dict[str, Colour]:
    if not isinstance(table, dict):
        raise TmatuiError(f"{place} must be a table of colours")
    colours = dict(base)
    for name, value in table.items():
        if name not in names:
            raise TmatuiError(f"{place} has no colour {name!r}: choose from {', '.join(names)}")
        if not (isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value)):
            raise TmatuiError(f'{place} {name} must be a colour like "#1f62b0", not {value!r}')
        red, green, blue = bytes.fromhex(value[1:])
        colours[name] = red, green, blue
    if missing := [name for name in names if name not in colours]:
        raise TmatuiError(f'{place} lacks {", ".join(missing)}: add them, or start the file with base = "dark"')
    return colours

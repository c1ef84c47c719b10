"""A slide's cores as images of a study, and the reader's corrections to them. Each is one undoable edit."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tmatui.errors import TmatuiError
from tmatui.imaging.dearray.cores import core_name, position_named
from tmatui.imaging.dearray.deciding import cores_if_array
from tmatui.imaging.picture import Picture
from tmatui.store.records import File, Image

if TYPE_CHECKING:
    from tmatui.study.study import Study

_SMALLEST_RADIUS_PX = 16


def images_of(name: str, picture: Picture, path: Path) -> list[Image]:
    """The cores of the file `name`, if it shows an array; otherwise the whole of it."""
    cores = [
        Image(f"{name}/{core.name}", name, (core.x, core.y, core.radius), core.position, core.present, core.doubt)
        for core in cores_if_array(picture, path)
    ]
    return cores or [Image(name, name)]


def short_name(core: Image) -> str:
    """Without the slide's: "A1"."""
    return core.name.removeprefix(f"{core.file}/")


def move_core(study: "Study", image: str, x: float, y: float, radius: float | None = None) -> None:
    """Labels are points on the slide, and stay where they are."""
    core, circle = _open_core(study, image)
    moved = _checked_circle(study.layout().file_of(core), x, y, circle[2] if radius is None else radius)
    study.commit(f"move {image}", [replace(core, circle=moved)])


def add_core(study: "Study", file: str, x: float, y: float, radius: float | None = None) -> str:
    """Returns its name. It takes the place of a missing core there, or else stands outside the grid until renamed.

    The first core on a file that was scored whole takes that image's place, and needs a `radius`.
    """
    layout = study.layout()
    if file not in layout.files:
        raise TmatuiError(f"the study has no slide named {file!r}")
    images = layout.images_of_file[file]
    circles = {image: image.circle for image in images if image.circle}
    if radius is None:
        if not circles:
            raise TmatuiError(f"{file}: its first core needs a radius")
        radius = float(np.median([circle[2] for circle in circles.values()]))
    circle = _checked_circle(layout.files[file], x, y, radius)
    under = [image for image, other in circles.items() if math.dist((x, y), other[:2]) < other[2]]
    if occupant := next((image for image in under if image.present), None):
        raise TmatuiError(f"{occupant.name} is there already")
    names = (f"{file}/extra-{number}" for number in range(1, len(images) + 2))
    place = under[0] if under else Image(next(name for name in names if name not in layout.images), file)
    whole = [_not_signed_off(study, image) for image in images if not image.circle]
    study.commit(f"add {place.name}", [replace(place, circle=circle, present=True)], whole)
    return place.name


def remove_core(study: "Study", image: str) -> None:
    """A core in the grid is marked missing and keeps its place; one outside it goes."""
    core, _ = _open_core(study, image)
    if core.position or len(study.layout().images_of_file[core.file]) == 1:
        set_present(study, image, present=False)
    else:
        study.commit(f"remove {image}", remove=[core])


def rename_core(study: "Study", image: str, name: str) -> str:
    """Returns the full new name. A name such as "C7" is a place in the grid, and a case belongs to the place.

    So the core takes that place's case, and whatever held the place takes the core's old name and case.
    """
    core, _ = _open_core(study, image)
    name = name.strip().removeprefix(f"{core.file}/")
    if not name or "/" in name or not name.isprintable():
        raise TmatuiError(f"{image}: a core's name is some printable text without a slash")
    position = position_named(name)
    full_name = f"{core.file}/{core_name(*position) if position else name}"
    images = study.layout().images
    holders = (other for other in images.values() if position and (other.file, other.position) == (core.file, position))
    holder = next(holders, None)
    if full_name in images and images[full_name] not in (core, holder):
        raise TmatuiError(f"{full_name} is the name of another image")
    if position is None or holder == core:
        put = [replace(core, name=full_name)]
    elif holder is None:
        put = [_in_place_of(Image(full_name, core.file, position=position), core)]
        put += [replace(core, present=False, doubt="", by_eye_percent=None)] * (core.position is not None)
    else:
        put = [_in_place_of(replace(_not_signed_off(study, holder), name=full_name), core)]
        put += [_in_place_of(core, holder)] * (holder.present or core.position is not None)
    gone = [old for old in (core, holder) if old and old.name not in {new.name for new in put}]
    study.commit(f"rename {image} to {full_name}", put, dict.fromkeys(gone))
    return full_name


def set_present(study: "Study", image: str, present: bool) -> None:
    core, _ = _open_core(study, image)
    study.commit(f"mark {image} {'present' if present else 'missing'}", [replace(core, present=present)])


def clear_doubt(study: "Study", images: Iterable[str] | str) -> None:
    """The reader has checked the row and column of these cores."""
    cores = [study.layout().image(name) for name in ([images] if isinstance(images, str) else images)]
    study.commit("confirm the grid", [replace(core, doubt="") for core in cores])


def _in_place_of(place: Image, tissue: Image) -> Image:
    return replace(tissue, name=place.name, position=place.position, case=place.case, control=place.control, doubt="")


def _open_core(study: "Study", image: str) -> tuple[Image, tuple[float, float, float]]:
    """A core that may be changed, and its circle."""
    core = study.layout().image(image)
    if core.circle is None:
        raise TmatuiError(f"{image} is a whole image, not a core of a slide")
    return _not_signed_off(study, core), core.circle


def _not_signed_off(study: "Study", image: Image) -> Image:
    if image.name in study.layout().sign_offs:
        raise TmatuiError(f"{image.name} is signed off; reopen it first")
    return image


def _checked_circle(file: File, x: float, y: float, radius: float) -> tuple[float, float, float]:
    if not (0 <= x < file.width and 0 <= y < file.height):
        raise TmatuiError(f"{file.name}: ({x:.0f}, {y:.0f}) is outside the slide")
    if not _SMALLEST_RADIUS_PX <= radius <= max(file.width, file.height):
        raise TmatuiError(f"{file.name}: a core's radius is from {_SMALLEST_RADIUS_PX} px to the size of the slide")
    return float(x), float(y), float(radius)

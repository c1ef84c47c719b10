"""Everything in a study but its labels and areas, as it stands at one moment."""

import math
from dataclasses import dataclass
from typing import Self

from tmatui.errors import TmatuiError
from tmatui.imaging.field import Calibration
from tmatui.imaging.picture import Box
from tmatui.imaging.stains import Stains
from tmatui.store.records import Batch, File, Image, Setting, SignOff
from tmatui.store.store import Store
from tmatui.study.settings import Settings
from tmatui.tasks.analysis import CORE_MARGIN, Recipe
from tmatui.tasks.task import Task


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    revision: int
    settings: Settings
    batches: dict[int, Batch]
    files: dict[str, File]
    images: dict[str, Image]
    images_of_file: dict[str, list[Image]]
    sign_offs: dict[str, SignOff]

    @classmethod
    def of(cls, store: Store) -> Self:
        with store.guard:
            files, images = store.records(File), store.records(Image)
            images_of_file: dict[str, list[Image]] = {file.name: [] for file in files}
            for image in sorted(images, key=lambda image: image.position or ()):
                images_of_file[image.file].append(image)
            return cls(
                store.contents.layout_revision,
                Settings.from_records(store.records(Setting)),
                {batch.number: batch for batch in store.records(Batch)},
                {file.name: file for file in files},
                {image.name: image for file in files for image in images_of_file[file.name]},
                images_of_file,
                {sign_off.image: sign_off for sign_off in store.records(SignOff)},
            )

    def image(self, name: str) -> Image:
        if name not in self.images:
            raise TmatuiError(f"the study has no image named {name!r}")
        return self.images[name]

    def usable(self) -> list[Image]:
        """The images that are analysed and scored."""
        return [image for image in self.images.values() if is_usable(image)]

    def file_of(self, image: Image) -> File:
        return self.files[image.file]

    def batch(self, image: Image) -> Batch:
        return self.batches[self.file_of(image).batch]

    def calibration(self, image: Image) -> Calibration:
        batch = self.batch(image)
        return Calibration(batch.radius_px, batch.radius_source, batch.mpp, Stains(batch.haematoxylin, batch.dab))

    def box(self, image: Image) -> Box:
        file = self.file_of(image)
        return box_of(image, file.width, file.height)

    def recipe(self, image: Image, task: Task) -> Recipe:
        core = image.circle
        others = (other.circle for other in self.images_of_file[image.file] if other is not image and other.present)
        neighbours = tuple(
            other
            for other in others
            if core and other and math.dist(core[:2], other[:2]) < (core[2] + other[2]) * CORE_MARGIN
        )
        method = self.settings.method_of(task)
        return Recipe(task.name, method, self.calibration(image), self.box(image), core, neighbours)

    def image_at(self, file: str, x: float, y: float) -> Image | None:
        """The image that a point of a file belongs to. Where cores overlap, the one that it is deepest in."""
        near = [image for image in self.images_of_file.get(file, ()) if _depth(image, x, y) <= CORE_MARGIN]
        return min(near, key=lambda image: (not image.present, _depth(image, x, y)), default=None)


def is_usable(image: Image) -> bool:
    return image.present and not image.excluded


def box_of(image: Image, file_width: int, file_height: int) -> Box:
    """The part of its file that an image takes up."""
    if image.circle is None:
        return Box(0, 0, file_width, file_height)
    x, y, reach = *image.circle[:2], image.circle[2] * CORE_MARGIN
    left, top = min(max(0, math.floor(x - reach)), file_width - 1), min(max(0, math.floor(y - reach)), file_height - 1)
    right, bottom = min(file_width, math.ceil(x + reach)), min(file_height, math.ceil(y + reach))
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))


def _depth(image: Image, x: float, y: float) -> float:
    """The distance from a core's centre, in radii."""
    return math.dist((x, y), image.circle[:2]) / image.circle[2] if image.circle else 0

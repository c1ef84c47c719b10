"""From paths on disk to the records that add them to a study."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from tmatui.errors import TmatuiError
from tmatui.imaging.field import Calibration
from tmatui.imaging.files import content_hash, find_images, name_files
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.readers import open_picture
from tmatui.nuclei.calibration import calibrate
from tmatui.store.records import Batch, File, Image, Record
from tmatui.study.batch import Workers
from tmatui.study.layout import Layout, box_of
from tmatui.study.settings import MPP_RANGE, RADIUS_RANGE_PX, nominal_mpp, require_between
from tmatui.study.sources import Sources, changed_error
from tmatui.study.tma.grid import images_of

SAMPLE = 6
LONE_CORE_PIXELS = 25_000_000
"""A larger file is always searched for cores."""
SAME_SCALE = 1.4
"""An estimated radius within this factor of the reference's is taken to be the same."""

T = TypeVar("T")
log = logging.getLogger(__name__)


def refuse(error: TmatuiError) -> None:
    raise error


@dataclass(frozen=True, slots=True)
class Scale:
    """What the user said of the images' scale."""

    radius_px: float | None = None
    mpp: float | None = None

    def __post_init__(self) -> None:
        require_between("radius, in pixels,", self.radius_px, *RADIUS_RANGE_PX)
        require_between("pixel size, in microns,", self.mpp, *MPP_RANGE)


@dataclass(frozen=True, slots=True)
class Reference:
    """The scale of a saved model or of a study's first images.

    Sizes are learned in units of the radius, so later images keep that radius wherever their scale allows.
    """

    radius_px: float
    mpp: float | None
    source: str


@dataclass(frozen=True, slots=True)
class _Arrival:
    path: Path
    file: File
    mpp: float | None
    images: Sequence[Image] = ()

    @property
    def is_array(self) -> bool:
        return self.images[0].circle is not None

    @property
    def pixels(self) -> int:
        return self.file.width * self.file.height


@dataclass(frozen=True, slots=True)
class Adding:
    layout: Layout
    sources: Sources
    workers: Workers
    on_error: Callable[[TmatuiError], None]
    """Told of each file that cannot be read, which is then left out."""
    decode: bool
    """Find the files that are cut short now, rather than when they are analysed."""
    marked: Container[str] = ()
    """The files that have labels or areas."""

    def records(self, paths: Iterable[Path | str], scale: Scale, reference: Reference | None = None) -> list[Record]:
        by_path = {file.path: file for file in self.layout.files.values()}
        arrivals, moved = self._sort_out(self._each(partial(self._look_at, by_path), find_images(paths)), by_path)
        names = name_files([arrival.path for arrival in arrivals], {*self.layout.files, *self.layout.images})
        named = [replace(one, file=replace(one.file, name=name)) for one, name in zip(arrivals, names, strict=True)]
        arrivals = self._with_images(named)
        batches: dict[object, list[_Arrival]] = defaultdict(list)
        for arrival in arrivals:
            batches[arrival.file.name if arrival.is_array else nominal_mpp(scale.mpp or arrival.mpp)].append(arrival)
        records: list[Record] = [*moved]
        added: dict[str, File] = {}
        for number, members in enumerate(batches.values(), max(self.layout.batches, default=0) + 1):
            first = next(
                (batch for batch in (*self.layout.batches.values(), *records) if isinstance(batch, Batch)), None
            )
            if first and not reference:
                reference = Reference(first.radius_px, first.mpp, "earlier images")
            if calibration := self._calibrate(members, scale, reference):
                radius, stains = (calibration.radius_px, calibration.radius_source), calibration.stains
                records.append(Batch(number, *radius, calibration.mpp, stains.haematoxylin, stains.dab))
                added |= {member.file.name: replace(member.file, batch=number) for member in members}
        for arrival in arrivals:
            if arrival.file.name in added:
                records += [added[arrival.file.name], *arrival.images]
        return records

    def _each(self, step: Callable[[T], _Arrival], inputs: Sequence[T]) -> list[_Arrival]:
        """`step` for each input, side by side, without the inputs that it fails on."""
        with ThreadPoolExecutor(self.workers.width(len(inputs))) as pool:
            futures = [pool.submit(step, one) for one in inputs]
        arrivals = []
        for future in futures:
            try:
                arrivals.append(future.result())
            except TmatuiError as error:
                self.on_error(error)
        return arrivals

    def _look_at(self, by_path: Mapping[str, File], path: Path) -> _Arrival:
        file = self.sources.moved(File("", "", "", "", 0, 0, 0, 0, 0), path)
        known = by_path.get(file.path)
        if known and (known.size_bytes, known.modified_ns) == (file.size_bytes, file.modified_ns):
            return _Arrival(path, known, None)
        picture = open_picture(path)
        if self.decode:
            picture.read(Box(0, 0, 1, 1))
        file = replace(file, sha256=content_hash(path), width=picture.width, height=picture.height)
        return _Arrival(path, file, picture.mpp)

    def _sort_out(self, arrivals: Sequence[_Arrival], by_path: Mapping[str, File]) -> tuple[list[_Arrival], list[File]]:
        """The files that are new, and the records of known files that have moved or been replaced."""
        given = {arrival.file.path for arrival in arrivals}
        by_content = defaultdict(list)
        for file in self.layout.files.values():
            if file.path not in given:
                by_content[file.sha256].append(file)
        new, moved = [], []
        for arrival in arrivals:
            twins = by_content[arrival.file.sha256]
            known = by_path.get(arrival.file.path) or self._same_file(arrival.path, twins)
            if known is None:
                new.append(arrival)
            elif known.sha256 != arrival.file.sha256 and self._has_been_read(known):
                self.on_error(changed_error(arrival.path))
            elif known.sha256 != arrival.file.sha256:
                moved.append(replace(arrival.file, name=known.name, batch=known.batch))
                log.info("%s has changed, and as it has no labels the study now holds the new file", arrival.path)
            elif known.path != arrival.file.path:
                twins.remove(known)
                moved.append(self.sources.moved(known, arrival.path))
                log.info("%s is in the study already, and is read from %s from now on", known.name, arrival.path)
        return new, moved

    def _has_been_read(self, file: File) -> bool:
        """Whether the study holds anything that refers to places in the file."""
        is_slide = any(image.circle for image in self.layout.images_of_file[file.name])
        return is_slide or file.name in self.marked or file.name in self.layout.sign_offs

    def _same_file(self, path: Path, twins: Sequence[File]) -> File | None:
        """A copy under another name is a second image, unless the first is gone."""
        namesakes = [file for file in twins if Path(file.path).name == path.name]
        lost = [file for file in twins if not (self.sources.folder / file.path).exists()]
        return next(iter(namesakes + lost), None)

    def _with_images(self, arrivals: Sequence[_Arrival]) -> list[_Arrival]:
        """Looking for cores means decoding, so among many single cores only the larger files are searched."""
        sample = _spread(sorted(arrivals, key=lambda one: one.file.name))
        cut = self._each(self._cut, sample)
        has_no_arrays = cut and not any(one.is_array for one in cut)
        most_pixels = min(1.5 * min(one.pixels for one in cut), LONE_CORE_PIXELS) if has_no_arrays else 0
        searched = {one.path for one in sample}
        larger = [one for one in arrivals if one.pixels > most_pixels and one.path not in searched]
        searched |= {one.path for one in larger}
        found = {one.path: one for one in cut + self._each(self._cut, larger)}
        return [
            found.get(one.path) or replace(one, images=[Image(one.file.name, one.file.name)])
            for one in arrivals
            if one.path in found or one.path not in searched
        ]

    def _cut(self, arrival: _Arrival) -> _Arrival:
        return replace(arrival, images=images_of(arrival.file.name, self._picture(arrival), arrival.path))

    def _calibrate(self, members: list[_Arrival], scale: Scale, reference: Reference | None) -> Calibration | None:
        """Takes out of `members` the files that prove unreadable on the way."""
        while members:
            # By name, so that neither the files' order nor their format changes a score.
            candidates = [
                (member, image)
                for member in sorted(members, key=lambda member: member.file.name)
                for image in member.images
                if image.present
            ]
            sample = _spread(candidates)
            readable = self._each(self._decode, [member for member, _ in sample])
            unreadable = {member.path for member, _ in sample} - {member.path for member in readable}
            if not unreadable:
                regions = [
                    (self._picture(member), box_of(image, member.file.width, member.file.height))
                    for member, image in sample
                ]
                return _calibration(regions, scale.radius_px, scale.mpp or sample[0][0].mpp, reference)
            members[:] = [member for member in members if member.path not in unreadable]
        return None

    def _decode(self, arrival: _Arrival) -> _Arrival:
        self._picture(arrival).read(Box(0, 0, 1, 1))
        return arrival

    def _picture(self, arrival: _Arrival) -> Picture:
        return self.sources.picture(arrival.file)


def _spread(many: Sequence[T]) -> list[T]:
    count = min(SAMPLE, len(many))
    return [many[index * len(many) // count] for index in range(count)]


def _calibration(
    regions: Sequence[tuple[Picture, Box]], radius_px: float | None, mpp: float | None, reference: Reference | None
) -> Calibration:
    if reference is None or radius_px is not None:
        return calibrate(regions, radius_px, mpp)
    radius_px = reference.radius_px
    if mpp and reference.mpp:
        radius_px *= reference.mpp / mpp
    elif not 1 / SAME_SCALE < (own := calibrate(regions, None, mpp)).radius_px / radius_px < SAME_SCALE:
        return own
    return replace(calibrate(regions, radius_px, mpp), radius_source=reference.source)

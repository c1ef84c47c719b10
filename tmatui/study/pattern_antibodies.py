"""Staining patterns by antibody, and whether antibodies against one protein agree."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.exchange.table_reader import MISSING, read_sheets
from tmatui.patterns.calls import PatchCounts, agreement
from tmatui.study.image_names import ImageNames
from tmatui.study.layout import Layout
from tmatui.study.patterns import FREQUENCY_COLUMNS, ImagePattern, frequencies

ANTIBODY_COLUMNS = ("protein", "antibody", "cores", *FREQUENCY_COLUMNS, "core_patterns", "agreement")

_HEADINGS = {
    "image": ("image", "file", "file name", "filename", "core", "slide"),
    "antibody": ("antibody", "antibody id", "clone", "group"),
    "protein": ("protein", "gene", "target", "antigen"),
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, order=True)
class Antibody:
    protein: str
    """Empty where the table does not say."""
    name: str


def read_antibodies(path: Path, layout: Layout) -> dict[str, Antibody]:
    """Each image's antibody, from a table with the columns image, antibody and, if wanted, protein or gene.

    A slide's name stands for all of its cores. Lines about images that are not in the study are passed over.
    """
    table = next(filter(None, (sheet.table(_HEADINGS, ("image", "antibody")) for sheet in read_sheets(path))), None)
    if table is None:
        raise TmatuiError(f"{path}: expected the columns image and antibody, and protein or gene if it is known")
    names, unknown = ImageNames(layout), []
    of_image: dict[str, str] = {}
    proteins: dict[str, str] = {}
    for line, image, antibody, protein in zip(table.lines, *map(table.texts, _HEADINGS), strict=True):
        if antibody.lower() in MISSING:
            continue
        if protein.lower() not in MISSING and proteins.setdefault(antibody, protein) != protein:
            raise table.sheet.error(line, f"{antibody!r} is against {protein!r} here, but {proteins[antibody]!r} above")
        target = names.find(image, table.sheet.where(line))
        if target is None:
            unknown.append(image)
            continue
        for core in [target.core] if target.core else layout.images_of_file[target.file.name]:
            if of_image.setdefault(core.name, antibody) != antibody:
                raise table.sheet.error(line, f"{core.name} has {antibody!r} here, but {of_image[core.name]!r} above")
    if not of_image:
        raise TmatuiError(f"{path}: no line gives an antibody for any of these images")
    _warn(path, "line(s) name an image that is not here", unknown)
    _warn(path, "image(s) have no antibody", [image.name for image in layout.usable() if image.name not in of_image])
    return {image: Antibody(proteins.get(antibody, ""), antibody) for image, antibody in of_image.items()}


def antibody_table(images: Sequence[ImagePattern], antibodies: Mapping[str, Antibody]) -> list[dict[str, object]]:
    """A row of `ANTIBODY_COLUMNS` for each antibody, over the patches of all its cores that hold tissue."""
    cores: dict[Antibody, list[PatchCounts]] = {antibody: [] for antibody in sorted(antibodies.values())}
    for image in images:
        if image.counts and image.pattern and image.image in antibodies:
            cores[antibodies[image.image]].append(image.counts)
    pooled = {
        antibody: PatchCounts(*map(sum, zip(*map(astuple, counts), strict=True))) for antibody, counts in cores.items()
    }
    of_protein = defaultdict(list)
    for antibody, counts in pooled.items():
        of_protein[antibody.protein].append(counts.pattern)
    return [
        {
            "protein": antibody.protein,
            "antibody": antibody.name,
            "cores": len(own),
            **frequencies(pooled[antibody]),
            "core_patterns": tuple(f"{n} {call}" for call, n in Counter(core.pattern for core in own).most_common()),
            "agreement": agreement(of_protein[antibody.protein]) if antibody.protein and own else None,
        }
        for antibody, own in cores.items()
    ]


def _warn(path: Path, trouble: str, names: Sequence[str]) -> None:
    if names:
        _log.warning("%s: %d %s and are left out, such as %r", path, len(names), trouble, names[0])

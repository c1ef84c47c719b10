"""From the lists and maps that an importer found to the cases of a study's images."""

from collections.abc import Sequence
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.exchange.classes import SKIP
from tmatui.exchange.found import ImageFacts
from tmatui.exchange.tma_map import TmaMap
from tmatui.store.records import Image
from tmatui.study.tma.maps import better_orientation, grid_shape, mapped_cores, with_case
from tmatui.study.transfer.incoming import ImportContext, Incoming


def add_facts(context: ImportContext, incoming: Incoming, facts: Sequence[ImageFacts]) -> None:
    for fact, target in context.targets(incoming, facts, is_list=any(not fact.centre for fact in facts)):
        image = target.core or context.layout.images.get(target.name)
        if fact.centre:  # a whole image is one core, and takes no case from a file of several
            image = context.layout.image_at(target.file.name, *fact.centre)
            if image is None or (image.circle is None and len(facts) > 1):
                incoming.left_out["cores that the study does not have"] += 1
                continue
        if image is None:
            named = context.names.find(f"{target.name}/{fact.core}", fact.where)
            if not (named and named.core):
                raise TmatuiError(f"{fact.where}: the slide {target.name} has no core {fact.core!r}; name one, as A1")
            image = named.core
        details = {} if fact.case is None else _case_details(context, image, fact.case)
        details |= {"control": fact.control} if fact.control is not None else {}
        details |= {"by_eye_percent": fact.by_eye_percent} if fact.by_eye_percent is not None else {}
        if incoming.details.setdefault(image.name, details) != details:
            raise TmatuiError(f"{fact.where}: {image.name} is listed again, with other values")


def add_maps(context: ImportContext, incoming: Incoming, maps: Sequence[TmaMap]) -> None:
    if not maps:
        return
    options = context.options
    maps = [(one.flipped(options.flip) if options.flip else one).rotated(options.rotate) for one in maps]
    placed = _slides_of(context, incoming.path, maps)
    incoming.left_out["other sheets"] += len(maps) - len(placed)
    for slide, tma_map in placed.items():
        for core in mapped_cores(context.layout, slide, tma_map):
            incoming.details[core.name] = _case_details(context, core, core.case)
        if how := better_orientation(context.layout, slide, tma_map):
            incoming.warnings.append(
                f"{tma_map.source}: the map is blank where {slide} has tissue, and would not be if it were {how}. "
                "Check its orientation"
            )


def _slides_of(context: ImportContext, path: Path, maps: Sequence[TmaMap]) -> dict[str, TmaMap]:
    """A map's slide is given by --image, the sheet's name or the file's name, or is the only one."""
    shapes = {file: shape for file in context.layout.files if (shape := grid_shape(context.layout, file))}
    by_title = {named.name: one for one in maps if (named := context.names.find(one.title, one.source))}
    by_title = {slide: one for slide, one in by_title.items() if slide in shapes}
    target = context.chosen or context.by_stem(path)
    if by_title and not context.chosen:
        if target and target.file.name not in by_title:
            raise TmatuiError(
                f"{path}: is named after {target.file.name}, but has a sheet named after {next(iter(by_title))}. "
                "Rename the sheet, or give the slide with --image"
            )
        return by_title
    if target is None and len(shapes) != 1:
        cause = "say with --image which slide it is for" if shapes else "the study has no slide with a grid of cores"
        raise TmatuiError(
            f"{path}: has no columns headed x and y, or image and case. As a TMA map it has "
            f"{maps[0].shape[0]} x {maps[0].shape[1]} positions, but {cause}"
        )
    slide = target.file.name if target else next(iter(shapes))
    fitting = [one for one in maps if slide in shapes and one.fitted(shapes[slide])]
    if len(fitting) > 1 and slide not in by_title:
        raise TmatuiError(f"{path}: several sheets fit {slide}: name each sheet after its slide")
    return {slide: by_title.get(slide) or (fitting or maps)[0]}


def spell_cases_alike(context: ImportContext, incoming: Incoming) -> None:
    """`p-12` on one slide and `P-12` on another are one patient."""
    kept = (image.case for image in context.layout.images.values() if image.name not in incoming.details)
    context.case_spellings = {case.casefold(): case for case in kept} | context.case_spellings
    for details in incoming.details.values():
        case = str(details.get("case", ""))
        if (known := context.case_spellings.setdefault(case.casefold(), case)) != case:
            details["case"] = known
            incoming.warnings.append(f"{incoming.path}: {case!r} is taken to be the case {known!r}")


def _case_details(context: ImportContext, image: Image, case: str) -> dict[str, object]:
    renamed = context.remapping.renamed(case) if case else None
    if renamed is not None and renamed.lower() == "control":
        return {"case": case, "control": True}
    mapped = with_case(image, case if renamed is None else "" if renamed == SKIP else renamed)
    return {"case": mapped.case, "control": mapped.control}

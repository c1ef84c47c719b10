"""Tables that give images their cases: a list, or a grid laid out like the slide."""

from tmatui.exchange.found import Found, ImageFacts
from tmatui.exchange.table_reader import Sheet
from tmatui.exchange.tma_map import as_case, read_grid

CASE_COLUMNS = {
    "image": ["image", "image name", "file", "file name", "filename", "core", "tma core", "spot", "position"],
    "core": ["core", "tma core", "spot", "position"],
    "slide": ["slide"],
    "case": ["case", "case id", "caseid", "case no", "case number", "patient", "patient id", "unique id"],
    "control": ["control"],
    "by_eye": ["by eye percent", "percent by eye", "by eye", "percent positive"],
}


def read_case_list(sheet: Sheet) -> Found | None:
    """A row for each image or core, with its case, a percentage estimated by eye, or both."""
    table = sheet.table(CASE_COLUMNS, required=["image", "case"]) or sheet.table(
        CASE_COLUMNS, required=["image", "by_eye"]
    )
    if table is None:
        return None
    found = Found()
    texts = map(table.texts, ("image", "core", "slide", "case"))
    rows = zip(table.lines, table.truths("control"), table.numbers("by_eye")[0], *texts, strict=True)
    for line, control, by_eye, image, core, slide, case in rows:
        if not image:
            raise sheet.error(line, "no image is named: complete or delete the line")
        if by_eye is not None and not 0 <= by_eye <= 100:
            raise sheet.error(line, f"{by_eye:g} is not a percentage from 0 to 100")
        facts = ImageFacts(
            where=sheet.where(line),
            image=(slide or core) if image == core else f"{slide}/{image}" if slide else image,
            core=core,
            case=as_case(case) if "case" in table else None,
            control=control,
            by_eye_percent=by_eye,
        )
        found.facts.append(facts)
    return found


def read_case_grid(sheet: Sheet) -> Found:
    return Found(tma_map=read_grid(sheet))

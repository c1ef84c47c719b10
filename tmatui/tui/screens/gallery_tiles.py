"""How a tile of the gallery looks, and the text beside the page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from textual.content import Content

from tmatui.arrays import Rgb
from tmatui.render import pen
from tmatui.render.patch import Window, outlined
from tmatui.render.themes import Theme
from tmatui.study.review.gallery import DISPUTED, DOUBTED, FEWEST_TO_DOUBT, UNLABELLED, Tile
from tmatui.tasks.task import NUCLEI, UNSURE
from tmatui.tui.widgets.bars import shortened, spread
from tmatui.tui.widgets.panel import Section, SidePanel, class_choices, counted, fact, heading, remark, swatch

if TYPE_CHECKING:
    from tmatui.tui.screens.gallery import GalleryScreen

Reader: TypeAlias = Callable[[str, Window], Rgb]

KINDS = {UNLABELLED: "least sure", DOUBTED: "doubted labels", DISPUTED: "disagreements"}
_WHY_EMPTY = {
    UNLABELLED: "Nothing unlabelled suits these filters.",
    DOUBTED: f"The model doubts no more of your labels. It needs {FEWEST_TO_DOUBT} before it can doubt any.",
    DISPUTED: "No disagreement between readers is left to settle.",
}
_SHORT = {"malignant": "malig.", "background": "backgr.", "connective": "connect.", "cytoplasmic": "cytopl."}


@dataclass(frozen=True, slots=True)
class TilePicture:
    """A `TilePainter`."""

    read: Reader
    image: str
    outline: tuple[tuple[float, float], ...]
    span_px: float
    theme: Theme
    colour: str | None
    """The outline's, in the theme's overlay; None for no outline."""
    selected: bool = False

    def __call__(self, size: tuple[int, int], coarse: bool) -> Rgb:
        corners = np.array(self.outline)
        span_px = max(self.span_px, 1.35 * float(np.ptp(corners, axis=0).max()))
        x, y = corners.mean(axis=0).tolist()
        window = Window.around(x, y, size, span_px)
        rgb = self.read(self.image, window).copy()
        if self.colour:
            inked = replace(self.theme, overlay={**self.theme.overlay, "outline": self.theme.overlay[self.colour]})
            rgb = outlined(rgb, window.to_picture(corners), inked, coarse=coarse)
        if self.selected:
            edge = pen.rectangle([(0, 0), (size[0] - 1, size[1] - 1)])
            if not coarse:
                pen.stroke(rgb, [edge], self.theme.overlay["halo"], 8, smooth=False)
            pen.stroke(rgb, [edge], self.theme.overlay["cursor"], 1 if coarse else 5, smooth=False)
        return rgb


def caption(tile: Tile, width: int, *, selected: bool, fixed: bool, blind: bool) -> Content:
    """The class, a star once the reader has changed it, and the grade if it is stained."""
    stained = tile.stain_call if blind else tile.stained
    stain = Content.styled((f"{tile.grade}+" if tile.grade and not blind else "+") * bool(stained), "$overlay-stained")
    room = width - 2 - fixed - (stain.cell_length + 1) * bool(stained)
    name = tile.label if len(tile.label) <= room else _SHORT.get(tile.label, tile.label)[:room]
    words = swatch(tile.label, name) if tile.label else remark("?")
    line = Content.assemble(words, ("*" * fixed, "bold $warning"), " ", stain).truncate(width, pad=True)
    return line.stylize_before("bold on $primary 30%") if selected else line


def sections(gallery: "GalleryScreen", panel: SidePanel, width: int) -> Iterator[Section]:
    selection, page, blind = gallery.selection, gallery.page, gallery.shell.blind
    if tile := gallery.tile:
        yield _about(tile, width, blind=blind, roomy=gallery.has_class("roomy"))
    elif page is None or not gallery.shell.preparation.ready:
        yield [remark("Choosing a page…")]
    else:
        yield [remark(_WHY_EMPTY[selection.kind], "")]
    grade = "any" if selection.grade is None else f"{selection.grade}+" if selection.grade else "unstained"
    filters = {
        "kind": ("show", KINDS[selection.kind]),
        "class": ("class", selection.label or "any"),
        "grade": ("grade", grade),
        "image": ("image", shortened(selection.image or "any", width - 9)),
    }
    hidden = {"kind", "class", "grade"} if blind else set() if gallery.shell.labelling is NUCLEI else {"grade"}
    yield [
        spread(heading("Filter"), remark(f"page {gallery.page_number}"), width),
        *(
            panel.choice(f"gallery.{name}", words, Content(state))
            for name, (words, state) in filters.items()
            if name not in hidden
        ),
    ]
    if page and page.tiles:
        fixes = counted(gallery.fix_count, "fix", "fixes") * bool(gallery.fix_count)
        verb = "save" if blind else {UNLABELLED: "confirm", DOUBTED: "keep", DISPUTED: "settle"}[selection.kind]
        count = sum(bool(tile.label) for tile in gallery.tiles)
        yield [panel.choice("gallery.confirm", f"{verb} {count}", remark(fixes, "$warning"))]
        where = (
            f"{page.searched:,} of {page.images:,} images"
            if page.searched < page.images
            else counted(page.images, "image")
        )
        yield [remark(f"{page.found:,} in {where}")] * (not blind)
        unsure = panel.choice("gallery.unsure", swatch(UNSURE))
        yield [heading("Fix this one"), *class_choices(panel, "gallery", gallery.shell.labelling), unsure]


def _about(tile: Tile, width: int, *, blind: bool, roomy: bool) -> Section:
    lines = [heading(shortened(tile.image, width))]
    if tile.opinions:
        for who, what in tile.opinions:
            lines.append(fact(shortened(who, max(width - len(what) - 1, 4)), what, width))
    elif not blind:
        lines.append(fact("model's confidence", f"{tile.confidence:.0%}", width))
    return lines + [fact("at", f"{tile.x:,.0f}, {tile.y:,.0f}", width)] * roomy

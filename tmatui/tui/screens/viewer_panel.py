"""The text beside the viewer's picture."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.content import Content

from tmatui.study.review.scenes import Spot
from tmatui.study.scores import is_counted
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS
from tmatui.tui.screens import viewer_layers as layers
from tmatui.tui.widgets.bars import shortened, spread
from tmatui.tui.widgets.panel import Section, SidePanel, class_choices, counted, fact, heading, remark, swatch

if TYPE_CHECKING:
    from tmatui.tui.screens.viewer import ViewerScreen


def sections(viewer: "ViewerScreen", panel: SidePanel, width: int) -> Iterator[Section]:
    if viewer.image is None:
        return
    if viewer.corners is not None:
        yield from _drawing(viewer, panel)
        return
    yield _under_cursor(viewer, width)
    yield _layers(viewer, panel)
    states = [
        f"excluded: {viewer.image.excluded}" * bool(viewer.image.excluded),
        "signed off" * (viewer.image.name in viewer.study.layout().sign_offs),
        "control" if viewer.image.control else f"case {viewer.image.case}" * bool(viewer.image.case),
    ]
    yield [remark(shortened(state, width), "$warning" if "exc" in state[:3] else "$muted") for state in states if state]
    if not viewer.shell.blind:
        yield _legend(viewer, width)
    yield [
        heading("At the cursor"),
        *class_choices(panel, "viewer", viewer.shell.labelling),
        panel.choice("viewer.remove", "remove my label, or the area"),
        panel.choice("viewer.draw", "draw an area"),
    ]


def _drawing(viewer: "ViewerScreen", panel: SidePanel) -> Iterator[Section]:
    corners = len(viewer.corners or ())
    yield [
        spread(heading("New area"), remark(counted(corners, "corner")), panel.size.width),
        panel.choice("viewer.corner", "add a corner"),
        panel.choice("viewer.remove", "take one back"),
    ]
    classes = NUCLEI.classes[:2] if viewer.shell.labelling is NUCLEI else ()
    yield [
        panel.choice("viewer.exclude", swatch("exclude", "exclude it")),
        panel.choice("viewer.include", swatch("include", "score only inside")),
        *(panel.choice(f"viewer.class_{n}", swatch(name, f"all {name}")) for n, name in enumerate(classes, 1)),
    ]
    yield [remark("The cursor is the last corner, and two make a rectangle. Or click the corners, or drag around it.")]


def _under_cursor(viewer: "ViewerScreen", width: int) -> Section:
    """Always four lines, so that nothing below moves with the cursor."""
    lines = [spread(heading("Cursor"), remark("{:,.0f}, {:,.0f}".format(*viewer.cursor)), width)]
    if viewer.scene is None:
        lines.append(viewer.why_waiting())
    else:
        spot = viewer.scene.spot_at(*viewer.cursor)
        if not viewer.shell.blind:
            lines += _opinion(spot, viewer.shell.labelling is NUCLEI, width)
        if own := viewer.own_label(spot):
            call = {None: "", True: ", stained", False: ", unstained"}[own.stained]
            lines.append(fact("you", own.label + call, width))
        elif spot.holder and not viewer.shell.blind:
            lines.append(fact(shortened(spot.holder.reader, width - 12), spot.holder.label, width))
    return lines + [Content()] * (4 - len(lines))


def _opinion(spot: Spot, of_nuclei: bool, width: int) -> list[Content]:
    if not spot.scored:
        return [remark("not scored here")]
    guess, confidence = spot.guess or (spot.label, None)
    model = "" if confidence is None else f"{'model' if guess == spot.label else guess} {confidence:.0%}"
    name = "no nucleus" if of_nuclei and spot.label == BACKGROUND else spot.label
    lines = [spread(swatch(spot.label, name), remark(model), width)]
    if spot.grade is not None:
        stain = swatch("stained", f"stained {spot.grade}+") if spot.grade else swatch("unstained")
        lines.append(spread(stain, remark(f"DAB {spot.dab:.2f}"), width))
    return lines


def _layers(viewer: "ViewerScreen", panel: SidePanel) -> Section:
    titles = {
        layers.CLASSES: "nuclei" if viewer.shell.labelling is NUCLEI else "pattern map",
        layers.PROBABILITY: "probability",
        layers.UNCERTAINTY: "uncertainty",
        layers.BORDERS: "borders",
        layers.LABELS: "my labels",
    }
    return [
        heading("Layers"),
        *(
            panel.choice(f"viewer.{layer}", title, Content("on") if layer in viewer.shown_layers else remark("off"))
            for layer, title in titles.items()
            if not (viewer.shell.blind and layer in layers.MODEL_LAYERS)
        ),
        panel.choice("viewer.channel", "channel", Content(viewer.channel.replace("dab", "DAB"))),
    ]


def _legend(viewer: "ViewerScreen", width: int) -> Section:
    """With the image's counts."""
    if (scene := viewer.scene) is None:
        return []
    if (nuclei := scene.nuclei) is None:
        classes = scene.prediction.classes[scene.prediction.scored]
        return [fact(swatch(name), f"{(classes == name).sum():,}", width) for name in viewer.shell.labelling.classes]
    names = [NUCLEUS] if NUCLEUS in nuclei.labels or not len(nuclei) else NUCLEI.classes[:2]
    lines = [fact(swatch(name, sign="○"), f"{(nuclei.labels == name).sum():,}", width) for name in names]
    grades = nuclei.grades[is_counted(nuclei.labels)]
    share = f"{(grades > 0).mean():.1%}" if len(grades) and grades.min() >= 0 else "NA"
    basis = "of all" if names == [NUCLEUS] else "of malignant"
    return [*lines, fact(swatch("stain_spot", "stained", "•"), f"{share} {basis}", width)]

"""The text beside the patch. Each function gives the lines of one panel, for a width in cells."""

from collections.abc import Callable, Mapping, Sequence

from textual.content import Content
from textual.widget import Widget

from tmatui.imaging.field import Calibration
from tmatui.store.records import Label
from tmatui.study.patterns import ImagePattern
from tmatui.study.queries import Query
from tmatui.study.scores import ImageScore
from tmatui.tasks.task import NUCLEI, PATTERNS, UNSURE, Task
from tmatui.tui.widgets.bars import clickable, shortened, spread
from tmatui.tui.widgets.panel import fact, heading, remark, swatch
from tmatui.tui.widgets.plots import bar

_RADIUS_SOURCES = {"given": "as given", "pixel size": "from pixel size", "model": "from the model"}
_BLANK = Content()


class Panel(Widget):
    """Shows what `lines(width, height)` gives. Its size never follows its text, so no answer moves the picture."""

    ALLOW_SELECT = False

    def __init__(self, lines: Callable[[int, int], Sequence[Content]], id: str) -> None:
        super().__init__(id=id)
        self._lines = lines
        self._shown = Content()

    def on_mount(self) -> None:
        self.auto_links = False

    def follow(self) -> None:
        """Repaints only if the text has changed, since painting keeps the next key waiting."""
        if not self._shown.is_same(self._text()):
            self.refresh()

    def render(self) -> Content:
        self._shown = self._text()
        return self._shown

    def _text(self) -> Content:
        return Content("\n").join(self._lines(*self.size)) if self.size else Content()


def place_lines(query: Query, calibration: Calibration, labels: Sequence[Label], width: int) -> list[Content]:
    """`labels` are the reader's, newest first."""

    source = _RADIUS_SOURCES.get(calibration.radius_source, calibration.radius_source)
    return [
        fact("x", f"{query.x:,.0f}", width),
        fact("y", f"{query.y:,.0f}", width),
        fact("radius", f"{calibration.radius_px:.3g} px", width),
        spread(_BLANK, remark(source), width),
        fact("labels", f"{sum(label.label != UNSURE for label in labels):,}", width),
        spread(
            _BLANK,
            Content(" ").join(
                Content.styled("●", f"$overlay-{label.label}") for label in labels[: (width + 1) // 2][::-1]
            ),
            width,
        ),
    ]


def answer_lines(task: Task, query: Query, keys: Mapping[str, str], width: int, *, blind: bool) -> list[Content]:
    """A line for each class, with the model's probability, and one for its guess."""
    lines = []
    for number, (name, chance) in enumerate(zip(task.classes, query.probabilities, strict=True), 1):
        chosen = name == query.guess and not blind
        line = Content.assemble(
            _key(keys[f"label.class_{number}"]), swatch(name, f"{name:12}").stylize("bold" * chosen, 2)
        )
        if not blind:
            filled = bar([(round(chance, 2), f"$overlay-{name}")], width - line.cell_length - 5)
            line = Content.assemble(line, filled, (f"{chance:5.0%}", "bold" if chosen else "$muted"))
        lines.append(clickable(line, f"answer({number})"))
    lines.append(clickable(Content.assemble(_key(keys["label.unsure"]), swatch(UNSURE)), "unsure"))
    if blind:
        return [*lines, _BLANK]
    guess = Content.assemble(_key(keys["label.accept"]), ("  accept ", "$muted"), (query.guess, "bold"))
    return [*lines, clickable(spread(guess, Content(f"{query.confidence:.0%}"), width), "accept")]


def stain_line(query: Query, call: bool | None, key: str, width: int, *, blind: bool) -> Content:
    """`call` is the reader's own."""
    if query.stained is None:
        return _BLANK
    if call is None and blind:
        return clickable(Content.assemble(_key(key), ("  call the stain", "$muted")), "flip_stain")
    name = "stained" if (query.stained if call is None else call) else "unstained"
    note = remark(f"DAB {query.dab:.2f}") if call is None else Content.styled("your call", "$warning")
    return clickable(spread(Content.assemble(_key(key), swatch(name)), note, width), "flip_stain")


def count_lines(image: ImageScore | None, study: ImageScore | None, width: int) -> list[Content]:
    """A column is None until it has been worked out."""
    if image and study and study.basis not in (image.basis, "mixed"):
        study = None  # It is from before the first labels of a class, and a percentage of something else.

    def row(title: str, column: str, form: str, style: str = "") -> Content:
        values = [None if score is None else getattr(score, column) for score in (image, study)]
        texts = [
            "…" if score is None else "NA" if value is None else form.format(value)
            for score, value in zip((image, study), values, strict=True)
        ]
        return _columns(remark(title), texts, width, style)

    basis = next((score.basis for score in (image, study) if score and score.basis), "")
    return [
        _columns(heading("Counts"), ["image", "study"], width, "$muted"),
        row("nuclei", "nuclei", "{:,}"),
        row("malignant", "malignant", "{:,}"),
        row("benign", "benign", "{:,}"),
        row("stained", "percent_stained", "{:.1f}%", "bold"),
        spread(_BLANK, remark(f"of {basis}" if basis.endswith("nuclei") else basis), width),
    ]


def pattern_lines(pattern: ImagePattern | None, width: int) -> list[Content]:
    """The share of an image's patches that each class has; None until it has been worked out."""
    row = pattern.row() if pattern else {}
    shares = [f"{row[name]:.1%}" if row.get(name) is not None else "NA" if row else "…" for name in PATTERNS.classes]
    return [
        _columns(heading("Patches"), ["image"], width, "$muted"),
        *(fact(name, share, width) for name, share in zip(PATTERNS.classes, shares, strict=True)),
        _columns(remark("pattern"), [(pattern.pattern or "NA") if pattern else "…"], width, "bold"),
    ]


def recent_lines(labels: Sequence[Label], width: int, height: int) -> list[Content]:
    """`labels` are newest first."""
    if height < 3 or not labels:
        return []
    lines = [_BLANK, heading("Recent")]
    for label in labels[: height - 2]:
        has_call = label.task == NUCLEI.name and label.stained is not None
        call = (", stained" if label.stained else ", unstained") * has_call
        answer = swatch(label.label, label.label + call)
        lines.append(spread(answer, remark(shortened(label.file, width - answer.cell_length - 2)), width))
    return lines


def _key(key: str) -> Content:
    return Content.styled(f"{key:5} ", "bold $accent")


def _columns(title: Content, values: Sequence[str], width: int, style: str = "") -> Content:
    return spread(title, Content.styled("".join(f"{value:>11}" for value in values), style), width)

"""The column beside the patch: where it lies, the answers, the counts and the recent labels."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from tmatui.tasks.task import NUCLEI
from tmatui.tui.widgets import label_panels as panels
from tmatui.tui.widgets.bars import bound_keys, key_text, shortened
from tmatui.tui.widgets.label_panels import Panel

if TYPE_CHECKING:
    from tmatui.tui.screens.label import LabelScreen


class LabelSide(Vertical):
    DEFAULT_CSS = """
    LabelSide {
        margin-left: 2;
        #name { height: 1; }
        #place { width: 1fr; height: 100%; margin-left: 2; }
        #answers, #counts { height: 7; }
        #recent { height: 1fr; }
        &.cramped #answers { height: 6; }
        &.roomy #name { height: 2; }
    }
    """

    def __init__(self, screen: "LabelScreen") -> None:
        super().__init__()
        self._screen = screen
        self._keys: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield Panel(self._name_lines, "name")
        yield Horizontal(self._screen.overview, Panel(self._place_lines, "place"), id="where")
        yield Panel(self._answer_lines, "answers")
        yield Panel(self._count_lines, "counts")
        yield Panel(lambda width, height: panels.recent_lines(self._screen.labels, width, height), "recent")

    def fit(self, screen_width: int, screen_height: int) -> None:
        self.styles.width = width = min(max(screen_width * 3 // 8, 36), 64)
        self.set_class(screen_height >= 30, "roomy")
        self.set_class(screen_height < 24, "cramped")  # As in tmux, whose status line takes a row.
        self.query_one("#where").styles.height = rows = max(6, min((width - 17) // 2, screen_height - 25))
        self._screen.overview.styles.width = 2 * rows - rows // 12

    def read_keys(self) -> None:
        self._keys = {name: key_text(keys[0].key) for name, keys in bound_keys(self._screen).items()}

    def follow(self) -> None:
        for panel in self.query(Panel):
            panel.follow()

    def _name_lines(self, width: int, height: int) -> list[Content]:
        card = self._screen.deck.current
        return [Content.styled(shortened(card.query.image, width), "bold")] if card else []

    def _place_lines(self, width: int, height: int) -> list[Content]:
        layout, card = self._screen.study.layout(), self._screen.deck.current
        if not card or card.query.image not in layout.images:
            return []
        return panels.place_lines(
            card.query, layout.calibration(layout.image(card.query.image)), self._screen.labels, width
        )

    def _answer_lines(self, width: int, height: int) -> list[Content]:
        if not (card := self._screen.deck.current):
            return [Content(), Content.styled(self._why_no_card(), "$muted")]
        task, blind = self._screen.shell.labelling, self._screen.shell.blind
        lines = [Content(), *panels.answer_lines(task, card.query, self._keys, width, blind=blind)]
        if task is NUCLEI:
            lines.append(
                panels.stain_line(card.query, self._screen.stain_call, self._keys["label.stain"], width, blind=blind)
            )
        return lines[-height:]

    def _count_lines(self, width: int, height: int) -> list[Content]:
        image = self._screen.deck.current.query.image if self._screen.deck.current else ""
        if self._screen.shell.blind:
            return [Content(), Content.styled("Blind: the model's guesses and counts are hidden.", "$muted")]
        if self._screen.shell.labelling is NUCLEI:
            return [
                Content(),
                *panels.count_lines(self._screen.tally.scores.get(image), self._screen.tally.study, width),
            ]
        return [Content(), *panels.pattern_lines(self._screen.tally.patterns.get(image), width)]

    def _why_no_card(self) -> str:
        preparation = self._screen.shell.preparation
        if not preparation.total:
            return "The study has no images to label. Quit, and add some with `tmatui label STUDY IMAGES`."
        if preparation.finished and not preparation.ready:
            return "None of the images could be read."
        if self._screen.exhausted:
            return "Nothing is left to label."
        return "Choosing the next question…" if preparation.ready else "Preparing the first image…"

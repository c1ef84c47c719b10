"""What all of the study's screens share: the frame around them, the keys that work everywhere, and workers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen

from tmatui.exchange.cell_text import printable
from tmatui.render.themes import Theme
from tmatui.store.contents import Edit
from tmatui.study.study import Study
from tmatui.tui.jobs import Result
from tmatui.tui.screens import SCREENS
from tmatui.tui.widgets.bars import KeyBar, StatusLine, TitleBar

if TYPE_CHECKING:
    from tmatui.tui.app import Tmatui


def key(keys: str, action: str, description: str, id: str, *, show: bool = False, help: str = "") -> Binding:
    """A binding that acts in the order of the key presses. `help` is its longer description."""
    return Binding(keys, action, description, show, priority=True, tooltip=help, id=id)


class StudyScreen(Screen[None]):
    """A screen implements `compose_body` and `refresh_study`, and gives each binding the id `<screen>.<action>`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        key("u,ctrl+z", "undo", "Undo", "app.undo", show=True, help="Undo the last edit"),
        key("r,ctrl+y", "redo", "Redo", "app.redo", help="Redo what was undone"),
        *(key(entry.key, f"go({name!r})", f"Go to {entry.title}", f"go.{name}") for name, entry in SCREENS.items()),
        key("b", "blind", "Blind", "app.blind", help="Blind mode: hide or show the model's opinion"),
        key("ctrl+p", "palette", "Commands", "app.palette", help="Find a command, or change the theme"),
        key("ctrl+l", "redraw", "Redraw", "app.redraw", help="Redraw the screen"),
        key("question_mark,f1", "help", "Help", "app.help", show=True),
        key("q", "quit", "Quit", "app.quit", show=True, help="Quit; everything is saved already"),
    ]
    DEFAULT_CSS = "StudyScreen { overflow: hidden hidden; #body { height: 1fr; } }"

    def __init__(self, name: str) -> None:
        super().__init__(name=name)
        self._title_bar, self._status_line = TitleBar(name), StatusLine()

    @property
    def shell(self) -> "Tmatui":
        return cast("Tmatui", self.app)

    @property
    def study(self) -> Study:
        return self.shell.study

    @property
    def colours(self) -> Theme:
        return self.shell.colours

    def compose(self) -> ComposeResult:
        yield self._title_bar
        with Container(id="body"):
            yield from self.compose_body()
        yield self._status_line
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def refresh_study(self) -> None:
        """Called when the screen comes up, and on it after an edit, an undo, a newly analysed image,
        or a change of theme or of blind mode."""

    def visit(self, image: str, point: tuple[float, float] | None) -> None:
        """Another screen asks to have this image shown, by `shell.go`. `refresh_study` follows."""

    def undone(self, edit: Edit) -> None:
        """The reader has taken this edit back. `refresh_study` follows."""

    def explain(self, binding: Binding) -> str:
        """A binding's line in the help and in the command palette."""
        return binding.tooltip or binding.description

    def work(self, group: str, job: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Runs `job` on a thread, then `then` here. Of the jobs that wait in a group, only the newest is run."""
        self.shell.jobs.start(f"{self.name}.{group}", job, then)

    def edit(self, change: Callable[[], object], done: str = "") -> bool:
        """Makes a quick edit of the study and says `done`; or shows why it was not saved, and returns False."""
        if saved := self.shell.save(change):
            self.say(done)
            self.shell.refresh_study()
        return saved

    def say(self, message: str, style: str = "") -> None:
        self._status_line.message = Content.styled(printable(message), style)

    def remark(self, text: str) -> None:
        """A standing note at the other end of the status line."""
        self._status_line.remark = text

    def show_notes(self) -> None:
        self._title_bar.notes = self.shell.notes()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "blind":
            return not self.study.second_reading  # The model has learned the first reading's answers.
        return action != "go" or self.shell.offers(str(parameters[0]))

    def action_undo(self) -> None:
        if edit := self._step(self.study.undo, "Undone", "Nothing to undo"):
            self.undone(edit)
            self.shell.refresh_study()

    def action_redo(self) -> None:
        if self._step(self.study.redo, "Redone", "Nothing to redo"):
            self.shell.refresh_study()

    async def action_go(self, name: str) -> None:
        await self.shell.go(name)

    def action_blind(self) -> None:
        self.shell.blind = not self.shell.blind
        self.shell.refresh_study()

    def action_palette(self) -> None:
        from textual.command import CommandPalette

        self.shell.push_screen(CommandPalette(placeholder="Find a command…"))

    def action_redraw(self) -> None:
        self.shell.redraw()

    def action_help(self) -> None:
        from tmatui.tui.screens.dialogs import Help

        self.shell.push_screen(Help(self))

    def action_quit(self) -> None:
        self.shell.exit()

    def _step(self, step: Callable[[], Edit | None], done: str, nothing: str) -> Edit | None:
        edits: list[Edit | None] = [None]
        self.shell.save(lambda: edits.append(step()))
        if len(edits) > 1:
            self.say(f"{done}: {edits[1].description}" if edits[1] else nothing)
        return edits[-1]

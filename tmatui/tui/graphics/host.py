"""A Textual app that can show pictures."""

from dataclasses import replace

from rich.color import ColorSystem
from rich.console import RenderableType
from textual import events
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App
from textual.screen import Screen
from textual.signal import Signal

from tmatui.tui.graphics.display import Display
from tmatui.tui.graphics.driver import RECEIPT_ROW, Driver, OwnReceipt, TerminalReply
from tmatui.tui.graphics.renderer import Renderer
from tmatui.tui.graphics.terminal import ASK_SIZES, Terminal, pty_cell_px
from tmatui.tui.graphics.tmux import Tmux, ask_tmux
from tmatui.tui.jobs import Jobs

_WATCH_S = 1.0


class PictureHost(App[None]):
    def __init__(self, terminal: Terminal, graphics: str = "auto") -> None:
        super().__init__(driver_class=Driver)
        self.terminal = terminal
        self._graphics = graphics
        self.renderer = terminal.renderer(graphics)
        self.renderer_changed: Signal[Renderer] = Signal(self, "renderer-changed")
        self.pictures = Display(self._write, self._ask_receipt)
        self.jobs = Jobs(self)
        self._overdue: int | None = None
        if terminal.truecolour:
            # SSH does not forward COLORTERM, which is all that Rich goes by.
            self.console._color_system = ColorSystem.TRUECOLOR

    def on_mount(self) -> None:
        self.set_interval(_WATCH_S, self._watch_link)
        self.app_resume_signal.subscribe(self, lambda _: self.redraw())

    def redraw(self) -> None:
        """Sends the whole screen again."""
        self.pictures.reset(self.size)
        self.screen.refresh()

    def write_pictures(self) -> None:
        """Sends new pictures now, without waiting for Textual's next frame."""
        self._begin_update()
        self.pictures.write_pictures()
        self._end_update()

    @property
    def epoch(self) -> object:
        """Changes when work that was asked for earlier may no longer make sense, so that its errors mean nothing."""
        return None

    def report(self, error: Exception) -> None:
        """Deals with an error that was raised off the UI thread."""
        self._handle_exception(error)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.CursorPosition):
            if event.y == RECEIPT_ROW:
                self.pictures.receive(event.x, event.time)
            return
        if isinstance(event, events.Resize) and self.pictures.size:
            self._on_terminal_resize()
        await super().on_event(event)

    def on_terminal_reply(self, reply: TerminalReply) -> None:
        self._learn(self.terminal.hearing(reply.text))

    def _on_terminal_resize(self) -> None:
        # Even at the same number of cells: the font may have changed, or another client attached.
        self.redraw()
        if not self.is_headless:
            self._learn(replace(self.terminal, cell_px=pty_cell_px() or self.terminal.cell_px))
        if self.terminal.answered:
            self._write(ASK_SIZES)

    def _learn(self, terminal: Terminal) -> None:
        self.terminal = terminal
        if (renderer := terminal.renderer(self._graphics)) != self.renderer:
            self.renderer = renderer
            self.renderer_changed.publish(renderer)

    def _watch_link(self) -> None:
        if (awaited := self.pictures.awaited) is not None and awaited == self._overdue:
            self.pictures.ask_again()
        self._overdue = awaited
        if self.terminal.tmux:
            self.jobs.start("tmux", ask_tmux, self._follow_tmux)

    def _follow_tmux(self, tmux: Tmux | None) -> None:
        """tmux keeps no kitty pictures for a client that attaches, and that client may be another kind of terminal."""
        if tmux and tmux != self.terminal.tmux:
            self._learn(replace(self.terminal, tmux=tmux))
            self.redraw()

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if not isinstance(renderable, LayoutUpdate | ChopsUpdate):
            super()._display(screen, renderable)
        elif self._running and not self._closed and not self._batch_count:
            if self.pictures.size != screen.outer_size:
                self.pictures.reset(screen.outer_size)
                renderable = screen._compositor.render_full_update()
            self._begin_update()
            self.pictures.write_text(renderable, self.console)
            self.pictures.write_pictures()
            self._end_update()

    def _write(self, text: str) -> None:
        if text and self._driver:
            self._driver.write(text)

    def _ask_receipt(self, number: int) -> None:
        if self.is_headless:
            self.post_message(events.CursorPosition(number, RECEIPT_ROW))
        elif self.terminal.reports_cursor:
            self._write(f"\x1b[{RECEIPT_ROW + 1};{number + 1}H\x1b[6n")
        else:
            self._write(OwnReceipt(number))

"""The labelling screen."""

from textual.app import ComposeResult

from tmatui.tui.screens.base import StudyScreen
from tmatui.tui.widgets.picture import PictureView


class LabelScreen(StudyScreen):
    def compose_body(self) -> ComposeResult:
        yield PictureView()

    def refresh_study(self) -> None:
        from tmatui.render.patch import Window

        picture = self.study.picture(self.study.images()[0])
        self.query_one(PictureView).show(lambda c: Window.around(600, 600, c.size_px(3), 200).read(picture))

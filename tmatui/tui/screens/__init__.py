"""The screens, a module for each, and the table of them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from tmatui.study.tma.slides import slides_of

if TYPE_CHECKING:
    from tmatui.tui.app import Tmatui
    from tmatui.tui.screens.base import StudyScreen


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    title: str
    module: str
    class_name: str
    suits: Callable[["Tmatui"], bool] = lambda shell: True
    """Whether the screen is of use for the study and task at hand."""

    def load(self) -> type["StudyScreen"]:
        """Imported on use, so that the first patch does not wait for the other screens."""
        screen: type[StudyScreen] = getattr(import_module(f"{__name__}.{self.module}"), self.class_name)
        return screen


SCREENS = {
    "label": Entry("l", "Label", "label", "LabelScreen"),
    "viewer": Entry("v", "Viewer", "viewer", "ViewerScreen"),
    "gallery": Entry("g", "Gallery", "gallery", "GalleryScreen"),
    "tuning": Entry("n", "Tuning", "tuning", "TuningScreen", lambda shell: shell.labelling.name == "nuclei"),
    "tables": Entry("t", "Tables", "tables", "TablesScreen"),
    "grid": Entry("a", "Array", "grid", "GridScreen", lambda shell: bool(slides_of(shell.study.layout()))),
}

"""What the screens for reviewing share: their look, handing on the place in view, and questions about an image."""

from collections.abc import Callable
from typing import TypeAlias

from textual.suggester import SuggestFromList

from tmatui.errors import TmatuiError
from tmatui.study.tma.grid import short_name
from tmatui.tui.screens.base import StudyScreen
from tmatui.tui.screens.prompt import Prompt

Place: TypeAlias = tuple[str, tuple[float, float] | None]
"""An image, and perhaps a point of its file."""

_FOLLOWERS = ("viewer", "tuning", "tables", "grid")


class ReviewScreen(StudyScreen):
    DEFAULT_CSS = """
    ReviewScreen {
        #body { layout: horizontal; padding: 0 1; }
        #side { width: 24%; min-width: 29; max-width: 44; margin-left: 2; }
        &.roomy #body { padding: 1 1 0 1; }
    }
    """

    def on_resize(self) -> None:
        self.set_class(self.size.height >= 32, "roomy")

    def place(self) -> Place | None:
        """What the reader is looking at, for the next screen to show too."""
        return None

    async def action_go(self, name: str) -> None:
        place = self.place() if name in _FOLLOWERS and name != self.name else None
        await self.shell.go(name, *(place if place and place[0] in self.study.layout().images else ()))

    def ask_for_image(self, then: Callable[[str], object]) -> None:
        def find(text: str) -> None:
            images, wanted = self.study.layout().images.values(), text.casefold()
            exact = [one for one in images if wanted in map(str.casefold, (one.name, one.case, short_name(one)))]
            found = exact or [image for image in images if wanted in image.name.casefold()]
            if not (text and found):
                raise TmatuiError(f"no image or case is named {text!r}")
            then(found[0].name)

        names = SuggestFromList(filter(str.isprintable, self.study.images()), case_sensitive=False)
        self.shell.push_screen(
            Prompt("Find", "An image, a part of its name, or a case · tab completes", find, "", names)
        )

    def toggle_exclusion(self, image: str) -> None:
        def exclude(reason: str) -> None:
            if not reason:
                raise TmatuiError("give a reason, such as: folded, no tumour, wrong tissue")
            self.study.exclude(image, reason)
            self.saved(f"Excluded {image}")

        if self.study.layout().image(image).excluded:
            self.edit(lambda: self.study.exclude(image, ""), f"{image} counts again")
        else:
            self.shell.push_screen(Prompt("Reason", f"Leave {image} and its labels out of every score", exclude))

    def saved(self, done: str) -> None:
        """After an edit that a prompt has made."""
        self.say(done)
        self.shell.refresh_study()

    def warn(self, message: str) -> None:
        self.say(message, "$warning")

"""The yardstick: a minimal app on textual-image's stock widget. Any key shows the next picture.

python benchmarks/terminal_stock.py COLUMNS ROWS PICTURES...
"""

import sys
from itertools import cycle

from PIL import Image
from textual.app import App, ComposeResult
from textual_image.widget import Image as ImageWidget

COLUMNS, ROWS, *PATHS = sys.argv[1:]


class Stock(App[None]):
    CSS = f"#picture {{ width: {COLUMNS}; height: {ROWS}; }}"

    def compose(self) -> ComposeResult:
        self.pictures = cycle([Image.open(path).convert("RGB") for path in PATHS])
        self.picture = ImageWidget(next(self.pictures), id="picture")
        yield self.picture

    def on_key(self) -> None:
        self.picture.image = next(self.pictures)


if __name__ == "__main__":
    Stock().run()

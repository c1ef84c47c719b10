"""How long each screen takes to fill on a given study, and the longest that the app cannot answer a key.

python -m benchmarks.screens STUDY.h5
"""

import asyncio
import gc
import sys
import time

from tmatui import Study
from tmatui.tui.app import Tmatui, put_keys_first
from tmatui.tui.graphics.terminal import Terminal
from tmatui.tui.screens import SCREENS
from tmatui.tui.widgets.picture import PictureView

TICK_S = 0.01


async def timed(what, is_done):
    began = last = time.perf_counter()
    stall = 0
    while not is_done():
        await asyncio.sleep(TICK_S)
        stall, last = max(stall, time.perf_counter() - last - TICK_S), time.perf_counter()
    print(f"  {what:<60} {last - began:.2f} s, longest stall {1000 * stall:.0f} ms", flush=True)


async def tour(study):
    app = Tmatui(study, Terminal(truecolour=True, sixel=True))

    def has_picture():
        return any(view.drawn_at for view in app.screen.query(PictureView))

    def has_all_rows():
        return all(map(app.screen.scores.is_fresh, study.images()))

    async with app.run_test(size=(160, 48)) as pilot:
        await timed("first question", lambda: app.study_screen and app.screen.deck.current and has_picture())
        await timed("all images ready", lambda: app.preparation.finished)
        await timed("live counts of the whole study", lambda: app.screen.tally.study)
        for _ in range(3):
            asked = app.screen.deck.current
            await asyncio.sleep(1)
            press = asyncio.create_task(pilot.press("enter"))
            await timed("next question", lambda asked=asked: app.screen.deck.current not in (None, asked))
            await press
        for name in filter(app.offers, list(SCREENS)[1:]):
            going = asyncio.create_task(app.go(name))
            is_full = has_all_rows if name == "tables" else has_picture
            await timed(f"{name} screen", lambda going=going, is_full=is_full: going.done() and is_full())


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the command line does
    put_keys_first()
    start = time.perf_counter()
    with Study.open(sys.argv[1]) as study:
        print(f"  {'Study.open':<60} {time.perf_counter() - start:.2f} s")
        asyncio.run(tour(study))

"""The app's speed on a pseudo-terminal, beside textual-image's stock widget with the same pictures at the same size.

python -m benchmarks.terminal [DATA]

The study is 200 different cuts of the images in DATA/cores, or of the sample cores, with 100 labels given.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab
from textual.geometry import Size

from benchmarks.terminal_pty import CELL_PX, Link, Pty
from benchmarks.terminal_screen import Screen, Shown
from tmatui import Study
from tmatui.arrays import Rgb
from tmatui.render.themes import load_themes
from tmatui.study.labelling import Answer
from tmatui.study.samples import sample_images
from tmatui.tui.cards import Card, Look, Painter
from tmatui.tui.graphics.renderer import Canvas
from tmatui.tui.graphics.terminal import Terminal

CORES, EARLIER_LABELS, LABELS, STEPS, STARTS = 200, 100, 24, 6, 7
SLOW_LINK = Link(5e6, 0.08)
RIGHT, LEFT, UP, PAN_RIGHT, PAN_LEFT = b"\x1b[C", b"\x1b[D", b"\x1b[A", b"\x1b[1;2C", b"\x1b[1;2D"

# The app asks for a receipt after each whole picture. The stock widget's ends with its sixel, or its last placeholder.
OUR_END = re.compile(rb"(?:\x1bP0;1q|\x1b_Ga=T).*?\x1b\[6n", re.DOTALL)
STOCK_END = re.compile(rb"\x1bP[\d;]*q[^\x1b]*\x1b\\|\x1b_Ga=p.*?(?:\xf4\x8e\xbb\xae[^\n]*\n?)+", re.DOTALL)


@dataclass(frozen=True)
class Run:
    """For each key press: seconds to the picture's last byte, and all the output until the next key."""

    seconds: list[float]
    outputs: list[bytes]

    @property
    def kilobytes(self) -> float:
        return float(np.mean([len(output) for output in self.outputs])) / 1000

    def milliseconds(self, percentile: float = 50) -> float:
        return 1000 * float(np.percentile(self.seconds, percentile))


@dataclass(frozen=True)
class Bench:
    folder: Path
    kind: str
    size: tuple[int, int]

    def ours(self, link: Link | None = None) -> Pty:
        return Pty([sys.executable, "-m", "tmatui", "label", self.folder / "study.h5"], self.kind, self.size, link)

    def stock(self, pictures: Sequence[Rgb], like: Shown) -> Pty:
        paths = [self.folder / f"stock-{number}.png" for number in range(len(pictures))]
        for path, rgb in zip(paths, pictures, strict=True):
            Image.fromarray(rgb).save(path, compress_level=1)
        command = [sys.executable, Path(__file__).with_name("terminal_stock.py"), *cells_of(like), *paths]
        return Pty(command, self.kind, self.size, environment={"COLORTERM": "truecolor"})

    def stock_run(self, pictures: Sequence[Rgb], like: Shown) -> Run:
        with self.stock([pictures[-1], *pictures], like) as pty:
            wait_for_picture(pty, STOCK_END, 0)
            return press_in_turn(pty, [b"n"] * len(pictures), STOCK_END)

    def first_picture(self, output: bytes) -> Shown:
        """As one array, though sixel sends a wide picture in pieces."""
        screen = Screen(self.size)
        screen.feed(output[: (OUR_END.search(output) or STOCK_END.search(output)).end()])
        if len(screen.pictures) == 1:
            return screen.pictures[0]
        rgb, pictured = screen.pixels()
        rgb = rgb[pictured.any(axis=1).repeat(CELL_PX[1])][:, pictured.any(axis=0).repeat(CELL_PX[0])]
        return Shown(rgb, rgb.shape[1], rgb.shape[0])


def cells_of(shown: Shown) -> Size:
    return Size(shown.width // CELL_PX[0], shown.height // CELL_PX[1])


def picture_time(pty: Pty, end: re.Pattern[bytes], since_s: float) -> float | None:
    """When the last byte of the first picture after `since_s` arrived."""
    chunks = [chunk for chunk in pty.chunks if chunk[0] >= since_s]
    if not (found := end.search(b"".join(data for _, data in chunks))):
        return None
    reached = accumulate(len(data) for _, data in chunks)
    return next(at for (at, _), length in zip(chunks, reached, strict=True) if length >= found.end())


def wait_for_picture(pty: Pty, end: re.Pattern[bytes], since_s: float) -> None:
    pty.wait_for(
        lambda: pty.chunks and time.perf_counter() - pty.chunks[-1][0] > 0.02 and picture_time(pty, end, since_s)
    )


def wait_for_question(pty: Pty) -> None:
    pty.wait_for(lambda: b"accept" in pty.output())


def press_in_turn(pty: Pty, keys: Sequence[bytes], end: re.Pattern[bytes], gaps_s: Sequence[float] = ()) -> Run:
    """Each key waits for its picture; and then for its gap to pass, or else for the output to end."""
    pty.wait_until_quiet(0.3)
    times = []
    for number, key in enumerate(keys):
        times.append(pty.send(key))
        time.sleep(gaps_s[number] if len(gaps_s) else 0.1)
        wait_for_picture(pty, end, times[-1])
        if not len(gaps_s):
            pty.wait_until_quiet(0.15)
    seconds = [picture_time(pty, end, at) - at for at in times]
    return Run(seconds, [pty.output(*span) for span in pairwise([*times, time.perf_counter()])])


def quit_app(pty: Pty) -> None:
    pty.send(b"q")
    pty.process.wait(30)


def make_study(folder: Path, sources: Sequence[Path], side_px: int) -> None:
    random, images = np.random.default_rng(0), [np.asarray(Image.open(path).convert("RGB")) for path in sources]
    (folder / "cores").mkdir()
    for number in range(CORES):
        rgb = np.rot90(images[number % len(images)], number // len(images))
        top, left = (random.integers(max(extent - side_px, 64)) for extent in rgb.shape[:2])
        Image.fromarray(rgb[top : top + side_px, left : left + side_px]).save(
            folder / f"cores/{number}.jpg", quality=90
        )
    with Study.create(folder / "study.h5", folder / "cores") as study:
        study.next_query()
        queries = study.next_queries(EARLIER_LABELS)
        classes = [
            ("malignant", "benign")[number % 2] if q.guess != "background" else q.guess
            for number, q in enumerate(queries)
        ]
        study.label_many([Answer(q.image, q.x, q.y, name) for q, name in zip(queries, classes, strict=True)])


def true_patches(bench: Bench, count: int, like: Shown) -> list[Rgb]:
    """The patches of the last `count` labels, as they are before any encoding."""
    canvas = Canvas(Terminal().renderer(bench.kind), cells_of(like))
    with Study.open(bench.folder / "study.h5", read_only=True) as study:
        painter, look = Painter(study), Look(load_themes()["dark"])
        queries = [study.query_at(label.image, label.x, label.y) for label in study.labels()[-count:]]
        return [painter.pictures(Card(query), look)[0](canvas) for query in queries]


def colour_error(shown: Shown, true: Rgb) -> float:
    """Mean CIEDE2000 on the screen, against the true picture enlarged smoothly. Every seventh pixel each way."""
    smooth = np.asarray(Image.fromarray(true).resize((shown.width, shown.height), Image.Resampling.BICUBIC))
    return float(deltaE_ciede2000(rgb2lab(shown.enlarged()[::7, ::7]), rgb2lab(smooth[::7, ::7])).mean())


def labelling(bench: Bench) -> Iterator[tuple[str, float, float, str]]:
    with bench.ours() as pty:
        wait_for_question(pty)
        keys = [b"123"[number % 3 :][:1] for number in range(LABELS + 1)]
        # At a reader's fastest, so that keys land while the model retrains and the study is rescored.
        ours = press_in_turn(pty, keys, OUR_END, np.random.default_rng(0).uniform(0.2, 0.4, len(keys)))
        quit_app(pty)
    shown = [bench.first_picture(output) for output in ours.outputs[:5]]
    patches = true_patches(bench, LABELS, shown[0])
    stock = bench.stock_run(patches, shown[0])
    yield "key to patch, median, ms", ours.milliseconds(), stock.milliseconds(), "at most 0.2"
    yield "key to patch, 95th percentile, ms", ours.milliseconds(95), stock.milliseconds(95), "at most 0.5"
    yield (
        "per label, whole screen, kB",
        ours.kilobytes,
        stock.kilobytes,
        f"at most {0.4 if bench.kind == 'sixel' else 0.125}",
    )
    # The stock widget sends kitty the true picture.
    stock_shown = [bench.first_picture(output) for output in stock.outputs[:5]] if bench.kind == "sixel" else []
    errors = [np.mean(list(map(colour_error, each, patches)) or 0) for each in (shown, stock_shown)]
    yield "colour error, CIEDE2000", *errors, "ours under 3"

    tissue, question, stock_start = [], [], []
    for number in range(STARTS):
        with bench.ours() as pty:
            wait_for_picture(pty, OUR_END, 0)
            tissue.append(picture_time(pty, OUR_END, 0) - pty.started_s)
            if number == 0:
                wait_for_question(pty)
                question.append(next(at for at, data in pty.chunks if b"accept" in data) - pty.started_s)
            quit_app(pty)
        with bench.stock(patches[:1], shown[0]) as pty:
            wait_for_picture(pty, STOCK_END, 0)
            stock_start.append(picture_time(pty, STOCK_END, 0) - pty.started_s)
    tissue_ms, question_ms, stock_ms = (1000 * np.median(times) for times in (tissue, question, stock_start))
    yield "reopening to tissue, median, ms", tissue_ms, stock_ms, "at most 1.5"
    yield "reopening to the first question, once, ms", question_ms, stock_ms, ""


def reviewing(bench: Bench) -> Iterator[tuple[str, float, float, str]]:
    runs_of_viewer, runs_of_tuning = {}, {}
    with bench.ours() as pty:
        wait_for_question(pty)
        press_in_turn(pty, [b"v", b"0", b"+", b"+"], OUR_END)
        runs_of_viewer["panning"] = press_in_turn(pty, [PAN_RIGHT, PAN_LEFT] * (STEPS // 2), OUR_END)
        runs_of_viewer["zooming"] = press_in_turn(pty, [b"+", b"-"] * (STEPS // 2), OUR_END)
        press_in_turn(pty, [b"n"], OUR_END)
        runs_of_tuning["tuning a cut-off"] = press_in_turn(pty, [RIGHT] * (STEPS // 2) + [LEFT] * (STEPS // 2), OUR_END)
        pty.send(UP * 3)
        runs_of_tuning["tuning the radius"] = press_in_turn(
            pty, [RIGHT] * (STEPS // 2) + [LEFT] * (STEPS // 2), OUR_END
        )
        quit_app(pty)
    for screen in runs_of_viewer, runs_of_tuning:
        shown = [bench.first_picture(output) for ours in screen.values() for output in ours.outputs[:2]]
        stock = bench.stock_run([each.enlarged() for each in shown], shown[0])
        for name, ours in screen.items():
            yield f"a step of {name}, median, ms", ours.milliseconds(), stock.milliseconds(), "at most 1"


def slow_link(bench: Bench) -> str:
    with bench.ours(SLOW_LINK) as pty:
        wait_for_question(pty)
        labels = press_in_turn(pty, [b"1", b"2"] * 3, OUR_END, [1.0] * 6)
        press_in_turn(pty, [b"v", b"0", b"+", b"+", b"+"], OUR_END)
        pty.wait_until_quiet(0.5)
        times = []
        for number in range(60):
            times.append(pty.send(PAN_RIGHT if number % 14 < 7 else PAN_LEFT))
            time.sleep(1 / 30)
        pty.wait_until_quiet(1)
        frames = sum(len(picture) > 10_000 for picture in OUR_END.findall(pty.output(times[0])))
        settled_s = pty.chunks[-1][0] - times[-1]
        quit_app(pty)
    return (
        f"one label a second: first patch after {1000 * labels.seconds[0]:.0f} ms, last after "
        f"{1000 * labels.seconds[-1]:.0f} ms, slowest {labels.milliseconds(100):.0f} ms. A pan key held for "
        f"{len(times)} steps: {frames} pictures, the screen at rest {1000 * settled_s:.0f} ms after the last"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--side", type=int, default=3100, metavar="PX", help="of each core")
    parser.add_argument("--size", type=int, nargs=2, default=(120, 40), metavar=("COLUMNS", "ROWS"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Both apps start from compiled bytecode, as they do when installed.
        os.environ.update(XDG_CONFIG_HOME=name, PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{name}/bytecode")
        make_study(folder, sorted(args.data.glob("cores/*.jpg")) if args.data else sample_images(), args.side)
        benches = [Bench(folder, kind, tuple(args.size)) for kind in ("sixel", "kitty")]
        print("| | graphics | tmatui | stock | ratio | target |\n| --- | --- | --- | --- | --- | --- |")
        for bench in benches:
            for measure, ours, stock, target in (*labelling(bench), *reviewing(bench)):
                ratio = f"{ours / stock:.2f}" if stock else ""
                print(f"| {measure} | {bench.kind} | {ours:.1f} | {stock:.1f} | {ratio} | {target} |", flush=True)
        for bench in benches:
            print(f"\n{bench.kind} at 5 Mbit/s with an 80 ms round trip, {slow_link(bench)}.", flush=True)


if __name__ == "__main__":
    main()

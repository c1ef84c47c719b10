"""A gigapixel slide from scan and map to the table of cases: memory, time, and agreement with its cores alone.

    python -m benchmarks.slide DATA

DATA/cores holds JPEG images of single cores, about 3100 px across at 0.23 µm a pixel.
"""

import argparse
import csv
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measured import run
from tmatui.imaging.dearray.cores import core_name
from tmatui.imaging.drawn_slide import write_slide
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture
from tmatui.imaging.tissue import overview, white_point

ROWS, COLUMNS, MISSING = 8, 9, 8
MPP = 0.23


def tmatui(*words):
    """Runs a command in a process of its own; gives the rows that it prints and its peak memory in GB."""
    _, megabytes, lines = run(sys.executable, "-m", "tmatui", *words)
    return list(csv.DictReader(lines)), megabytes * 2**20 / 1e9


def percents(*inputs):
    rows, _ = tmatui("score", *inputs, "--format", "csv")
    return {row["image"]: float(row["percent_stained"]) for row in rows if row["percent_stained"]}


def assemble(slide, cases, files):
    """Writes the slide and its map, with two places to a case. Returns the file shown by each core."""
    pictures = {file.name: open_picture(file) for file in files}
    pixels = {name: picture.read(Box(0, 0, picture.width, picture.height)) for name, picture in pictures.items()}
    rng = np.random.default_rng(0)
    places = rng.permutation(list(np.ndindex(ROWS, COLUMNS)))[MISSING:].tolist()
    shown = {tuple(place): files[index % len(files)].name for index, place in enumerate(places)}
    glass = tuple(np.median([white_point(overview(picture, side_px=256)[0]) for picture in pictures.values()], axis=0))
    write_slide(slide, {place: pixels[name] for place, name in shown.items()}, mpp=MPP, rotation_degrees=4, glass=glass)
    with cases.open("w", newline="") as file:
        numbers = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS) // 2 + 1
        csv.writer(file).writerows([f"P{number:03}" for number in row] for row in numbers)
    return {f"{slide.name}/{core_name(*place)}": name for place, name in shown.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    files = sorted((parser.parse_args().data / "cores").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        slide, cases, study = (Path(scratch, name) for name in ("slide.tif", "map.csv", "study.h5"))
        shown = assemble(slide, cases, files)
        picture = open_picture(slide)
        start = time.perf_counter()
        steps = [("add", study, slide), ("import", study, cases), ("score", study, "--by", "case", "--format", "csv")]
        tables, peaks = zip(*(tmatui(*step) for step in steps), strict=True)
        seconds = time.perf_counter() - start
        on_slide = percents(study)
    if on_slide.keys() != shown.keys():
        sys.exit(f"cores in the wrong place: {sorted(on_slide.keys() ^ shown.keys())}")
    print(f"slide: {picture.width * picture.height / 1e9:.2f} gigapixels, {len(shown)} cores, each in its place")
    print(f"cases: {len(tables[-1])} in {seconds:.0f} s, with at most {max(peaks):.2f} GB of memory")
    # A batch shares its stain vectors, as a slide does; a file on its own has its own.
    references = {
        "its file in a batch of all": percents(*files, "--mpp", MPP),
        "its file alone": {file.name: percents(file, "--mpp", MPP)[file.name] for file in files},
    }
    for title, reference in references.items():
        points = np.abs([on_slide[core] - reference[name] for core, name in shown.items()])
        print(f"points from {title}: mean {points.mean():.2f}, most {points.max():.2f}, {sum(points > 1)} over 1")


if __name__ == "__main__":
    main()

"""How often the 95% interval of the percentage stained holds the true percentage.

    python -m benchmarks.intervals DATA_FOLDER

DATA_FOLDER has nuclei/breast-bcdata, breast-shidc, renal and prostate, each image with its reader's
`x,y,label,stained` points in a CSV file of the same stem, and cores/ with a pathologist's estimates in percent.csv.
Drawn cores are made here: each of their tumour nuclei is stained by chance, at a rate that the interval should hold.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import binomtest

from benchmarks.marked import give_one_label, marked_set, read_rows
from tmatui import Study
from tmatui.imaging.drawn import draw_core

LABEL_COUNTS = (0, 40, 160)
SEEDS = 3
DRAWN_CORES, DRAWN_RADIUS_PX = 40, 6


def classed_set(folder, radius_px):
    """For readers who gave classes but no stain calls: the share of their malignant nuclei that measures as stained."""
    paths, nuclei, _ = marked_set(folder)
    with Study.temporary(paths, radius=radius_px) as study:
        calls = {
            name: [study.query_at(name, x, y).stained for x, y, label, _ in own if label == "malignant"]
            for name, own in nuclei.items()
        }
    return paths, nuclei, {name: 100 * np.mean([c for c in own if c is not None]) for name, own in calls.items()}


def drawn_set(folder):
    random, nuclei, rates = np.random.default_rng(0), {}, {}
    for seed in range(DRAWN_CORES):
        name, rate = f"{seed}.png", random.uniform(0.02, 0.8)
        count = draw_core(seed, 512, DRAWN_RADIUS_PX).malignant.sum()
        core = draw_core(seed, 512, DRAWN_RADIUS_PX, 100 * random.binomial(count, rate) / count)
        Image.fromarray(core.rgb).save(folder / name)
        nuclei[name] = list(zip(*core.xy.T, core.labels, core.stained.tolist(), strict=True))
        rates[name] = 100 * rate
    return [folder / name for name in nuclei], nuclei, rates


def outcome(row, truth):
    wilson = binomtest(row.stained, row.counted).proportion_ci(method="wilson")
    return (
        row.percent_low <= truth <= row.percent_high,
        row.percent_high - row.percent_low,
        abs(row.percent_stained - truth),
        100 * wilson.low <= truth <= 100 * wilson.high,
    )


def measure(name, paths, nuclei, truths, radius_px, label_counts=LABEL_COUNTS):
    outcomes = defaultdict(list)
    for seed in range(SEEDS if nuclei else 1):
        with (
            tempfile.TemporaryDirectory() as folder,
            Study.create(Path(folder) / "study.h5", paths, radius=radius_px, seed=seed) as study,
        ):
            for given in range(max(label_counts) + 1):
                if given:
                    give_one_label(study, nuclei, radius_px)
                if given in label_counts:
                    scored = [row for row in study.scores() if row.counted and row.image in truths]
                    outcomes[given] += [outcome(row, truths[row.image]) for row in scored]
    for given, rows in outcomes.items():
        covered, width, error, by_counting = np.mean(rows, axis=0)
        print(f"| {name} | {len(truths)} | {given} | {covered:.0%} | {by_counting:.0%} | {width:.1f} | {error:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("| set | images | labels | covered | by counting error alone | mean width | mean error |")
    for name, radius_px in (("breast-bcdata", 14), ("breast-shidc", 20)):
        measure(name, *marked_set(data / "nuclei" / name), radius_px)
    by_eye = {row["image"]: float(row["percent_positive"]) for row in read_rows(data / "cores/percent.csv")}
    measure("cores", [data / "cores" / image for image in by_eye], None, by_eye, 12, [0])
    # Without labels the percentage is of all nuclei, and in these sets many are benign.
    for name in ("renal", "prostate"):
        measure(name, *classed_set(data / "nuclei" / name, 12), 12, LABEL_COUNTS[1:])
    with tempfile.TemporaryDirectory() as scratch:
        measure("drawn", *drawn_set(Path(scratch)), DRAWN_RADIUS_PX, LABEL_COUNTS[1:])

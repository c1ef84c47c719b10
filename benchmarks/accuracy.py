"""Detection, classes and stain index against pathologists' points.

    python -m benchmarks.accuracy DATA [readers] [unlabelled] [radius] [cores] [scanners] [labelled]

DATA/nuclei holds sets.csv (name, radius, all_nuclei_marked) and a folder for each set, with each image's
`x,y,label,stained` points beside it; DATA/cores holds whole cores and percent.csv; DATA/slides holds OS-2-*.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.marked import THIRDS, give_one_label, marked_set, positions, read_rows
from tmatui import Study
from tmatui.cli.output import print_table
from tmatui.scoring.agreement import Detection, confusion
from tmatui.scoring.matching import match_points

CLASSES = ("malignant", "benign")
FEWEST_CALLS = 30
"""For an image's stain index to be compared."""


@dataclass(frozen=True)
class MarkedSet:
    name: str
    radius_px: float
    complete: bool
    paths: list
    points: dict
    """By image name, (x, y, label, stained) for each nucleus."""


def marked_sets(data):
    for row in read_rows(data / "nuclei/sets.csv"):
        paths, points, _ = marked_set(data / "nuclei" / row["name"])
        yield MarkedSet(row["name"], float(row["radius"]), row["all_nuclei_marked"] == "1", paths, points)


def compare(marked, found, counted, third=None):
    """`found` is shaped like `marked.points`. Classes are compared on one third of the nuclei, or on all."""
    detections, classes, errors = [], [], []
    for image, theirs in marked.points.items():
        ours = found[image]
        pairs = np.transpose(match_points(positions(ours), positions(theirs), 2 * marked.radius_px))
        detections.append(Detection(len(pairs), len(ours), len(theirs)))
        classes += [(theirs[row][2], ours[own][2]) for own, row in pairs if third in (None, row % THIRDS)]
        calls = [stained for *_, stained in theirs if stained is not None]
        if len(calls) >= FEWEST_CALLS:
            errors.append(100 * abs(np.mean([point[3] for point in ours if point[2] == counted]) - np.mean(calls)))
    return {
        "f1": Detection.total(detections).f_score if marked.complete else None,
        "balanced_accuracy": confusion(*np.array(classes).T, CLASSES).balanced_accuracy if marked.complete else None,
        "index_error": np.mean(errors) if errors else None,
    }


def nuclei_of(study, zoom=1.0):
    return {
        image: [(one.x / zoom, one.y / zoom, one.label, one.stained) for one in study.nuclei(image)]
        for image in study.images()
    }


def readers(args):
    for marked in marked_sets(args.data):
        if (folder := args.data / "nuclei" / marked.name / "second-reader").exists():
            second = {
                path.name: [
                    (float(row["x"]), float(row["y"]), row["label"], None)
                    for row in read_rows(folder / f"{path.stem}.csv")
                ]
                for path in marked.paths
            }
            yield {"set": marked.name} | compare(marked, second, "malignant")


def unlabelled(args):
    for marked in marked_sets(args.data):
        with Study.temporary(marked.paths, radius=marked.radius_px, method=args.method) as study:
            yield {"set": marked.name} | compare(marked, nuclei_of(study), "nucleus")


def radius(args):
    """The radius left to be estimated, in images of half, the same and twice the size."""
    for marked in marked_sets(args.data):
        for zoom in (0.5, 1, 2):
            with tempfile.TemporaryDirectory() as folder:
                for path in marked.paths:
                    with Image.open(path) as image:
                        size = round(image.width * zoom), round(image.height * zoom)
                        image.resize(size, Image.Resampling.LANCZOS).save(Path(folder, path.name), "BMP")
                with Study.temporary(folder, method=args.method) as study:
                    estimate = study.layout().calibration(study.layout().image(marked.paths[0].name)).radius_px
                    figures = compare(marked, nuclei_of(study, zoom), "nucleus")
            yield {"set": marked.name, "zoom": zoom, "radius": marked.radius_px * zoom, "estimate": estimate} | figures


def cores(args):
    by_eye = {row["image"]: float(row["percent_positive"]) for row in read_rows(args.data / "cores/percent.csv")}
    with Study.temporary([args.data / "cores" / name for name in by_eye], radius=12, method=args.method) as study:
        errors = np.array([row.percent_stained - by_eye[row.image] for row in study.scores()])
    yield {"index_error": np.abs(errors).mean(), "bias": errors.mean()}


def scanners(args):
    for path in sorted((args.data / "slides").glob("OS-2-*")):
        with Study.temporary([path], method=args.method) as study:
            (row,) = study.scores()
        yield {"scan": row.image, "nuclei": row.nuclei, "percent_stained": row.percent_stained}


def labelled(args):
    for marked in marked_sets(args.data):
        readings = defaultdict(list)
        for seed in range(args.seeds):
            settings = {"radius": marked.radius_px, "seed": seed, "method": args.method, "queue": args.queue}
            with (
                tempfile.TemporaryDirectory() as folder,
                Study.create(Path(folder, "study.h5"), marked.paths, **settings) as study,
            ):
                for given in range(1, max(args.labels) + 1):
                    give_one_label(study, marked.points, marked.radius_px, seed % THIRDS if marked.complete else None)
                    if given in args.labels:
                        readings[given].append(compare(marked, nuclei_of(study), "malignant", seed % THIRDS))
        for given, rows in readings.items():
            means = {name: rows[0][name] and np.mean([row[name] for row in rows]) for name in rows[0]}
            yield {"set": marked.name, "labels": given} | means


if __name__ == "__main__":
    parts = {part.__name__: part for part in (readers, unlabelled, radius, cores, scanners, labelled)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="all of them by default")
    parser.add_argument("--method")
    parser.add_argument("--queue")
    parser.add_argument("--labels", nargs="+", type=int, default=[40, 80, 160])
    parser.add_argument("--seeds", type=int, default=THIRDS)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        table = list(parts[name](arguments))
        print_table(table, list(table[0]), "table", title=name, digits=3)

"""Accuracy and speed of the staining-pattern methods.

    python -m benchmarks.patterns DATA [paper] [default] [ki67] [speed]

DATA/patterns holds Human Protein Atlas cores at 0.5 µm a pixel, with cores.csv and patches.csv; DATA/cores holds
Ki-67 cores with percent.csv; DATA/training is needed to train the built-in model afresh in each fold.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage.feature import graycomatrix, graycoprops

from benchmarks import plain_skimage
from benchmarks.marked import read_rows
from tmatui import Study
from tmatui.cli.output import print_table
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture
from tmatui.imaging.stains import Stains
from tmatui.patterns.cooccurrence import ANGLES, LEVELS, STATISTICS, quantise, texture
from tmatui.patterns.feature_sets import DISTANCE_PX, stain_channels
from tmatui.patterns.patches import PATCH_MPP, PATCH_PX
from tmatui.study.patterns import pattern_table
from tmatui.study.transfer.importing import import_files
from tmatui.study.validation.patterns import accuracies, cross_validate, pattern_sections
from tmatui.tasks.task import PATTERNS
from training import patterns as training

IN_SCIKIT_IMAGE = {
    **{name: name for name in ("entropy", "dissimilarity", "contrast", "correlation", "homogeneity")},
    "uniformity": "ASM",
    "sum of squares": "variance",
}
TIMED_CORES = 6


def show(title, rows):
    print_table(rows, list(rows[0]), "table", title=title, digits=3)
    print()


def rows_of(path):
    return {row["image"]: row for row in read_rows(path)}


def paper(data):
    """What `tmatui validate` prints, but for the default, which has been trained on these patches."""
    folder = data / "patterns"
    with tempfile.TemporaryDirectory() as scratch, Study.create(f"{scratch}/s.h5", folder, mpp=PATCH_MPP) as study:
        import_files(study, [folder / "patches.csv"])
        for name, section in pattern_sections(study, folder / "cores.csv"):
            if "confusion" not in name:
                show(section.title, [row for row in section.rows if row["method"] != "default"])


def default(data):
    """The built-in model, trained afresh without each core or antibody, and given no labels of a study."""
    patches = training.collect(data)
    labelled = patches[patches.origin == training.LABELLED]
    results = {}
    for name, every, own in (
        ("a core", patches.image, labelled.image),
        ("an antibody", patches.antibody, labelled.antibody),
    ):

        def classify(_, test, every=every, own=own):
            chain = training.train(patches[every != own[test][0]])
            return np.array(PATTERNS.classes)[chain.probabilities(labelled.features[test]).argmax(axis=1)]

        results[f"leaving out {name}"] = cross_validate(classify, labelled.labels, own)
    show("The default", accuracies(results))


def ki67(data):
    """The call on cores that the model has not been trained on, and the flag on scores."""
    by_eye = rows_of(data / "cores" / "percent.csv")
    with Study.temporary(data / "cores") as study:
        rows = [{"percent_by_eye": by_eye[one.image]["percent_positive"], **one.row()} for one in pattern_table(study)]
    show("Ki-67 cores", rows)
    truth, rows = rows_of(data / "patterns" / "cores.csv"), []
    for folder in ("patterns", "cores", *(f"nuclei/{path.name}" for path in sorted(data.glob("nuclei/*/")))):
        with Study.temporary(data / folder, mpp=PATCH_MPP if folder == "patterns" else None) as study:
            flagged = {}
            for score in study.scores():
                pattern = truth.get(score.image, {"pattern": "nuclear"})["pattern"]
                flagged.setdefault(pattern, []).append("stain mostly not nuclear" in score.flags)
        rows += [{"set": folder, "stain": key, "images": len(own), "flagged": sum(own)} for key, own in flagged.items()]
    show("The flag on scores", rows)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(data):
    paths = sorted((data / "patterns").glob("*.jpg"))[::3][: TIMED_CORES + 1]
    ours, theirs = [], []
    for path in paths:
        with Study.temporary(path, mpp=PATCH_MPP, jobs=1) as study:
            ours.append(cpu_seconds(lambda: pattern_table(study)))
        theirs.append(cpu_seconds(lambda path=path: plain_skimage.seconds_per_image("deconvolution", 7, [path])))
    ours, theirs = statistics.mean(ours[1:]), statistics.mean(theirs[1:])  # the first pays for the imports
    print(f"A 3000 px core: {ours:.2f} s, or {ours / theirs:.2f} of scikit-image's deconvolution at {theirs:.2f} s")

    rgb = open_picture(paths[-1]).read(Box(500, 500, 30 * PATCH_PX, 30 * PATCH_PX))
    greys = quantise(stain_channels(rgb, (240, 240, 240), Stains()))
    greys = greys.reshape(-1, PATCH_PX, 30, PATCH_PX).swapaxes(1, 2).reshape(-1, PATCH_PX, PATCH_PX)

    def loop():
        matrices = (graycomatrix(patch, [DISTANCE_PX], ANGLES, LEVELS, symmetric=True, normed=True) for patch in greys)
        return [[graycoprops(matrix, name).mean() for name in IN_SCIKIT_IMAGE.values()] for matrix in matrices]

    ours, theirs = (min(cpu_seconds(work) for _ in range(3)) for work in (lambda: texture(greys, DISTANCE_PX), loop))
    shared = texture(greys, DISTANCE_PX)[:, [STATISTICS.index(name) for name in IN_SCIKIT_IMAGE]]
    print(
        f"GLCM: all {len(STATISTICS)} statistics take {1e6 * ours / len(greys):.0f} µs a patch, {theirs / ours:.1f}x "
        f"faster than scikit-image's {len(IN_SCIKIT_IMAGE)}; they differ by at most {np.abs(shared - loop()).max():.0e}"
    )


def main():
    parts = {part.__name__: part for part in (paper, default, ki67, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()

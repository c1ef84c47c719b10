"""Speed and scale, as ratios measured side by side.

    python -m benchmarks.speed CORES_FOLDER [batch] [start] [scale] [commands]

CORES_FOLDER holds JPEG cores of about 3100 px with a nucleus radius of 12 px. They are mirrored and turned to
make 20 distinct ones. Larger cohorts repeat those under new hashes, so that each is analysed afresh.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import plain_skimage
from benchmarks.measured import run
from tmatui import Study

RADIUS_PX = 12
BATCH = 20
TURNS = 3
TMATUI = (sys.executable, "-m", "tmatui")
HERE = Path(__file__).parent


def side_by_side(*commands, repeats=15):
    """Each command's median seconds, taking turns."""
    return np.median([[run(*command)[0] for command in commands] for _ in range(repeats)], axis=0)


def report(what, figure):
    print(f"{what:<62} {figure}", flush=True)


def distinct_cores(source, folder):
    folder.mkdir()
    turns = [Image.Transpose(way) for way in range(7)]
    for number, (turn, path) in enumerate(islice(product(turns, sorted(source.glob("*.jpg"))), BATCH)):
        with Image.open(path) as core:
            core.transpose(turn).save(folder / f"{number}.jpg", qtables=core.quantization, subsampling=2)
    return folder


def cohort(cores, count):
    folder = cores.with_name(f"cohort-{count}")
    if not folder.exists():
        folder.mkdir()
        for number, path in zip(range(count), cycle(sorted(cores.iterdir()))):
            (folder / f"{number}.jpg").write_bytes(path.read_bytes() + b"%d" % number)  # decoders ignore the tail
    return folder


def answer(study):
    """Labels by size and darkness, so that the learners have something to fit."""
    query = study.next_query()
    across = np.ptp(query.outline, axis=0).mean()
    label = "malignant" if across > 2 * RADIUS_PX else "benign" if across > 1.3 * RADIUS_PX else "background"
    study.label(query.image, query.x, query.y, label)


def label_in_bulk(study, count):
    rng, images = np.random.default_rng(0), study.images()
    answers = []
    for image in images:
        segments = study.prediction(image).segments
        for row in rng.choice(len(segments), -(-count // len(images)), replace=False):
            is_large = segments.rays[row].mean() > RADIUS_PX * rng.uniform(0.7, 1.1)
            label = "background" if segments.prior[row] < rng.random() else "malignant" if is_large else "benign"
            answers.append((image, *segments.xy[row], label))
    for one in answers[:count]:
        study.label(*one)


def trained_model(cores, method):
    with Study.create(cores.with_name(f"{method}.h5"), cohort(cores, 2), radius=RADIUS_PX, method=method) as study:
        label_in_bulk(study, 160)
        study.save_model(path := cores.with_name(f"{method}.model"))
    return path


def batch(cores):
    paths = sorted(cores.iterdir())
    cases = (
        ("default, with a model", "deconvolution", ("--model", trained_model(cores, "learned"))),
        ("deconvolution", "deconvolution", ("--method", "deconvolution", "--radius", RADIUS_PX)),
        ("tmarker, with a model", "superpixels", ("--model", trained_model(cores, "tmarker"))),
    )
    for name, pipeline, options in cases:
        turns = [
            (
                plain_skimage.seconds_per_image(pipeline, RADIUS_PX, paths[turn::TURNS]),
                *(run(*TMATUI, "score", cores, *options, *jobs)[0] / BATCH for jobs in ((), ("--jobs", 1))),
            )
            for turn in range(TURNS)
        ]
        plain, *timings = np.median(turns, axis=0)
        for what, ours in zip((f"score, {name}", "  with --jobs 1"), timings, strict=True):
            report(what, f"{plain / ours:.1f}x faster ({ours:.3f} s a core; plain {pipeline} {plain:.2f} s)")


def small_image(cores):
    with Image.open(cores / "0.jpg") as core:
        core.crop((1200, 1200, 1840, 1840)).save(path := cores.with_name("small.png"))
    return path


def start(cores):
    small, plain = small_image(cores), (sys.executable, HERE / "plain_skimage.py", "deconvolution", RADIUS_PX)
    theirs, ours, given = side_by_side(
        (*plain, small), (*TMATUI, "score", small), (*TMATUI, "score", small, "--radius", RADIUS_PX)
    )
    report("score one 640 px image, whole process", f"{theirs / ours:.2f}x faster ({ours:.2f} s; {theirs:.2f} s)")
    report("  with --radius", f"{theirs / given:.2f}x faster ({given:.2f} s)")
    theirs, ours = side_by_side((sys.executable, "-c", "import sklearn.linear_model"), (*TMATUI, "--help"))
    report("--help against importing sklearn.linear_model", f"{theirs / ours:.1f}x faster ({ours:.3f} s)")


def study_of(cores, count):
    path = cores.with_name(f"study-{count}.h5")
    if not path.exists():
        seconds, megabytes, _ = run(*TMATUI, "add", path, cohort(cores, count), "--radius", RADIUS_PX)
        report(f"add {count} cores", f"{seconds:.1f} s, {megabytes:.0f} MB")
    return path


def labelled_study(cores, count, labels):
    with Study.open(path := study_of(cores, count)) as study:
        if len(study.labels()) < labels:
            label_in_bulk(study, labels)
    return path


def scale(cores):
    (few_s, few_mb, _), (many_s, many_mb, _) = (
        run(*TMATUI, "score", cohort(cores, count), "--radius", RADIUS_PX) for count in (20, 200)
    )
    report("score 200 cores against 20", f"{many_s / few_s:.1f}x the time; {many_mb:.0f} MB against {few_mb:.0f} MB")
    with Study.open(study_of(cores, 10)) as small, Study.open(study_of(cores, 1000)) as large:
        steps = {small: [], large: []}
        for _, study in product(range(100), steps):
            began = time.perf_counter()
            answer(study)
            steps[study].append(time.perf_counter() - began)
    few, many = (1000 * statistics.median(seconds) for seconds in steps.values())
    report("label, then next_query: 1,000 cores against 10", f"{many / few:.2f}x ({many:.1f} ms; {few:.1f} ms)")
    cache, images = (
        sum(file.stat().st_size for file in folder.iterdir())
        for folder in (Path(f"{large.path}.cache"), cohort(cores, 1000))
    )
    report("cache against the JPEG files", f"{cache / images:.2f} of the size")


def time_command(*words):
    seconds, megabytes, _ = run(*TMATUI, *words)
    name = " ".join(word.suffix or "DIR" if isinstance(word, Path) else word for word in words)
    report(f"  {name}", f"{seconds:.1f} s, {megabytes:.0f} MB")


def commands(cores):
    for count, labels in ((10, 200), (1000, 20_000)):
        study, out = labelled_study(cores, count, labels), cores.with_name("out")
        out.mkdir(exist_ok=True)
        print(f"\nA study of {count:,} cores and {labels:,} labels")
        time_command("add", study, cohort(cores, count))
        time_command("score", study)
        for ending in ("csv", "xlsx", "model"):
            time_command("export", study, out / f"x.{ending}")
        run(*TMATUI, "export", study, out / "labels.csv", "--table", "labels")
        time_command("import", study, out / "labels.csv")
        _, megabytes, lines = run(sys.executable, "-m", "benchmarks.screens", study)
        print(*lines, sep="\n")
        report("  the app's peak memory", f"{megabytes:.0f} MB")
        if count == 10:  # These go through every nucleus or pixel, so their time grows in step with the cores.
            time_command("score", study, "--nuclei", out)
            time_command("export", study, out / "x.geojson")
            time_command("export", study, out / "x.html")
            time_command("patterns", study)
        time_command("validate", study)
        shutil.rmtree(out)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batch, start, scale, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cores", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the cohorts here for another run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        folder = (args.keep or Path(scratch)) / "cores"
        for stale in ("learned.h5", "tmarker.h5"):
            folder.with_name(stale).unlink(missing_ok=True)
        for name in args.parts or parts:
            parts[name](folder if folder.exists() else distinct_cores(args.cores, folder))

"""Images with a pathologist's points, and a simulated reader who answers from them."""

import csv

import numpy as np

THIRDS = 3
READER_REACH_RADII = 1.25


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def marked_set(folder):
    """Paths; and by image name, the reader's nuclei as (x, y, label, stained) and their percentage."""
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))
    nuclei = {
        path.name: [
            (float(row["x"]), float(row["y"]), row["label"], row["stained"] == "1" if row["stained"] else None)
            for row in read_rows(path.with_suffix(".csv"))
        ]
        for path in paths
    }
    calls = {name: [call for *_, label, call in own if label == "malignant"] for name, own in nuclei.items()}
    return paths, nuclei, {name: 100 * np.mean(own) for name, own in calls.items() if own and None not in own}


def positions(points):
    return np.array([point[:2] for point in points], float).reshape(-1, 2)


def give_one_label(study, points_by_image, radius_px, third=None):
    """Answer as the pathologist's nearest point does, but pass over the `third` of the nuclei that is the test."""
    while query := study.next_query():
        points = points_by_image[query.image]
        distances = np.hypot(*(positions(points) - (query.x, query.y)).T)
        if distances.min(initial=np.inf) > READER_REACH_RADII * radius_px:
            study.label(query.image, query.x, query.y, "background")
            return
        if distances.argmin() % THIRDS != third:
            study.label(query.image, query.x, query.y, *points[distances.argmin()][2:])
            return
        study.skip(query)

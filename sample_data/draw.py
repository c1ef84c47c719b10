"""Redraw the sample cores and their true nuclei, beside this file."""

import csv
from pathlib import Path

from PIL import Image

from tmatui.imaging.drawn import draw_core

RADIUS_PX = 9
CORES = {
    "synthetic-1": {"seed": 11, "percent_stained": 22, "tumour_share": 0.55},
    "synthetic-2": {"seed": 12, "percent_stained": 5, "tumour_share": 0.45},
    "synthetic-3": {"seed": 13, "percent_stained": 60, "tumour_share": 0.75},
    "synthetic-4": {"seed": 14, "percent_stained": 35, "tumour_share": 0.3},
}

if __name__ == "__main__":
    for name, settings in CORES.items():
        core = draw_core(size_px=1280, radius_px=RADIUS_PX, **settings)
        path = Path(__file__).with_name(name)
        Image.fromarray(core.rgb).save(path.with_suffix(".jpg"), quality=76, optimize=True)
        with path.with_suffix(".csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["x", "y", "label", "stained"])
            writer.writerows(zip(*core.xy.astype(int).T, core.labels, core.stained.astype(int), strict=True))

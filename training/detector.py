"""Train the nucleus detector: `python -m training.detector DATA/training`. About 45 minutes on one core.

The folder holds the sets of `sources.SOURCES`: pictures, their points in CSV files of the same stem, and masks/.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from tmatui.nuclei.network import NETWORK_FILE, WORKING_RADIUS_PX
from tmatui.scoring.agreement import Detection
from tmatui.scoring.matching import match_points
from training.crops import random_cuts, restain
from training.export import export
from training.fit import Round, stack, train
from training.network import Detector
from training.sources import Section, read_sections

ROUNDS = (Round(12_000, seed=100, last_pace=0.783, steady=False), Round(13_000, seed=101, last_pace=0.005, steady=True))


@torch.no_grad()
def evaluate(network: Detector, sections: Sequence[Section]) -> dict[str, float | None]:
    """F1 within two radii on re-stained crops, by source."""
    rng, parts = np.random.default_rng(0), defaultdict(list)
    for cut in islice(random_cuts(sections, rng), 600):
        found = network.eval()(stack([restain(cut, rng).planes]))[1]
        xy = found.xy[found.logit > 0].numpy()
        matched = len(match_points(xy, cut.xy, 2 * WORKING_RADIUS_PX)[0])
        parts[cut.section.source.folder].append(Detection(matched, len(xy), len(cut.xy)))
    return {folder: Detection.total(crops).f_score for folder, crops in sorted(parts.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=NETWORK_FILE)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    sections = read_sections(args.folder, held_out=False)
    network = Detector().to(memory_format=torch.channels_last)
    for plan in ROUNDS:
        for losses in train(network, sections, plan):
            print(*(f"{name} {loss:.3f}" for name, loss in losses.items()), sep="  ", flush=True)
    export(network, sections, args.out)
    print("F1 on held-out pictures:", evaluate(network, read_sections(args.folder, held_out=True)))


if __name__ == "__main__":
    main()

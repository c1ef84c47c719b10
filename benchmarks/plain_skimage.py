"""The yardstick for speed: the TMARKER paper's two pipelines from scikit-image's stock functions.

TMARKER and QuPath are Java programs that no package index carries, so this stands in for them.

    python benchmarks/plain_skimage.py deconvolution|superpixels RADIUS_PX IMAGE...
"""

import sys
import time

import numpy as np
from skimage import color, feature, filters, io, segmentation, util


def find_maxima(rgb, radius_px):
    haematoxylin, dab, _ = np.moveaxis(color.separate_stains(rgb, color.hdx_from_rgb), -1, 0)
    for stain in (haematoxylin, dab):
        blurred = filters.gaussian(stain, sigma=radius_px / 2)
        feature.peak_local_max(blurred, min_distance=radius_px, threshold_abs=0.03)


def describe_superpixels(rgb, radius_px):
    """Colour and LBP histograms only: PHOG and the classifier would make it slower still."""
    owners = segmentation.slic(rgb, n_segments=rgb[..., 0].size // (2 * radius_px) ** 2, compactness=20).ravel()
    patterns = feature.local_binary_pattern(util.img_as_ubyte(color.rgb2gray(rgb)), P=8, R=1)
    np.bincount(256 * owners + patterns.astype(int).ravel())
    for channel in np.moveaxis(rgb, -1, 0):
        np.bincount(16 * owners + channel.ravel() // 16)


PIPELINES = {"deconvolution": find_maxima, "superpixels": describe_superpixels}


def seconds_per_image(pipeline, radius_px, paths):
    """Reading included, imports not."""
    PIPELINES[pipeline](np.full((64, 64, 3), 200, np.uint8), 8)
    start = time.perf_counter()
    for path in paths:
        PIPELINES[pipeline](io.imread(path)[..., :3], radius_px)
    return (time.perf_counter() - start) / len(paths)


if __name__ == "__main__":
    print(f"{seconds_per_image(sys.argv[1], int(sys.argv[2]), sys.argv[3:]):.3f}")

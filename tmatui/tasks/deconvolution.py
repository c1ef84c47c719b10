"""The TMARKER paper's colour deconvolution method: a nucleus is a high enough peak of either stain.

The analysis keeps every peak with its heights, so a new threshold needs no new analysis.
"""

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.learning.stages import Rule, TwoStages, malignancy
from tmatui.nuclei import maxima
from tmatui.nuclei.grading import dab_at
from tmatui.tasks.method import Method, Options

HAEMATOXYLIN_THRESHOLD = 0.055
DAB_THRESHOLD = 0.07
"""By how much optical density a peak must rise above its surroundings."""

_WORKING_RADIUS_PX = 4
PEAK_HEIGHTS, _APPEARANCE = slice(0, 2), slice(2, None)
_STEEPNESS = 4


def _chance(heights: Array, thresholds: tuple[float, float]) -> Array:
    """Above a half exactly where one of the (n, 2) heights is above its stain's threshold."""
    odds = np.max(heights / np.maximum(thresholds, 1e-6), axis=1) ** _STEEPNESS
    chance: Array = odds / (1 + odds)
    return chance


def analyse(field: Field) -> Segments:
    density = maxima.densities(field)
    relief = maxima.relief(density, field.radius_px)
    xy, heights = maxima.find_maxima(relief, field.radius_px)
    rays = maxima.rays_around(relief, xy, field.radius_px)
    features = np.hstack([heights, maxima.appearance(density, xy, rays, field.radius_px)]).astype(np.float16)
    prior = _chance(features[:, PEAK_HEIGHTS], (HAEMATOXYLIN_THRESHOLD, DAB_THRESHOLD))
    return Segments(xy, rays.astype(np.float16), features, dab_at(field, xy), prior.astype(np.float32))


def thresholds_of(options: Options) -> tuple[float, float]:
    return (
        HAEMATOXYLIN_THRESHOLD if options.haematoxylin_threshold is None else options.haematoxylin_threshold,
        DAB_THRESHOLD if options.dab_threshold is None else options.dab_threshold,
    )


def fit(examples: Examples, options: Options) -> TwoStages:
    """The thresholds alone decide what is a nucleus; labels teach its class."""
    thresholds = thresholds_of(options)
    return TwoStages(
        Rule(lambda segments: _chance(segments.features[:, PEAK_HEIGHTS], thresholds)),
        malignancy(examples.segments.features, examples.labels, options.classifier, options.seed, _APPEARANCE),
    )


METHOD = Method("2", lambda calibration: calibration.radius_px / _WORKING_RADIUS_PX, analyse, fit)

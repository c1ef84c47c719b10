"""The TMARKER paper's superpixel method (Schüffler et al., J Pathol Inform 4, 2013)."""

import numpy as np
from scipy.spatial import KDTree

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.learning.stages import Blend, Rule, Stage, Taught, TwoStages, malignancy
from tmatui.nuclei import maxima, slic
from tmatui.nuclei.grading import dab_inside
from tmatui.nuclei.tmarker_features import describe
from tmatui.tasks.method import Method, Options
from tmatui.tasks.task import BACKGROUND

_WORKING_RADIUS_PX = slic.STEP_PX / 2
"""A superpixel for every square of two radii: the paper's n = w·h / (4r²)."""
_GLASS_DENSITY = 0.03
_LIKELY_RELIEF = 0.033
"""Before labels, a superpixel this much denser than its surroundings is as likely a nucleus as not."""
_ENOUGH_OF_EACH = 30
"""With this many labels of nuclei and of background, the classifier decides alone."""
_MOST_LOPSIDED = 4
_SAME_NUCLEUS = 1.55
"""In radii of a full-sized superpixel, which makes about one nucleus's diameter."""
_ALL = slice(None)


def analyse(field: Field) -> Segments:
    """Every superpixel but those of bare glass."""
    labels, count = slic.superpixels(field.rgb)
    density = maxima.densities(field).sum(axis=2)
    tissue = slic.means(labels, count, density) > _GLASS_DENSITY
    middles = slic.middles(labels, count)[tissue]
    xy, rays = middles.astype(np.float32), slic.rays(labels, middles)
    relief = slic.means(labels, count, maxima.relief(density, field.radius_px))[tissue]
    odds = np.maximum(relief / _LIKELY_RELIEF, 0.2) ** 3
    features = describe(field.rgb, labels, middles)
    prior = (odds / (1 + odds)).astype(np.float32)
    return Segments(xy, rays.astype(np.float16), features, dab_inside(field, xy, rays), prior)


def fit(examples: Examples, options: Options) -> TwoStages:
    features, is_nucleus = examples.segments.features, examples.labels != BACKGROUND
    nucleus: Stage = Rule(lambda segments: segments.prior)
    if fewest := min(is_nucleus.sum(), (~is_nucleus).sum()):
        # An import brings hundreds of nuclei and no background, which would make everything a nucleus.
        order = np.random.default_rng(options.seed).permutation(len(examples))
        rows = np.concatenate([order[is_nucleus[order] == kind][: _MOST_LOPSIDED * fewest] for kind in (True, False)])
        taught = Taught(features[rows], is_nucleus[rows], options.classifier, options.seed, _ALL)
        nucleus = Blend(nucleus, taught, min(fewest / _ENOUGH_OF_EACH, 1))
    return TwoStages(nucleus, malignancy(features, examples.labels, options.classifier, options.seed, _ALL))


def select(segments: Segments, foreground: Array) -> Array:
    """Of superpixels so close together that they share a nucleus, the surest counts."""
    chosen = foreground > 0.5
    rows = np.flatnonzero(chosen)
    if not len(rows):
        return chosen
    rows = rows[np.argsort(-foreground[rows], kind="stable")]
    xy = segments.xy[rows]
    reach_px = _SAME_NUCLEUS * np.percentile(segments.rays.mean(axis=1, dtype=float), 75)
    for row, neighbours in zip(rows, KDTree(xy).query_ball_point(xy, reach_px), strict=True):
        if chosen[row]:
            chosen[rows[neighbours]] = False
            chosen[row] = True
    chosen[foreground == 1] = True
    return chosen


METHOD = Method("1", lambda calibration: calibration.radius_px / _WORKING_RADIUS_PX, analyse, fit, select)

"""The default method: a network finds the nuclei, and the reader's labels correct and classify them."""

import zlib
from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Field
from tmatui.imaging.segments import Segments
from tmatui.learning.logistic import Posterior, fit_logistic
from tmatui.learning.model import Examples
from tmatui.nuclei.features import describe, unpack
from tmatui.nuclei.grading import dab_inside
from tmatui.nuclei.network import NETWORK_FILE, WORKING_RADIUS_PX, detect, sigmoid
from tmatui.tasks.method import Method, Options
from tmatui.tasks.task import BACKGROUND


def analyse(field: Field) -> Segments:
    found = detect(field.rgb, field.white)
    features = describe(found, field.rgb.shape[:2])
    dab = dab_inside(field, found.xy, found.rays)
    return Segments(found.xy, found.rays.astype(np.float16), features, dab, sigmoid(found.logit - 0.4))


def _designs(segments: Segments) -> tuple[Array, Array, Array]:
    x, one = unpack(segments.features), np.ones(len(segments))
    return 3 * x[:, 0] - 0.4, np.c_[0.3 * one, 0.1 * x[:, :25]], np.c_[one, 0.25 * x[:, 25:]]


@dataclass(frozen=True, slots=True)
class Learned:
    nucleus: Posterior
    malignant: Posterior | float
    seed: int

    def probabilities(self, segments: Segments) -> Array:
        return self._answer(segments, lambda posterior: posterior.mean[:, None])[0]

    def draws(self, segments: Segments, count: int) -> Array:
        rng = np.random.default_rng(self.seed)
        return self._answer(segments, lambda posterior: posterior.draws(count, rng))

    def _answer(self, segments, weights):
        offset, detection, kind = _designs(segments)
        nucleus = sigmoid(offset + (detection @ weights(self.nucleus)).T)
        malignant = self.malignant if isinstance(self.malignant, float) else sigmoid(kind @ weights(self.malignant)).T
        return np.stack([nucleus * malignant, nucleus * (1 - malignant), 1 - nucleus], axis=-1)


def fit(examples: Examples, options: Options) -> Learned:
    malignant, benign = examples.labels == "malignant", examples.labels == "benign"
    if not len(examples):
        return Learned(Posterior(np.zeros(26), np.eye(26)), 0.5, options.seed)
    offset, detection, kind = _designs(examples.segments)
    nucleus = fit_logistic(detection, examples.labels != BACKGROUND, offset)
    if malignant.any() and benign.any():
        return Learned(nucleus, fit_logistic(kind[malignant | benign], malignant[malignant | benign]), options.seed)
    return Learned(nucleus, (1.0 + float(malignant.any()) - float(benign.any())) / 2, options.seed)


METHOD = Method(
    version=f"1-{zlib.crc32(NETWORK_FILE.read_bytes()):08x}",
    downsample=lambda calibration: calibration.radius_px / WORKING_RADIUS_PX,
    analyse=analyse,
    fit=fit,
)

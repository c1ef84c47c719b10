"""The default method: a network finds the nuclei, and the reader's labels correct and classify them."""

import math
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.segments import Segments
from tmatui.learning.logistic import Posterior, fit_logistic
from tmatui.learning.model import Examples
from tmatui.nuclei.candidates import find_candidates
from tmatui.nuclei.features import brownness, by_group, describe, unpack
from tmatui.nuclei.grading import dab_inside
from tmatui.nuclei.network import NETWORK_FILE, WORKING_RADIUS_PX, sigmoid
from tmatui.tasks.method import Method, Options
from tmatui.tasks.task import BACKGROUND

_FEATURES_VERSION = 4
_SNAP_OCTAVES = 0.07
_CAUTION = 0.2
"""Taken off the network's logit: it was taught to go easy on sets that leave nuclei unmarked."""

# The prior standard deviation of each weight: how far labels may move the answer by that feature.
_NUCLEUS_SPREADS = np.r_[0.25, by_group(plainness=0.2, looks=0.08, atypia=0.05, form=0.05, near=0.05, far=0.05)]
_CLASS_SPREADS = np.r_[0.35, by_group(atypia=0.55, form=0.35, near=0.45, far=0.6)]
_CLASS_LEANING = by_group(atypia=0.4)
"""Until labels say otherwise, large tumour-like nuclei are the malignant ones."""
_NUISANCE_SPREAD = 4.0
_FAIR_SHARE = 0.2


def downsample(calibration: Calibration) -> float:
    """A power of two where one is near enough, as reading is several times quicker at those."""
    octaves = math.log2(calibration.radius_px / WORKING_RADIUS_PX)
    return float(2 ** (round(octaves) if abs(octaves - round(octaves)) < _SNAP_OCTAVES else octaves))


def analyse(field: Field) -> Segments:
    found = find_candidates(field.rgb, field.white)
    dab = dab_inside(field, found.xy, found.rays)
    prior = sigmoid(found.logit - _CAUTION)
    return Segments(found.xy, found.rays.astype(np.float16), describe(found, dab), dab, prior)


@dataclass(frozen=True, slots=True)
class _Correction:
    """What labels add to a logit: an intercept, and a linear function of the features around `centre`."""

    spreads: Array
    centre: Array
    posterior: Posterior

    @classmethod
    def fit(
        cls, spreads: Array, features: Array, answers: Array, logit: Array, nuisance: Array, weights: Array | float = 1
    ) -> Self:
        """`nuisance` (n,) may explain the answers while fitting, and is then left out: so it is not learned."""
        centre = features.sum(axis=0) / max(len(features), 1)
        design = (np.c_[np.ones(len(features)), features - centre] * spreads)[:, spreads > 0]
        posterior = fit_logistic(np.c_[design, _NUISANCE_SPREAD * nuisance], answers, logit, weights)
        return cls(spreads, centre, posterior)

    def shifts(self, features: Array, count: int, rng: np.random.Generator | None) -> Array:
        """(count, n): under draws of the weights, or without `rng` under the likeliest."""
        fitted = self.posterior.draws(count, rng) if rng else self.posterior.mean[:, None]
        weights = np.zeros((len(self.spreads), count), np.float32)
        weights[self.spreads > 0] = fitted[:-1] * self.spreads[self.spreads > 0, None]
        shifts: Array = (weights[0] + (features - self.centre) @ weights[1:]).T
        return shifts


@dataclass(frozen=True, slots=True)
class LearnedModel:
    nucleus: _Correction
    malignant: _Correction | float
    """A number while the labels do not hold both classes."""
    seed: int

    def probabilities(self, segments: Segments) -> Array:
        likeliest: Array = self._answers(segments, 1, None)[0]
        return likeliest

    def draws(self, segments: Segments, count: int) -> Array:
        return self._answers(segments, count, np.random.default_rng(self.seed))

    def _answers(self, segments: Segments, count: int, rng: np.random.Generator | None) -> Array:
        features = _features(segments)
        nucleus = sigmoid(_prior_logit(segments) + self.nucleus.shifts(features, count, rng)).astype(float)
        malignant: Array | float
        if isinstance(self.malignant, _Correction):
            malignant = sigmoid(features @ _CLASS_LEANING + self.malignant.shifts(features, count, rng))
        else:
            malignant = self.malignant
        return np.stack([nucleus * malignant, nucleus * (1 - malignant), 1 - nucleus], axis=-1)


def fit(examples: Examples, options: Options) -> LearnedModel:
    return LearnedModel(_fit_nucleus(examples), _fit_class(examples), options.seed)


def _fit_nucleus(examples: Examples) -> _Correction:
    """One-sided labels, such as an imported list of nuclei, say nothing of how many candidates are real.

    So the more one-sided they are, the more of their intercept is put down to how they were chosen.
    """
    answers = examples.labels != BACKGROUND
    rarer_share = min(answers.sum(), (~answers).sum()) / max(len(answers), 1)
    one_sided = np.full(len(answers), max(1 - rarer_share / _FAIR_SHARE, 0))
    segments = examples.segments
    return _Correction.fit(_NUCLEUS_SPREADS, _features(segments), answers, _prior_logit(segments), one_sided)


def _fit_class(examples: Examples) -> _Correction | float:
    """Both classes weigh the same. What brown explains of the labels is set aside, not taught to other features."""
    malignant, benign = examples.labels == "malignant", examples.labels == "benign"
    if not (malignant.any() and benign.any()):
        return 1.0 if malignant.any() else 0.0 if benign.any() else 0.5
    segments, answers = examples.segments[malignant | benign], malignant[malignant | benign]
    features, brown = _features(segments), brownness(segments.dab)
    # The class of a doubtful fragment is itself doubtful.
    weights = segments.prior * np.where(answers, *examples.class_weights())
    return _Correction.fit(_CLASS_SPREADS, features, answers, features @ _CLASS_LEANING, brown - brown.mean(), weights)


def _features(segments: Segments) -> Array:
    return unpack(segments.features).reshape(len(segments), len(_CLASS_LEANING))


def _prior_logit(segments: Segments) -> Array:
    logit: Array = np.log((segments.prior + 1e-6) / (1 - segments.prior + 1e-6))
    return logit


METHOD = Method(
    version=f"{_FEATURES_VERSION}-{zlib.crc32(NETWORK_FILE.read_bytes()):08x}",
    downsample=downsample,
    analyse=analyse,
    fit=fit,
    sway_radii=18,
)

"""The default method: a network finds the nuclei, and the reader's labels correct and classify them."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.segments import Segments
from tmatui.learning.logistic import Posterior, fit_logistic
from tmatui.learning.model import Examples
from tmatui.nuclei.candidates import find_candidates
from tmatui.nuclei.features import ATYPIA, FORM, describe, unpack
from tmatui.nuclei.grading import dab_inside
from tmatui.nuclei.network import NETWORK_FILE, WORKING_RADIUS_PX, sigmoid
from tmatui.tasks.method import Method, Options
from tmatui.tasks.task import BACKGROUND

_FEATURES_VERSION = 3

H = dict(off=0.2, di=0.5, dl=0.3, da=0.08, df=0.05, ci=2, ca=0.5, cm=0.6, cf=0.22, cb=3, bal=1, dd=0.5)


def downsample(calibration: Calibration) -> float:
    """A power of two where one is near enough, as reading is several times quicker at those."""
    octaves = math.log2(calibration.radius_px / WORKING_RADIUS_PX)
    return float(2 ** (round(octaves) if abs(octaves - round(octaves)) < 0.07 else octaves))


def analyse(field: Field) -> Segments:
    found = find_candidates(field.rgb, field.white)
    dab = dab_inside(field, found.xy, found.rays)
    return Segments(found.xy, found.rays.astype(np.float16), describe(found), dab, found.chance)


def _detection(segments: Segments) -> tuple[Array, Array]:
    x = unpack(segments.features)
    logit = np.log(segments.prior + 1e-6) - np.log(1 - segments.prior + 1e-6)
    scale = np.r_[np.full(3, H["dl"]), np.full(FORM.start - 3, H["da"]), np.full(x.shape[1] - FORM.start, H["df"])]
    return logit - H["off"], np.c_[x * scale, H["dd"] * _brownness(segments)]


def _kind(segments: Segments) -> tuple[Array, Array]:
    x = unpack(segments.features)
    return H["cm"] * x[:, ATYPIA], np.c_[H["cf"] * x[:, FORM], H["ca"] * x[:, ATYPIA]]


def _brownness(segments: Segments) -> Array:
    return np.tanh(segments.dab / 0.3)


@dataclass(frozen=True, slots=True)
class Learned:
    nucleus: tuple | None
    malignant: tuple | float
    seed: int

    def probabilities(self, segments: Segments) -> Array:
        return self._answer(segments, lambda posterior: posterior.mean[:, None])[0]

    def draws(self, segments: Segments, count: int) -> Array:
        rng = np.random.default_rng(self.seed)
        return self._answer(segments, lambda posterior: posterior.draws(count, rng))

    def _answer(self, segments, weights):
        def ans(part, offset, design, c):
            centre, post = part or (0, Posterior(np.zeros(design.shape[1] + 1), np.eye(design.shape[1] + 1)))
            w = weights(post)
            return sigmoid(offset + c * w[0][:, None] + ((design - centre) @ w[1 : design.shape[1] + 1]).T)

        nucleus = ans(self.nucleus, *_detection(segments), H["di"])
        malignant = (
            self.malignant if isinstance(self.malignant, float) else ans(self.malignant, *_kind(segments), H["ci"])
        )
        return np.stack([nucleus * malignant, nucleus * (1 - malignant), 1 - nucleus], axis=-1)


def fit(examples: Examples, options: Options) -> Learned:
    if not len(examples):
        return Learned(None, 0.5, options.seed)
    malignant, benign = examples.labels == "malignant", examples.labels == "benign"
    offset, design = _detection(examples.segments)
    c = design.mean(0)
    nucleus = (
        c,
        fit_logistic(
            np.c_[
                np.full(len(design), H["di"]),
                design - c,
                np.full(len(design), 4 * max(0, 1 - min(m := np.mean(examples.labels == BACKGROUND), 1 - m) / 0.2)),
            ],
            examples.labels != BACKGROUND,
            offset,
        ),
    )
    if not (malignant.any() and benign.any()):
        return Learned(nucleus, (1.0 + float(malignant.any()) - float(benign.any())) / 2, options.seed)
    s, y = examples.segments[malignant | benign], malignant[malignant | benign]
    offset, design = _kind(s)
    c, b = design.mean(0), _brownness(s)
    share = (y.sum() + 2) / (len(y) + 4)
    w = (0.5 / np.where(y, share, 1 - share)) ** H["bal"]
    return Learned(
        nucleus,
        (c, fit_logistic(np.c_[np.full(len(y), H["ci"]), design - c, H["cb"] * (b - b.mean())], y, offset, w)),
        options.seed,
    )


METHOD = Method(
    version=f"{_FEATURES_VERSION}-{zlib.crc32(NETWORK_FILE.read_bytes()):08x}",
    downsample=downsample,
    analyse=analyse,
    fit=fit,
)

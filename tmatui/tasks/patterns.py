"""The default for staining patterns: a built-in model of where the brown lies, which a study's labels refine.

The classes form a chain of three questions: is there tissue? Is it stained? Is the stain in the nuclei?
"""

import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.segments import Segments
from tmatui.learning.model import Examples
from tmatui.learning.questions import Chain, Refined, refine
from tmatui.nuclei.network import NETWORK_FILE
from tmatui.patterns.location import FEATURES, location_features
from tmatui.patterns.patches import PATCH_MPP, centres, square_rays
from tmatui.tasks.method import Method, Options
from tmatui.tasks.task import PATTERNS

BUILT_IN_FILE = Path(__file__).with_name("patterns.json")
"""Made by training/patterns.py."""

_LABEL_SPREAD = 0.5
_SAME_SCALE = 0.02
"""Scanners state 0.5 µm as anything from 0.495 to 0.504, which is not worth resampling for."""


@dataclass(frozen=True, slots=True)
class PatternModel:
    refined: Refined
    seed: int

    def probabilities(self, segments: Segments) -> Array:
        return self.refined.chain.probabilities(segments.features)

    def draws(self, segments: Segments, count: int) -> Array:
        return self.refined.draws(segments.features, count, np.random.default_rng(self.seed))


@cache
def built_in() -> Chain:
    stored = json.loads(BUILT_IN_FILE.read_bytes())
    table = np.array([stored[name] for name in (*FEATURES, "bias")]).T
    return Chain(table[0, :-1], table[1, :-1], table[2:])


def downsample(calibration: Calibration) -> float:
    """To the paper's 0.5 µm a pixel. At an unknown scale the image stays as it is."""
    factor = PATCH_MPP / (calibration.mpp or PATCH_MPP)
    return 1.0 if abs(factor - 1) < _SAME_SCALE else factor


def analyse(field: Field) -> Segments:
    grid = location_features(field)
    features = grid.reshape(-1, len(FEATURES))
    tissue = 1 - built_in().probabilities(features)[:, 0].astype(np.float32)
    dab = features[:, FEATURES.index("dab")] ** 2
    return Segments(centres(*grid.shape[:2]), square_rays(len(features)), features, dab, tissue)


def fit(examples: Examples, options: Options, start: Chain | None = None) -> PatternModel:
    """`start` stands in for the built-in model."""
    classes = np.array([PATTERNS.classes.index(label) for label in examples.labels], int)
    return PatternModel(refine(start or built_in(), examples.segments.features, classes, _LABEL_SPREAD), options.seed)


METHOD = Method(
    version=f"1-{zlib.crc32(NETWORK_FILE.read_bytes() + BUILT_IN_FILE.read_bytes()):08x}",
    downsample=downsample,
    analyse=analyse,
    fit=fit,
)

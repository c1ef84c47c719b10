"""A study's settings, and their checks."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from numbers import Integral
from typing import Any, Self

import numpy as np

from tmatui.arrays import Triple
from tmatui.errors import TmatuiError
from tmatui.learning.queues import QUEUES
from tmatui.nuclei.grading import DEFAULT_CUTOFFS
from tmatui.store.contents import as_tuples, to_json
from tmatui.store.records import Setting
from tmatui.tasks.method import Options
from tmatui.tasks.task import CLASSIFIER_NAMES, NUCLEI, Task

RADIUS_RANGE_PX = (2.0, 200.0)
MPP_RANGE = (0.02, 5.0)


@dataclass(frozen=True, slots=True)
class Settings:
    method: str = "learned"
    classifier: str = "forest"
    queue: str = "informative"
    seed: int = 0
    cutoffs: Triple = DEFAULT_CUTOFFS
    """The DAB optical densities at which 1+, 2+ and 3+ begin, before the reader's stain calls move them."""
    haematoxylin_threshold: float | None = None
    dab_threshold: float | None = None
    readers: tuple[str, ...] = ()
    """In order of their first label. Where readers disagree, the earlier one holds."""

    def __post_init__(self) -> None:
        require_one_of("method", self.method, NUCLEI.methods)
        require_one_of("classifier", self.classifier, CLASSIFIER_NAMES)
        require_one_of("queue", self.queue, QUEUES)
        if not isinstance(self.seed, Integral):
            raise TmatuiError(f"the seed must be a whole number, not {self.seed!r}")
        require_between("seed", self.seed, 0, 2**32 - 1)
        for threshold in (self.haematoxylin_threshold, self.dab_threshold):
            require_between("threshold", threshold, 0, 3)
        if np.shape(self.cutoffs) != (3,) or not 0 < self.cutoffs[0] <= self.cutoffs[1] <= self.cutoffs[2] < math.inf:
            raise TmatuiError(f"the cut-offs must be three rising optical densities above 0, not {self.cutoffs}")
        object.__setattr__(self, "cutoffs", tuple(map(float, self.cutoffs)))

    @classmethod
    def from_records(cls, records: Iterable[Setting]) -> Self:
        return cls(**{record.name: as_tuples(json.loads(record.value)) for record in records})

    def records(self) -> list[Setting]:
        return [Setting(name, to_json(value)) for name, value in asdict(self).items()]

    def method_of(self, task: Task) -> str:
        return self.method if task is NUCLEI else next(iter(task.methods))

    def options(self) -> Options:
        return Options(**{field.name: getattr(self, field.name) for field in fields(Options)})


def given(**values: Any) -> dict[str, Any]:
    """The values that are not None."""
    return {name: value for name, value in values.items() if value is not None}


def nominal_mpp(mpp: float | None) -> float:
    """What a batch's files share, as scanners state slightly different pixel sizes from one to the next; 0 for none."""
    return float(f"{mpp or 0:.2g}")


def require_one_of(what: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise TmatuiError(f"unknown {what} {value!r}: choose from {', '.join(choices)}")


def require_between(what: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise TmatuiError(f"the {what} must be between {low:.10g} and {high:.10g}, not {value:.10g}")

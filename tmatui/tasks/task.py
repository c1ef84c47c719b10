"""The two tasks, and the table of each one's methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tmatui.tasks.method import Method

BACKGROUND = "background"
NUCLEUS = "nucleus"
"""A nucleus of unknown class."""
UNSURE = "unsure"
"""Not asked again, not learned from."""

CLASSIFIER_NAMES = ("forest", "svm", "bayes")
"""The keys of `learning.classifiers.CLASSIFIERS`, known here without loading scikit-learn."""


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    meanings: Mapping[str, str]
    """What each class means, in the order of the keys 1, 2, ... and of a model's columns."""
    methods: Mapping[str, str]
    """The module that holds each method as `METHOD`; imported on use, as some are slow to load."""

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.meanings)

    def method(self, name: str) -> "Method":
        method: Method = import_module(self.methods[name]).METHOD
        return method


NUCLEI = Task(
    "nuclei",
    {
        "malignant": "a tumour nucleus, stained or not",
        "benign": "any other nucleus: normal epithelium, lymphocyte, stroma, vessel",
        BACKGROUND: "no nucleus: cytoplasm, fibres, debris, glass",
    },
    {
        "learned": "tmatui.tasks.learned",
        "tmarker": "tmatui.tasks.tmarker",
        "deconvolution": "tmatui.tasks.deconvolution",
    },
)

PATTERNS = Task(
    "patterns",
    {
        BACKGROUND: "glass, or next to no tissue",
        "connective": "connective tissue, or cells without brown stain",
        "cytoplasmic": "brown mainly around or between the nuclei",
        "nuclear": "brown mainly in the nuclei",
    },
    {"learned": "tmatui.tasks.patterns"},
)

TASKS = {task.name: task for task in (NUCLEI, PATTERNS)}

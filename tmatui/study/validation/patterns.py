"""The staining-pattern paper's Table 1, on a study's labelled patches."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tmatui.arrays import Array
from tmatui.errors import TmatuiError
from tmatui.imaging.picture import Box
from tmatui.learning.model import Examples
from tmatui.learning.questions import Chain
from tmatui.learning.validation import even_folds
from tmatui.patterns.feature_sets import FEATURE_SETS, stain_channels
from tmatui.patterns.patches import PATCH_PX
from tmatui.scoring.agreement import Confusion, confusion
from tmatui.store.records import Image
from tmatui.study.pattern_antibodies import read_antibodies
from tmatui.study.study import Study
from tmatui.study.validation.tables import Section
from tmatui.tasks.analysis import read_field
from tmatui.tasks.method import Options
from tmatui.tasks.patterns import built_in, fit
from tmatui.tasks.patterns_paper import PAPER_METHODS, PaperMethod
from tmatui.tasks.task import PATTERNS

FOLDS = 10
FEWEST_LABELS = 2 * FOLDS

Classify = Callable[[Array, Array], Array]
"""From the masks of the training and the test patches to the test patches' labels."""

_SPLITS = {
    "10-fold": (
        "10-fold cross-validation",
        "Patches of one core fall on both sides of this split, which flatters every method.",
    ),
    "cores": ("Leaving out one core at a time", ""),
    "groups": ("Leaving out one antibody at a time", "Only this split says how a new antibody will fare."),
}
_NEEDS = {"cores": "labels in two images", "groups": "--antibodies TABLE, and labels for two antibodies"}
_LEGEND = (
    "Each class's column is its recall. The default starts from the built-in model, so it is not held out on the "
    "Human Protein Atlas cores that this was trained on; its features alone learn from the study's labels only."
)


def pattern_sections(study: Study, antibodies: Path | None = None) -> Iterator[tuple[str, Section]]:
    """For each split, a table of accuracies and one of confusion matrices."""
    layout = study.layout()
    of_image = read_antibodies(antibodies, layout) if antibodies else {}
    examples, images = study.training(PATTERNS.name).examples, layout.usable()
    if len(examples) < FEWEST_LABELS or len(set(examples.labels)) < 2:
        raise TmatuiError(f"{study.path}: validation needs at least {FEWEST_LABELS} labelled patches, of two classes")
    folds = even_folds(examples.labels, FOLDS, study.settings.seed)
    names = np.array([of_image[image.name].name if image.name in of_image else "" for image in images])
    logging.getLogger(__name__).info("Computing the paper's features of %d patches", len(examples))
    methods = _methods(examples, _channels(study, images, examples), study.settings.options())
    for split, groups in zip(
        _SPLITS, (folds.astype(str), examples.images.astype(str), names[examples.images]), strict=True
    ):
        title, note = _SPLITS[split]
        if len(set(groups) - {""}) < 2:
            yield split, Section(title, note=f"This needs {_NEEDS[split]}.")
            continue
        results = {name: cross_validate(classify, examples.labels, groups) for name, classify in methods.items()}
        yield split, Section(title, accuracies(results), f"{note} {_LEGEND if split == '10-fold' else ''}".strip())
        yield f"{split} confusion", Section(f"{title}: what each label was called", _confusions(results))


def cross_validate(classify: Classify, labels: Array, groups: Array) -> Confusion:
    """Leave out each group in turn. Patches whose group is "" take no part."""
    called = np.full(len(labels), "", object)
    for group in sorted(set(groups) - {""}):
        test = groups == group
        called[test] = classify(~test & (groups != ""), test)
    return confusion(labels, called, PATTERNS.classes)


def _methods(examples: Examples, channels: Array, options: Options) -> dict[str, Classify]:
    features = {name: describe(channels) for name, describe in FEATURE_SETS.items()}

    def by_the_paper(method: PaperMethod, train: Array, test: Array) -> Array:
        known, unknown = ([features[name][rows] for name in method.feature_sets] for rows in (train, test))
        classes, counts = np.unique(examples.labels[train], return_counts=True)
        if len(classes) < 2 or counts.max() < 2:  # too little for a classifier
            return np.full(test.sum(), classes[0])
        return method.classify(known, examples.labels[train], unknown)

    def by_location(start: Chain, train: Array, test: Array) -> Array:
        probabilities = fit(examples[train], options, start).probabilities(examples.segments[test])
        return np.asarray(np.array(PATTERNS.classes)[probabilities.argmax(axis=1)])

    methods: dict[str, Classify] = {name: partial(by_the_paper, method) for name, method in PAPER_METHODS.items()}
    untaught = replace(built_in(), weights=np.zeros_like(built_in().weights))
    return methods | {
        "default's features alone": partial(by_location, untaught),
        "default": partial(by_location, built_in()),
    }


def _channels(study: Study, images: Sequence[Image], examples: Examples) -> Array:
    """The stains of each example's patch, (n, 2, 64, 64)."""
    channels = np.empty((len(examples), 2, PATCH_PX, PATCH_PX), np.float32)
    for row, (number, xy) in enumerate(zip(examples.images, examples.segments.xy, strict=True)):
        image = images[number]
        recipe, white = study.layout().recipe(image, PATTERNS), study.analyses.get(image, PATTERNS).quality.white
        left, top = np.rint((xy + 0.5) / recipe.downsample - PATCH_PX / 2).astype(int).tolist()
        field = read_field(study.picture(image.name), recipe, white, Box(left, top, PATCH_PX, PATCH_PX))
        channels[row] = stain_channels(field.rgb, white, field.stains)
    return channels


def accuracies(results: Mapping[str, Confusion]) -> list[dict[str, object]]:
    return [
        {"method": name, "patches": result.total, "accuracy": result.accuracy}
        | {label: result.recall(label) for label in result.classes}
        for name, result in results.items()
    ]


def _confusions(results: Mapping[str, Confusion]) -> list[dict[str, object]]:
    return [
        {"method": name, "label": label}
        | {f"as {called}": count for called, count in zip(result.classes, counts, strict=True)}
        for name, result in results.items()
        for label, counts in zip(result.classes, result.counts.tolist(), strict=True)
    ]

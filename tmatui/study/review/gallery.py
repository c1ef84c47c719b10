"""Pages of segments to check in bulk: the model's least sure calls, doubtful labels, and readers' disagreements."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from tmatui.arrays import Array
from tmatui.imaging.segments import outlines
from tmatui.nuclei.grading import grades
from tmatui.store.records import SETTLED, Image, Label
from tmatui.study.labelling import Answer
from tmatui.study.learner import Training
from tmatui.study.marks import points_of
from tmatui.study.predictions import best_classes
from tmatui.study.study import Study
from tmatui.tasks.task import BACKGROUND, NUCLEI, NUCLEUS, TASKS, UNSURE

UNLABELLED, DOUBTED, DISPUTED = "unlabelled", "doubted", "disputed"
IMAGES_PER_PAGE = 8
"""A page is drawn from so many images, which keeps it as quick in a large study as in a small one."""
MOST_SEARCHED = 64
"""Images, for unlabelled segments of a rare kind."""
FEWEST_TO_DOUBT = 10
_FOLDS = 5

Place: TypeAlias = tuple[str, float, float]


@dataclass(frozen=True, slots=True)
class Selection:
    task: str = NUCLEI.name
    kind: str = UNLABELLED
    label: str | None = None
    """None is every class; among unlabelled nuclei, every class but background."""
    grade: int | None = None
    image: str | None = None


@dataclass(frozen=True, slots=True)
class Tile:
    image: str
    x: float
    y: float
    outline: tuple[tuple[float, float], ...]
    label: str
    """The class that confirming the page gives it."""
    confidence: float
    """The model's probability for the class that the tile came with."""
    grade: int | None
    """As measured. None for a patch, and in an image that is not haematoxylin and DAB."""
    stain_call: bool | None = None
    """The reader's, where it overrules `grade`."""
    opinions: tuple[tuple[str, str], ...] = ()
    """Who says what of it, where they differ."""

    @property
    def place(self) -> Place:
        return self.image, self.x, self.y

    @property
    def stained(self) -> bool | None:
        if self.grade is None or self.label in (BACKGROUND, UNSURE):
            return None
        return self.grade > 0 if self.stain_call is None else self.stain_call

    def with_stain_flipped(self) -> "Tile":
        return replace(self, stain_call=None if self.stained != bool(self.grade) else not self.stained)


@dataclass(frozen=True, slots=True)
class Page:
    tiles: tuple[Tile, ...] = ()
    found: int = 0
    """How many segments suit the selection, in the images that were searched."""
    searched: int = 0
    images: int = 0
    """How many could have been."""


def find_page(
    study: Study, selection: Selection, size: int, ready: Collection[str], passed: Collection[Place] = ()
) -> Page:
    """The `size` least sure segments in the images named in `ready`, leaving out those `passed` already."""
    layout, training = study.layout(), study.training(selection.task)
    images = [
        image
        for image in layout.usable()
        if image.name in ready and image.name not in layout.sign_offs
        if image.name == selection.image or (selection.image is None and not image.control)
    ]
    # Those with the fewest labels come first, so that page after page moves on through the study.
    images.sort(key=lambda image: len(study.marks.of(image).labels))
    tiles: list[Tile] = []
    found = searched = fruitful = 0
    for image in images[:MOST_SEARCHED] if selection.kind == UNLABELLED else images:
        if selection.kind == UNLABELLED:
            count, more = _unlabelled(study, image, training, selection, size + len(passed))
        else:
            more = [tile for tile in _FINDERS[selection.kind](study, image, training) if _suits(tile, selection)]
            count = len(more)
        fresh = [tile for tile in more if tile.place not in passed]
        tiles, found, searched, fruitful = tiles + fresh, found + count, searched + 1, fruitful + bool(fresh)
        if selection.kind != DOUBTED and fruitful >= IMAGES_PER_PAGE and len(tiles) >= size:
            break
    return Page(tuple(sorted(tiles, key=lambda tile: tile.confidence)[:size]), found, searched, len(images))


def confirm(study: Study, selection: Selection, shown: Sequence[Tile], fixed: Sequence[Tile]) -> None:
    """Saves a page as one edit. `fixed` are the tiles `shown`, with the reader's changes; "" is no answer."""
    # A label that the reader stands by keeps its time and its source.
    tiles = [new for old, new in zip(shown, fixed, strict=True) if selection.kind != DOUBTED or new != old]
    answers = [Answer(*tile.place, tile.label, tile.stain_call) for tile in tiles if tile.label]
    study.label_many(answers, selection.task, SETTLED if selection.kind == DISPUTED else "bulk")


def _suits(tile: Tile, selection: Selection) -> bool:
    return selection.label in (None, tile.label) and selection.grade in (None, tile.grade)


def _unlabelled(
    study: Study, image: Image, training: Training, selection: Selection, most: int
) -> tuple[int, list[Tile]]:
    prediction = study.results.prediction(image, training)
    segments, classes = prediction.segments, prediction.classes
    # Where the two classes differ, an area has decided, or the segment is a spare part of a nucleus.
    is_open = prediction.scored & ~prediction.class_given
    is_open &= classes == best_classes(prediction.probabilities, training)[0]
    is_open[[one.row for one in prediction.held if one.row >= 0]] = False
    if selection.label or training.task is NUCLEI:
        is_open &= classes == selection.label if selection.label else classes != BACKGROUND
    graded = _grades(study, image, training, segments.dab)
    if selection.grade is not None:
        is_open &= graded == selection.grade
    rows = np.flatnonzero(is_open)
    rows = rows[np.argsort(prediction.confidence[rows], kind="stable")[:most]]
    columns = (segments.xy, classes, prediction.confidence, graded)
    return int(is_open.sum()), [
        Tile(image.name, round(x, 2), round(y, 2), tuple(map(tuple, ring)), label, sure, grade if grade >= 0 else None)
        for ring, (x, y), label, sure, grade in zip(
            outlines(segments.xy[rows], segments.rays[rows]).tolist(),
            *(column[rows].tolist() for column in columns),
            strict=True,
        )
    ]


def _doubted(study: Study, image: Image, training: Training) -> Iterable[Tile]:
    """The reader's labels that a model, fitted without them, would have given another class."""
    lesson = study.learners[training.task.name].lesson(image)
    if lesson is None or len(training.examples) < FEWEST_TO_DOUBT:
        return
    own = training.examples.images == study.layout().usable().index(image)
    probabilities = _second_opinions(training)[own]
    # The examples of an image begin with its labels, in this order.
    labels = [one.label for one in lesson.held if one.row >= 0 and one.label.label != UNSURE]
    for label, chances, guess, sure in zip(labels, probabilities, *best_classes(probabilities, training), strict=False):
        if label.reader == study.reader and _differ(label.label, guess):
            classes = training.task.classes
            belief = 1 - chances[-1] if label.label == NUCLEUS else chances[classes.index(label.label)]
            opinions = ("you", label.label), ("model", f"{guess}, {sure:.0%}")
            yield replace(_tile_of(study, image, label, training), confidence=float(belief), opinions=opinions)


def _disputed(study: Study, image: Image, training: Training) -> Iterable[Tile]:
    """The labels that hold against another reader's only because their own reader came first."""
    lesson = study.learners[training.task.name].lesson(image)
    if lesson is None:
        return
    as_given = {label.key: label for label in study.marks.of(image).labels}
    holders = [as_given.get(one.label.key, one.label) for one in lesson.held]
    outranked = set(as_given.values()) - set(holders)
    overruled = sorted((one for one in outranked if one.task == training.task.name and one.label != UNSURE), key=repr)
    readings, points = {holder: [holder] for holder in holders}, points_of(holders)
    for label in overruled:
        readings[holders[np.hypot(*(points - (label.x, label.y)).T).argmin()]].append(label)
    for first, labels in readings.items():
        calls = {label.stained for label in labels}
        if first.source != SETTLED and (
            calls >= {True, False} or any(_differ(first.label, one.label) for one in labels)
        ):
            opinions = tuple((label.reader, _in_words(label)) for label in labels)
            yield replace(_tile_of(study, image, first, training), opinions=opinions)


_FINDERS: dict[str, Callable[[Study, Image, Training], Iterable[Tile]]] = {DOUBTED: _doubted, DISPUTED: _disputed}


@lru_cache(1)
def _second_opinions(training: Training) -> Array:
    """Each example's probabilities by a model that has not seen it; one that has would only repeat the label."""
    examples = training.examples
    order = np.lexsort((examples.images, examples.labels))
    probabilities = np.empty((len(examples), len(training.task.classes)))
    for unseen in (order[fold::_FOLDS] for fold in range(_FOLDS)):
        model = training.method.fit(examples[np.setdiff1d(order, unseen)], training.settings.options())
        probabilities[unseen] = model.probabilities(examples.segments[unseen])
    return probabilities


def _tile_of(study: Study, image: Image, label: Label, training: Training) -> Tile:
    query = study.query_at(image.name, label.x, label.y, label.task)
    grade = None if query.stained is None else int(grades(np.array([query.dab]), training.cutoffs)[0])
    chances = dict(zip(TASKS[label.task].classes, query.probabilities, strict=True))
    confidence = chances.get(label.label, 1 - chances[BACKGROUND])
    return Tile(image.name, label.x, label.y, query.outline, label.label, confidence, grade, label.stained)


def _grades(study: Study, image: Image, training: Training, dab: Array) -> Array:
    is_graded = training.task is NUCLEI and study.analyses.get(image, NUCLEI).has_dab
    return grades(dab, training.cutoffs) if is_graded else np.full(len(dab), -1)


def _differ(first: str, second: str) -> bool:
    """A nucleus of unknown class is at odds only with background."""
    return first != second and (NUCLEUS not in (first, second) or BACKGROUND in (first, second))


def _in_words(label: Label) -> str:
    return label.label + {None: "", True: ", stained", False: ", unstained"}[label.stained]

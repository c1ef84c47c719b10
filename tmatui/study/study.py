"""`Study`: a thin front that hands the work to the other modules of this package."""

import getpass
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from platformdirs import user_cache_path

from tmatui.arrays import Triple
from tmatui.errors import TmatuiError
from tmatui.imaging.picture import Picture
from tmatui.imaging.segments import Segments
from tmatui.store.cache import Cache
from tmatui.store.contents import Edit, to_json
from tmatui.store.files import sidecar
from tmatui.store.model_file import SavedModel, write_model
from tmatui.store.records import Area, Label, Record, SignOff
from tmatui.store.store import Store
from tmatui.study import curve
from tmatui.study.adding import Adding, Reference, Scale, refuse
from tmatui.study.analyses import Analyses, Progress
from tmatui.study.batch import Workers
from tmatui.study.labelling import Answer, Labelling
from tmatui.study.layout import Layout
from tmatui.study.learner import Learner, Training
from tmatui.study.marks import ImageLabel, MarkIndex
from tmatui.study.models import load_model, saved_model
from tmatui.study.nuclei import Nuclei
from tmatui.study.predictions import Prediction
from tmatui.study.queries import Queries, Query
from tmatui.study.results import Results
from tmatui.study.scores import ImageScore
from tmatui.study.settings import RADIUS_RANGE_PX, Settings, given, require_between, require_one_of
from tmatui.study.sources import Sources
from tmatui.tasks.task import NUCLEI, TASKS, UNSURE, Task

Paths = Iterable[Path | str] | Path | str
OnError = Callable[[TmatuiError], None]


class Study:
    """Images, the readers' decisions about them, and the scores that follow.

    Made by `create`, `open` or `temporary`. Coordinates are full-resolution pixels of an image's file.
    Any method may be called from any thread; those that change the study are quick, and durable on return.
    """

    def __init__(self, store: Store, workers: Workers, model: SavedModel | None = None) -> None:
        self.store, self.workers, self._model = store, workers, model
        self.second_reading = False
        self._layout = Layout.of(store)
        self.sources = Sources(store.path.parent if store.path else Path.cwd())
        cache = Cache(sidecar(store.path, "cache") if store.path else user_cache_path("tmatui"))
        self.analyses = Analyses(self.layout, self.sources, cache, workers)
        self.marks = MarkIndex(store, self.layout)
        self.learners = {
            name: Learner(task, self.layout, self.analyses, self.marks, model.examples.get(name) if model else None)
            for name, task in TASKS.items()
        }
        self._queries = {name: Queries(self.learners[name], self.layout, self.analyses, self.marks) for name in TASKS}
        self._labelling = Labelling(store, self.layout, self.analyses)
        self.results = Results(self.layout, self.sources, self.analyses, self.marks, self.learners)

    @classmethod
    def create(
        cls,
        path: Path | str,
        images: Paths = (),
        *,
        radius: float | None = None,
        mpp: float | None = None,
        seed: int | None = None,
        method: str | None = None,
        classifier: str | None = None,
        queue: str | None = None,
        reader: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        on_error: OnError = refuse,
        decode: bool = True,
    ) -> Self:
        """A new study file. Nothing is written if the images cannot be added; see `add`."""
        if Path(path).exists():
            raise TmatuiError(f"{path} exists already, and a new study never replaces a file")
        images, workers = as_paths(images), Workers(jobs, scheduler)
        settings = Settings(**given(method=method, classifier=classifier, queue=queue, seed=seed))
        adding = Adding(Layout.of(Store()), Sources(Path(path).resolve().parent), workers, on_error, decode)
        records = adding.records(images, Scale(radius, mpp))
        if images and not records:
            raise TmatuiError(f"{path}: not created, as none of the images could be read")
        return cls(Store.create(Path(path), _reader(reader), [*settings.records(), *records]), workers)

    @classmethod
    def open(
        cls,
        path: Path | str,
        *,
        reader: str | None = None,
        read_only: bool = False,
        take_over: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Self:
        """`read_only` works beside a writer. `take_over` stops the present writer from saving anything more."""
        workers = Workers(jobs, scheduler)
        store = Store.open(Path(path), _reader(reader), read_only=read_only, take_over=take_over)
        try:
            return cls(store, workers)
        except (TmatuiError, KeyError, TypeError, ValueError) as error:
            store.close()
            raise TmatuiError(f"{path}: the study cannot be used: {error}") from error

    @classmethod
    def temporary(
        cls,
        images: Paths,
        *,
        model: Path | str | None = None,
        radius: float | None = None,
        mpp: float | None = None,
        method: str | None = None,
        classifier: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        on_error: OnError = refuse,
    ) -> Self:
        """A study in memory alone, for scoring images with a saved model or with none."""
        saved, settings = load_model(Path(model)) if model else (None, Settings())
        if saved and method not in (None, settings.method):
            raise TmatuiError(f"{model}: the model was made with the method {settings.method}, not {method}")
        store = Store(reader=_reader(None))
        store.commit("settings", replace(settings, **given(method=method, classifier=classifier)).records())
        study = cls(store, Workers(jobs, scheduler), saved)
        study.add(images, radius=radius, mpp=mpp, on_error=on_error, decode=False)
        return study

    def close(self) -> None:
        with suppress(TmatuiError):  # it only spares the next opening some work
            self.store.commit("find images", self.sources.found_again(self.layout().files.values()), undoable=False)
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close()
        # A temporary study's analyses are kept only so that an interrupted batch can resume.
        if self.path is None and error_type is None:
            self.analyses.clear_cache()

    @property
    def path(self) -> Path | None:
        return self.store.path

    @property
    def reader(self) -> str:
        return self.store.reader

    @property
    def revision(self) -> int:
        """Changes with every edit, undo and redo."""
        return self.store.contents.revision

    @property
    def settings(self) -> Settings:
        return self.layout().settings

    def layout(self) -> Layout:
        """The images, files, calibrations, sign-offs and settings, as they stand now."""
        if self._layout.revision != self.store.contents.layout_revision:
            self._layout = Layout.of(self.store)
        return self._layout

    def images(self) -> list[str]:
        return list(self.layout().images)

    def picture(self, image: str) -> Picture:
        """The whole file that holds the image; `layout().box` says where."""
        return self.sources.picture(self.layout().file_of(self.layout().image(image)))

    def add(
        self,
        images: Paths,
        *,
        radius: float | None = None,
        mpp: float | None = None,
        on_error: OnError = refuse,
        decode: bool = True,
    ) -> None:
        """Add files, folders and slides, and find again those that have moved. Analysis waits for `prepare`.

        A bad file raises and nothing is added, unless `on_error` takes the error. Without `decode`, a quicker
        start, a file that is cut short may be added, and fails when it is analysed.
        """
        marked = {file for file in self.layout().files if self.store.marks(file)}
        adding = Adding(self.layout(), self.sources, self.workers, on_error, decode, marked)
        reference = Reference(self._model.radius_px, self._model.mpp, "model") if self._model else None
        self.store.commit("add images", adding.records(as_paths(images), Scale(radius, mpp), reference), undoable=False)

    def prepare(self, task: str = NUCLEI.name) -> Generator[Progress, None, None]:
        """Analyse the images that need it. Yields once for each image; closing it stops the work."""
        return self.analyses.prepare(self.layout().usable(), _task(task))

    def begin_second_reading(self) -> None:
        """Queue the points that are labelled already. The first reader goes on as "NAME (again)"."""
        if not self.labels():
            raise TmatuiError(f"{self.path}: there are no labels to read a second time")
        self.second_reading = True
        if self.reader == self.settings.readers[0]:
            self.store.reader += " (again)"

    def next_query(self, task: str = NUCLEI.name) -> Query | None:
        """The segment most worth labelling; None when nothing is left."""
        self.analyses.require(self._queries[_task(task).name].images(), _task(task))
        return next(iter(self.next_queries(1, task)), None)

    def next_queries(self, count: int, task: str = NUCLEI.name) -> list[Query]:
        """The best few, among the images that `prepare` has reached."""
        queries = self._queries[_task(task).name]
        return queries.for_second_reading(self.reader, count) if self.second_reading else queries.next(count)

    def query_at(self, image: str, x: float, y: float, task: str = NUCLEI.name, *, snap: bool = False) -> Query:
        """The model's view of any point. With `snap`, at the centre of the segment that holds it."""
        return self._queries[_task(task).name].at(self.layout().image(image), x, y, snap=snap)

    def label(
        self, image: str, x: float, y: float, label: str, stained: bool | None = None, task: str = NUCLEI.name
    ) -> None:
        """Label a point, in place of this reader's earlier label of the same nucleus or patch."""
        self.label_many([Answer(image, x, y, label, stained)], task, source="single")

    def label_many(self, answers: Sequence[Answer], task: str = NUCLEI.name, source: str = "bulk") -> None:
        """One edit, and so one undo. With `source="settled"` the labels outrank every reader's."""
        put, remove = self._labelling.changes(answers, _task(task), source)
        self.commit(put[0].label if len(put) == 1 else f"{len(put)} labels", put, remove)

    def skip(self, query: Query | None) -> None:
        """Answer "unsure": not asked again, not learned from. Takes whatever `next_query` gave."""
        if query:
            self.label(query.image, query.x, query.y, UNSURE, task=query.task)

    def unlabel(self, image: str, x: float, y: float, task: str = NUCLEI.name) -> None:
        self.commit("remove a label", remove=self._labelling.own_labels_at(image, x, y, _task(task)))

    def add_area(self, image: str, kind: str, corners: Sequence[tuple[float, float]]) -> None:
        """`kind` is "exclude", "include" (score only inside), "malignant" or "benign"."""
        self.commit(f"{kind} area", [self._labelling.area(image, kind, corners)])

    def configure(self, **settings: Any) -> None:
        """Change fields of `Settings`."""
        for name in settings:
            require_one_of("setting", name, asdict(self.settings))
        self.commit(f"set {', '.join(settings)}", replace(self.settings, **settings).records())

    def set_radius(self, radius_px: float, image: str | None = None) -> None:
        """For every image, or for those that were calibrated with `image`. Labels are points, and stay."""
        require_between("radius, in pixels,", radius_px, *RADIUS_RANGE_PX)
        layout = self.layout()
        batches = [layout.batch(layout.image(image))] if image else layout.batches.values()
        self.commit("set the radius", [replace(old, radius_px=radius_px, radius_source="given") for old in batches])

    def note_by_eye(self, image: str, percent: float | None) -> None:
        require_between("percentage", percent, 0, 100)
        self.commit("note a by-eye percentage", [replace(self.layout().image(image), by_eye_percent=percent)])

    def exclude(self, image: str, reason: str) -> None:
        """Leave an image and its labels out of everything. An empty reason takes it back in."""
        self.commit(
            f"{'exclude' if reason else 'include'} {image}", [replace(self.layout().image(image), excluded=reason)]
        )

    def sign_off(self, image: str) -> None:
        """Freeze the image's nuclei and scores against later learning and tuning."""
        record, training = self.layout().image(image), self.training()
        if image not in self.layout().sign_offs:
            row, nuclei = self.results.measured(record, training), self.results.nuclei(record, training)
            self.commit(
                f"sign off {image}", [SignOff(image, self.reader, time.time(), to_json(asdict(row)), nuclei.pack())]
            )

    def reopen(self, image: str) -> None:
        """Withdraw a sign-off."""
        self.commit(f"reopen {image}", remove=filter(None, [self.layout().sign_offs.get(image)]))

    def commit(
        self, description: str, put: Iterable[Record] = (), remove: Iterable[Record] = (), *, is_import: bool = False
    ) -> Edit | None:
        """Put records in and take records out, as one edit. None if that changes nothing."""
        with self.store.guard:
            put, readers = list(put), self.settings.readers
            newcomers = dict.fromkeys(new.reader for new in put if isinstance(new, Label) and new.reader not in readers)
            if newcomers:
                put += replace(self.settings, readers=(*readers, *newcomers)).records()
            return self.store.commit(description, put, remove, is_import=is_import)

    def undo(self) -> Edit | None:
        """Take back the last edit and return it; None if there is none."""
        return self.store.undo()

    def redo(self) -> Edit | None:
        return self.store.redo()

    def labels(self, task: str | None = None) -> list[ImageLabel]:
        """Every reader's labels in force, oldest first, without "unsure"."""
        labels = [label for label in self.store.records(Label) if label.label != UNSURE and task in (None, label.task)]
        return [ImageLabel.of(one, self.marks.owner(one)) for one in sorted(labels, key=lambda one: one.time)]

    def areas(self, image: str) -> tuple[Area, ...]:
        return self.marks.of(self.layout().image(image)).areas

    def training(self, task: str = NUCLEI.name) -> Training:
        """The model that reflects all labels so far, with its examples."""
        return self.learners[_task(task).name].training()

    def cutoffs(self) -> Triple:
        """Where 1+, 2+ and 3+ begin, once the reader's stain calls have moved them."""
        return self.training().cutoffs

    def prediction(self, image: str, task: str = NUCLEI.name) -> Prediction:
        """Every segment of the image, with its probabilities and its class."""
        return self.results.prediction(self.layout().image(image), self.training(task))

    def nuclei(self, image: str) -> Nuclei:
        return self.results.nuclei(self.layout().image(image), self.training())

    def score(self, image: str) -> ImageScore:
        return self.results.score(self.layout().image(image), self.training())

    def scores(self, on_progress: Callable[[Progress], None] = lambda _: None) -> list[ImageScore]:
        """A row for each image. One that cannot be read has an `error` and no numbers."""
        return self.results.table(on_progress)

    def learning_curve(self, points: int = 12) -> list[curve.CurvePoint]:
        training = self.training()
        counts = np.unique(np.linspace(0, len(training.examples), points).astype(int)).tolist()
        return curve.learning_curve(training, self._sample(), counts)

    def is_settled(self) -> bool:
        """Whether more labels have stopped changing the percentages."""
        return curve.is_settled(self.training(), self._sample())

    def save_model(self, path: Path | str) -> None:
        labelled = {label.task for label in self.store.records(Label)} | {NUCLEI.name}
        taught = [training for training in map(self.training, sorted(labelled)) if len(training.examples)]
        if not taught:
            raise TmatuiError(f"{self.path or 'the study'}: there are no labels to make a model from")
        write_model(Path(path), saved_model(self.layout(), taught))

    def _sample(self) -> list[Segments]:
        entries = self.analyses.entries(NUCLEI)
        ready = [
            image for image in self._queries[NUCLEI.name].images() if self.analyses.is_available(entries[image.name])
        ]
        return [self.analyses.get(image, NUCLEI).segments for image in ready[:: len(ready) // curve.MOST_IMAGES + 1]]


def _task(name: str) -> Task:
    require_one_of("task", name, TASKS)
    return TASKS[name]


def as_paths(images: Paths) -> list[Path | str]:
    return [images] if isinstance(images, str | Path) else list(images)


def _reader(name: str | None) -> str:
    if name is None:
        with suppress(KeyError, OSError):  # a container's user may have no name
            return getpass.getuser()
    return (name or "").strip() or "reader"

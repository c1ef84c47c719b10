"""Each image's analysis: from memory, from the cache, or computed."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field
from functools import lru_cache

from tmatui.errors import TmatuiError
from tmatui.store.cache import Cache
from tmatui.store.contents import to_json
from tmatui.store.records import File, Image
from tmatui.study.batch import Job, Workers, run_job
from tmatui.study.layout import Layout
from tmatui.study.sources import Sources
from tmatui.tasks.analysis import ANALYSIS_VERSION, Analysis, Recipe
from tmatui.tasks.task import TASKS, Task

IN_MEMORY_BYTES = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Progress:
    """One more image is ready, or has failed."""

    image: str
    done: int
    total: int
    error: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    """One analysis, and all that it takes to make it, so that an edit meanwhile cannot mix two up.

    What names it follows from the pixels and the recipe, not from the image's name.
    """

    name: str
    version: str
    file: File = field(compare=False)
    recipe: Recipe = field(compare=False)


class Analyses:
    def __init__(self, layout: Callable[[], Layout], sources: Sources, cache: Cache, workers: Workers) -> None:
        self._layout, self._sources, self.cache, self._workers = layout, sources, cache, workers
        self._memory: OrderedDict[Entry, Analysis] = OrderedDict()
        self._memory_bytes = 0
        self._guard = threading.Lock()
        self._ready: set[Entry] = set()
        self._entries = lru_cache(4)(_entries_of)

    def entries(self, task: Task) -> dict[str, Entry]:
        """By the name of the image."""
        return self._entries(self._layout(), task.name)

    def is_ready(self, entry: Entry) -> bool:
        return entry in self._ready

    def is_available(self, entry: Entry) -> bool:
        return entry in self._ready or self.cache.has(entry.name, entry.version)

    def get(self, image: Image, task: Task) -> Analysis:
        return self.load(self.entries(task)[image.name])

    def load(self, entry: Entry) -> Analysis:
        """The analysis of the pixels that were added, which the cache may hold even if the file is gone."""
        with self._guard:
            if entry in self._memory:
                self._memory.move_to_end(entry)
                return self._memory[entry]
        if arrays := self.cache.get(entry.name, entry.version):
            return self._remember(entry, Analysis.from_arrays(arrays))
        outcome = run_job(self._job("", entry))
        if isinstance(outcome, TmatuiError):
            raise outcome
        return self._keep(entry, outcome)

    def prepare(self, images: Sequence[Image], task: Task) -> Generator[Progress, None, None]:
        """Analyse the images that need it, side by side, and report each image once."""
        entries, jobs, done = self.entries(task), [], 0
        for image in images:
            entry, error = entries[image.name], ""
            try:
                job = self._job(image.name, entry)
            except TmatuiError as failure:
                error = str(failure)
                self._ready.discard(entry)
            else:
                if not self.is_available(entry):
                    jobs.append(job)
                    continue
                self._ready.add(entry)
            done += 1
            yield Progress(image.name, done, len(images), error)
        with closing(self._workers.run(jobs)) as outcomes:
            for job, outcome in outcomes:
                if isinstance(outcome, Analysis):
                    self._keep(entries[job.image], outcome)
                done += 1
                yield Progress(job.image, done, len(images), "" if isinstance(outcome, Analysis) else str(outcome))

    def require(self, images: Sequence[Image], task: Task) -> None:
        """Have all of the images ready, or raise."""
        entries = self.entries(task)
        with closing(
            self.prepare([image for image in images if not self.is_ready(entries[image.name])], task)
        ) as steps:
            for step in steps:
                if step.error:
                    raise TmatuiError(step.error)

    def clear_cache(self) -> None:
        for entry in tuple(self._ready):
            self.cache.remove(entry.name)

    def _job(self, image: str, entry: Entry) -> Job:
        return Job(image, self._sources.path(entry.file), entry.recipe)

    def _keep(self, entry: Entry, analysis: Analysis) -> Analysis:
        self.cache.put(entry.name, entry.version, analysis.arrays())
        self._ready.add(entry)
        return self._remember(entry, analysis)

    def _remember(self, entry: Entry, analysis: Analysis) -> Analysis:
        with self._guard:
            if entry not in self._memory:
                self._memory[entry] = analysis
                self._memory_bytes += analysis.size_bytes
            while self._memory_bytes > IN_MEMORY_BYTES and len(self._memory) > 2:
                self._memory_bytes -= self._memory.popitem(last=False)[1].size_bytes
        return analysis


def _entries_of(layout: Layout, task_name: str) -> dict[str, Entry]:
    entries = {}
    for name, image in layout.images.items():
        recipe, file = layout.recipe(image, TASKS[task_name]), layout.file_of(image)
        version = _digest(ANALYSIS_VERSION, recipe.method.version, astuple(recipe))
        entries[name] = Entry(_digest(file.sha256, image.circle, task_name, recipe.method_name), version, file, recipe)
    return entries


def _digest(*parts: object) -> str:
    as_floats = json.loads(to_json(parts), parse_int=float)
    return hashlib.sha256(repr(as_floats).encode()).hexdigest()[:24]

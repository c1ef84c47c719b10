"""Running the analysis of many images: on threads, on processes, or on a Dask cluster."""

import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from tmatui.errors import TmatuiError
from tmatui.imaging.readers import open_picture
from tmatui.tasks.analysis import Analysis, Recipe, analyse

MOST_THREADS = 4
"""Beyond this the threads queue for the interpreter, and processes repay their start-up."""


@dataclass(frozen=True, slots=True)
class Job:
    image: str
    path: Path
    recipe: Recipe


def run_job(job: Job) -> Analysis | TmatuiError:
    """The same function serves this machine and a cluster."""
    cv2.setNumThreads(1)
    try:
        return analyse(open_picture(job.path), job.recipe)
    except TmatuiError as error:
        return error.with_traceback(None)


def allowed_cores() -> int:
    """The cores that this process may use, under its affinity, its cgroup and SLURM."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += [int(value) for value in [os.environ.get("SLURM_CPUS_PER_TASK", "")] if value.isdigit()]
    if min(limits) > 1:
        from joblib import cpu_count  # it reads the cgroup's quota

        limits.append(cpu_count())
    return max(1, min(limits))


@dataclass(frozen=True, slots=True)
class Workers:
    """Where jobs run. By default, on all the cores that this process is allowed."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise TmatuiError(f"the number of jobs must be at least 1, not {self.jobs}")

    def width(self, tasks: int) -> int:
        """How many of so many tasks to run side by side on this machine."""
        return 1 if tasks <= 1 else min(tasks, self.jobs or allowed_cores())

    def run(self, jobs: Sequence[Job]) -> Generator[tuple[Job, Analysis | TmatuiError], None, None]:
        """Each job with its outcome, as they finish. Few are under way at once, so memory stays flat."""
        if not jobs:
            return
        waiting = iter(jobs)
        running: dict[Future[Analysis | TmatuiError], Job] = {}
        with self._executor(len(jobs)) as (executor, in_flight):
            try:
                while True:
                    running |= {executor.submit(run_job, job): job for job in islice(waiting, in_flight - len(running))}
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        job = running.pop(future)
                        yield job, _outcome(future, job)
            finally:
                for future in running:
                    future.cancel()

    @contextmanager
    def _executor(self, tasks: int) -> Iterator[tuple[Executor, int]]:
        width = self.width(tasks)
        if self.scheduler:
            with _cluster(self.scheduler) as executor:
                yield executor, 256
        elif width <= MOST_THREADS:
            with threadpool_limits(1), ThreadPoolExecutor(width) as executor:
                yield executor, width + 1
        else:
            from joblib.externals.loky import ProcessPoolExecutor

            one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
            with ProcessPoolExecutor(width, env=one_thread) as executor:
                yield executor, 2 * width


def _outcome(future: Future[Analysis | TmatuiError], job: Job) -> Analysis | TmatuiError:
    try:
        return future.result()
    except Exception as error:  # whatever one image does, such as exhaust the memory, the others go on
        return TmatuiError(f"{job.path}: the analysis failed: {error!r}")


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise TmatuiError('a scheduler needs Dask: install tmatui with the extra "cluster"') from None
    try:
        client = Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise TmatuiError(f"{address}: cannot reach a Dask scheduler there: {error}") from error
    with client:
        yield client.get_executor(pure=False)

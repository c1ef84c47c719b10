import json
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import pytest
from PIL import Image

from tmatui import Study
from tmatui.study import batch


@pytest.fixture
def analysed(monkeypatch):
    """Grows by one for each image that is analysed in this process."""
    recipes, analyse = [], batch.analyse
    monkeypatch.setattr(batch, "analyse", lambda picture, recipe: recipes.append(recipe) or analyse(picture, recipe))
    return recipes


@pytest.fixture
def many_cores(cores, truth):
    for number in range(1, 10):
        Image.fromarray(truth["b.png"].rgb[number:]).save(cores / f"{number}.png", compress_level=1)
    return cores


def scores(images, **workers):
    with Study.temporary(images, radius=8, **workers) as study:
        return study.scores()


def test_an_interrupted_batch_resumes_and_a_finished_one_leaves_nothing(many_cores, analysed):
    interrupted = Study.temporary(many_cores, radius=8, jobs=1)
    with closing(interrupted.prepare()) as steps:
        finished = [next(steps) for _ in range(5)]
    analysed.clear()
    assert len(scores(many_cores)) == len(finished) + len(analysed) == 12
    assert not list(interrupted.analyses.cache.folder.iterdir())


def test_a_reopened_study_analyses_nothing_again(study, analysed):
    study.scores()
    Study.open(study.path, read_only=True).scores()
    assert len(analysed) == 3


def test_an_image_that_breaks_the_analysis_does_not_stop_the_others(many_cores, monkeypatch):
    def analyse(picture, recipe, real=batch.analyse):
        if picture.height == 447:
            raise MemoryError
        return real(picture, recipe)

    monkeypatch.setattr(batch, "analyse", analyse)
    failed, *others = scores(many_cores)
    assert "1.png: the analysis failed: MemoryError" in failed.error
    assert all(row.nuclei for row in others)


def test_processes_give_what_one_thread_gives(cores, monkeypatch, analysed):
    alone = scores(cores, jobs=1)
    monkeypatch.setattr(batch, "MOST_THREADS", 1)
    assert scores(cores, jobs=2) == alone
    assert len(analysed) == 3


def test_a_slurm_limit_is_respected(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    assert batch.allowed_cores() == 16
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert batch.allowed_cores() == 3


@contextmanager
def dask(*words):
    command = [sys.executable, "-m", "dask", *map(str, words), "--host", "127.0.0.1", "--no-dashboard"]
    with subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_dask_cluster_gives_the_local_results_though_a_worker_is_killed(many_cores, tmp_path, analysed):
    from distributed import Client

    contact = tmp_path / "scheduler.json"
    with ExitStack() as cluster:
        cluster.enter_context(dask("scheduler", "--port", 0, "--scheduler-file", contact))
        options = ("--scheduler-file", contact, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
        workers = [cluster.enter_context(dask("worker", *options)) for _ in range(2)]
        deadline = time.monotonic() + 120
        while not contact.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with Client(scheduler_file=contact) as client:
            client.wait_for_workers(2, timeout=120)
        with Study.temporary(many_cores, radius=8, scheduler=json.loads(contact.read_text())["address"]) as study:
            remote = study.scores(on_progress=lambda _: workers[0].kill())
    assert not analysed
    assert remote == scores(many_cores)

"""Between a study's training and a model file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median_low

from tmatui.errors import TmatuiError
from tmatui.store.model_file import SavedModel, read_model
from tmatui.study.layout import Layout
from tmatui.study.learner import Training
from tmatui.study.settings import Settings
from tmatui.tasks.task import TASKS


def saved_model(layout: Layout, taught: Sequence[Training]) -> SavedModel:
    radius_px, number = median_low((layout.batches[file.batch].radius_px, file.batch) for file in layout.files.values())
    return SavedModel(
        asdict(replace(layout.settings, readers=())),
        {training.task.name: training.examples for training in taught},
        {training.task.name: training.method.version for training in taught},
        radius_px,
        layout.batches[number].mpp,
    )


def load_model(path: Path) -> tuple[SavedModel, Settings]:
    model = read_model(path)
    try:
        settings = Settings(**model.settings)
        methods = {name: TASKS[name].method(settings.method_of(TASKS[name])) for name in model.versions}
    except (TmatuiError, TypeError, KeyError) as error:
        raise TmatuiError(f"{path}: the model's settings cannot be used: {error}") from error
    for name, method in methods.items():
        if method.version != model.versions[name]:
            raise TmatuiError(
                f"{path}: its features are of version {model.versions[name]}, and this tmatui computes "
                f"{method.version}. Export the model again from its study"
            )
    return model, settings

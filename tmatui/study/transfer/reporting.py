"""Gathering what the report says of a study."""

import datetime
import platform
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from tmatui import __version__
from tmatui.exchange.report import pictures
from tmatui.exchange.report.page import Core, Report, render
from tmatui.render.themes import Theme, load_themes
from tmatui.store.records import Area, Label
from tmatui.study.scores import BASIS_NOTES, ImageScore, total
from tmatui.study.study import Study
from tmatui.study.tma.cases import FEWEST_USABLE, case_scores
from tmatui.tasks.task import NUCLEI

_LIBRARIES = ("numpy", "onnxruntime", "opencv-python-headless", "pillow", "scikit-learn")


def report_page(study: Study, scores: Sequence[ImageScore], cutoff_percent: float | None) -> str:
    layout, theme = study.layout(), load_themes()["light"]
    side_px = pictures.side_px(len(layout.usable()))

    def core(number: int, score: ImageScore) -> Core:
        views = None if score.nuclei is None else _pictures(study, score.image, side_px, theme)
        return Core(number, layout.images[score.image], score.row(), views)

    with ThreadPoolExecutor(study.workers.width(len(scores))) as pool:
        cores = list(pool.map(core, range(1, len(scores) + 1), scores))
    return render(
        Report(
            title=study.path.stem if study.path else "Images",
            date=datetime.date.today().isoformat(),
            cores=cores,
            cases=[case.row() for case in case_scores(scores, cutoff_percent)],
            total=total(scores).row(),
            basis_notes=[BASIS_NOTES[basis] for basis in dict.fromkeys(score.basis for score in scores) if basis],
            cutoff_percent=cutoff_percent,
            method=study.settings.method,
            settings=_settings(study),
            files=list(layout.files.values()),
            batches=layout.batches,
            label_counts=_label_counts(study),
            versions={"tmatui": __version__, "Python": platform.python_version()}
            | {library: version(library) for library in _LIBRARIES},
            theme=theme,
        )
    )


def _pictures(study: Study, name: str, side_px: int, theme: Theme) -> tuple[str, str]:
    layout, nuclei = study.layout(), study.nuclei(name)
    image = layout.image(name)
    scale = layout.calibration(image)
    marks = pictures.Overlay(nuclei.xy, nuclei.rays, nuclei.labels, nuclei.grades, study.areas(name))
    return pictures.core_pictures(
        study.picture(name), layout.box(image), marks, scale.radius_px, scale.mpp, side_px, theme
    )


def _settings(study: Study) -> dict[str, object]:
    settings, training = study.settings, study.training()
    values = {
        "method": f"{settings.method}, version {training.method.version}",
        "classifier": settings.classifier if settings.method == "tmarker" else None,
        "haematoxylin threshold": settings.haematoxylin_threshold,
        "DAB threshold": settings.dab_threshold,
        "DAB cut-offs in use": "{:.3g}, {:.3g} and {:.3g}".format(*training.cutoffs),
        "labels that the model learned from": len(training.examples),
        "fewest nuclei in a usable core": FEWEST_USABLE,
        "queue": settings.queue,
        "seed": settings.seed,
    }
    return {name: value for name, value in values.items() if value is not None}


def _label_counts(study: Study) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label in study.store.records(Label):
        if label.task == NUCLEI.name:
            counts[label.reader][label.label] += 1
    for area in study.store.records(Area):
        counts[area.reader]["areas"] += 1
    return dict(counts)

"""The options that several commands share, and the study that they describe."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, field
from pathlib import Path

from tmatui.cli.output import FORMATS, say
from tmatui.errors import TmatuiError
from tmatui.learning.queues import QUEUES
from tmatui.study.settings import given
from tmatui.study.study import Study
from tmatui.tasks.task import CLASSIFIER_NAMES, NUCLEI

STUDY_ENDINGS = (".h5", ".hdf5")


@dataclass
class Failures:
    """Names each image that fails, so that a batch can go on and still end with a non-zero status."""

    errors: list[str] = field(default_factory=list)

    def __call__(self, error: TmatuiError | str) -> None:
        if error and str(error) not in self.errors:
            self.errors.append(str(error))
            say(f"tmatui: {error}")

    @property
    def status(self) -> int:
        return 1 if self.errors else 0


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="table")


def add_analysis_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("analysis")
    group.add_argument("--radius", type=float, metavar="PX", help="of a nucleus (default: by pixel size, or estimated)")
    group.add_argument("--mpp", type=float, metavar="MICRONS", help="the pixel size (default: the file's)")
    group.add_argument("--method", choices=NUCLEI.methods, help="how nuclei are found (default: learned)")
    group.add_argument("--classifier", choices=CLASSIFIER_NAMES, help="of the paper's two methods (default: forest)")
    group.add_argument("--jobs", type=int, metavar="N", help="images at a time (default: the cores allowed)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="analyse on this Dask cluster")


def add_reading_arguments(parser: ArgumentParser) -> None:
    """For a command that prints a table of a study, or of images."""
    parser.add_argument("inputs", nargs="+", type=Path, metavar="STUDY.h5|IMAGES", help="files, folders or slides")
    parser.add_argument("--model", type=Path, metavar="FILE", help="for IMAGES: a model that `export` wrote")
    add_format(parser)
    add_analysis_options(parser)


def add_writing_arguments(parser: ArgumentParser, *, images: str) -> None:
    """For a command that creates or opens a study and adds images to it. `images` is their `nargs`."""
    parser.add_argument("study", type=Path, metavar="STUDY.h5")
    parser.add_argument("images", nargs=images, type=Path, metavar="IMAGES", help="files, folders or slides")
    parser.add_argument("--reader", metavar="NAME", help="who is labelling (default: the login name)")
    parser.add_argument("--queue", choices=QUEUES, help="the order of the questions (default: informative)")
    parser.add_argument("--seed", type=int, metavar="N", help="for the queue and the learners (default: 0)")
    parser.add_argument("--take-over", action="store_true", help="from a process that still has the study open")
    add_analysis_options(parser)


def open_for_reading(args: Namespace, failures: Failures, task: str) -> Study:
    studies = [path for path in args.inputs if path.suffix.lower() in STUDY_ENDINGS]
    analysis = given(radius=args.radius, mpp=args.mpp, method=args.method, classifier=args.classifier)
    if not studies:
        workers = given(jobs=args.jobs, scheduler=args.scheduler)
        study = Study.temporary(args.inputs, model=args.model, on_error=failures, **analysis, **workers)
        if not study.images():
            raise TmatuiError("no image could be read")
        if args.model and not len(study.training(task).examples):
            raise TmatuiError(f"{args.model}: the model was taught no {task} labels. Leave out --model")
        return study
    if len(args.inputs) > 1:
        raise TmatuiError(f"{studies[0]}: give one study, or images; `tmatui add` puts images into a study")
    if args.model:
        raise TmatuiError(f"{studies[0]}: a study is scored by its own labels; --model is for images")
    study = Study.open(studies[0], read_only=True, jobs=args.jobs, scheduler=args.scheduler)
    for option, value in analysis.items():
        if _stored(study, option) != {value}:
            raise TmatuiError(f"{studies[0]}: a study is scored with its own settings, and --{option} differs")
    return study


def open_for_writing(args: Namespace, failures: Failures, *, decode: bool) -> Study:
    if args.study.suffix.lower() not in STUDY_ENDINGS:
        raise TmatuiError(f"{args.study}: the study comes first, and its name ends in .h5")
    settings = given(method=args.method, classifier=args.classifier, queue=args.queue, seed=args.seed)
    scale = given(radius=args.radius, mpp=args.mpp)
    access = given(reader=args.reader, jobs=args.jobs, scheduler=args.scheduler)
    if not args.study.exists():
        if not args.images:
            raise TmatuiError(f"{args.study}: no such study. To start one, name its images too")
        return Study.create(args.study, args.images, on_error=failures, decode=decode, **settings, **scale, **access)
    study = Study.open(args.study, take_over=args.take_over, **access)
    try:
        known = study.images()
        study.add(args.images, on_error=failures, decode=decode, **scale)
        if study.images() == known and not failures.errors:
            _rescale(study, args)
        study.configure(**settings)
    except BaseException:
        study.close()
        raise
    return study


def say_radii(study: Study) -> None:
    for radius_px, source in dict.fromkeys((b.radius_px, b.radius_source) for b in study.layout().batches.values()):
        say(f"Nucleus radius: {radius_px:.1f} px ({source})")


def _rescale(study: Study, args: Namespace) -> None:
    """With no new images for them to describe, --radius and --mpp can only mean the study's own."""
    if args.mpp is not None and _stored(study, "mpp") != {args.mpp}:
        raise TmatuiError(f"{args.study}: --mpp is for new images; those in the study keep their pixel size")
    if args.radius is not None and args.radius not in _stored(study, "radius"):
        if len(_stored(study, "mpp")) > 1:
            raise TmatuiError(f"{args.study}: its images differ in scale; set each one's radius on the tuning screen")
        study.set_radius(args.radius)


def _stored(study: Study, option: str) -> set[object]:
    if option in ("radius", "mpp"):
        return {batch.radius_px if option == "radius" else batch.mpp for batch in study.layout().batches.values()}
    return {getattr(study.settings, option)}

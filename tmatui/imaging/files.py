"""Finding image files, naming them, and knowing them again."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from tmatui.errors import TmatuiError

IMAGE_ENDINGS = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".png",
        ".tif",
        ".tiff",
        ".btf",
        ".bmp",
        ".webp",
        ".jp2",
        ".svs",
        ".ndpi",
        ".mrxs",
        ".scn",
        ".bif",
    }
)
MAX_FOLDER_DEPTH = 32


def find_images(paths: Iterable[Path | str]) -> list[Path]:
    """The files named, and the images in the folders named, each once; a folder's in natural order."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        try:
            path.stat()
            images = list(_images_in(path, ())) if path.is_dir() else [path]
        except OSError as error:
            raise TmatuiError(f"{error.filename}: {error.strerror}") from error
        if not images:
            raise TmatuiError(f"{path}: no images in this folder")
        for image in images:
            found.setdefault(image.resolve(), image)
    return list(found.values())


def _images_in(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    if folder.resolve() in ancestors:
        return
    if len(ancestors) > MAX_FOLDER_DEPTH:
        raise TmatuiError(f"{folder}: folders are nested more than {MAX_FOLDER_DEPTH} deep")
    entries = sorted(folder.iterdir(), key=lambda entry: natural_key(entry.name))
    slide_data = {data_folder(entry) for entry in entries}
    for entry in entries:
        if entry.name.startswith(".") or entry.name.endswith(".h5.cache") or entry in slide_data:
            continue
        if entry.is_dir():
            if entry.name not in ("__MACOSX", "@eaDir"):
                yield from _images_in(entry, (*ancestors, folder.resolve()))
        elif entry.suffix.lower() in IMAGE_ENDINGS:
            yield entry


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts core 2 before core 10, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def data_folder(path: Path) -> Path | None:
    """Where an MRXS slide keeps its pixels. Other files have none."""
    return path.with_suffix("") if path.suffix.lower() == ".mrxs" else None


def name_files(paths: Sequence[Path], taken: Collection[str] = ()) -> list[str]:
    """Each file's name, with as many parent folders as set it apart from the others and from those `taken`."""
    parts = [[_printable(part) for part in Path(os.path.abspath(path)).parts[1:]] for path in paths]  # noqa: PTH100
    depths = [1] * len(paths)
    used = set(taken)
    while True:
        names = ["/".join(own[-depth:]) for own, depth in zip(parts, depths, strict=True)]
        counts = Counter([*names, *used])
        colliding = [
            index for index, name in enumerate(names) if counts[name] > 1 and depths[index] < len(parts[index])
        ]
        if not colliding:
            return [_unused(name, used) for name in names]
        for index in colliding:
            depths[index] += 1


def output_stems(names: Iterable[str]) -> dict[str, str]:
    """For each image, the path without ending, inside an output folder, of the files written for it.

    A stem may hold folders and dots: make its parent, and add the ending by `f"{stem}.csv"`.
    """
    safe = {
        name: "/".join("_" if part in ("", ".", "..") else _printable(part) for part in name.split("/"))
        for name in names
    }
    short = {name: _without_ending(path) for name, path in safe.items()}
    counts = Counter(stem.casefold() for stem in short.values())
    used: set[str] = set()
    return {name: _unused(stem if counts[stem.casefold()] == 1 else safe[name], used) for name, stem in short.items()}


def _without_ending(name: str) -> str:
    ending = PurePosixPath(name).suffix
    stem = name.removesuffix(ending)
    return stem if ending.lower() in IMAGE_ENDINGS and not stem.endswith(".") else name


def _printable(text: str) -> str:
    """Without control characters, or bytes of a file name that are not UTF-8."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def _unused(name: str, used: set[str]) -> str:
    """`name`, numbered if it has to be. It is added to `used`."""
    candidate, number = name, 1
    while candidate in used:
        number += 1
        candidate = f"{name} ({number})"
    used.add(candidate)
    return candidate


def content_hash(path: Path) -> str:
    """The file's SHA-256 in hexadecimal; for an MRXS slide, that of the file followed by its data files."""
    folder = data_folder(path)
    digest = hashlib.sha256()
    try:
        data = [part for part in folder.iterdir() if part.suffix.lower() in (".dat", ".ini")] if folder else []
        for part in [path, *sorted(part for part in data if not part.name.startswith("."))]:
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    except OSError as error:
        raise TmatuiError(f"{error.filename or path}: {error.strerror}") from error
    return digest.hexdigest()

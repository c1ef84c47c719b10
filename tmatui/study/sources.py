"""Finding a study's image files on disk, and making sure that they are the ones that were labelled."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.imaging.files import content_hash, find_images
from tmatui.imaging.picture import Picture
from tmatui.imaging.readers import open_picture
from tmatui.store.files import file_errors
from tmatui.store.records import File

OPEN_PICTURES = 12
"""Enough for the patches that the app prepares ahead; a decoded core takes about 40 MB."""


class Sources:
    """`folder` is the one that the files' paths are relative to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._found: dict[str, File] = {}
        self._images_nearby: list[Path] | None = None
        self._open = lru_cache(OPEN_PICTURES)(lambda path, _sha256: open_picture(path))

    def picture(self, file: File) -> Picture:
        return self._open(self.path(file), file.sha256)

    def path(self, file: File) -> Path:
        """Where the file is now. Raises if it is gone, or if what lies there is no longer the same."""
        file = self._found.get(file.sha256 + file.name, file)
        stated = Path(os.path.normpath(self.folder / file.path))
        for path in self._places(stated, file):
            with suppress(OSError, TmatuiError):
                status = path.stat()
                if status.st_size != file.size_bytes or not path.is_file():
                    continue
                if path == stated and status.st_mtime_ns == file.modified_ns:
                    return path
                if content_hash(path) == file.sha256:
                    self._found[file.sha256 + file.name] = self.moved(file, path)
                    return path
        if stated.exists():
            raise changed_error(stated)
        raise TmatuiError(
            f"{stated}: not found. `tmatui add STUDY FOLDER`, with the folder it is in now, finds it again"
        )

    def found_again(self, files: Iterable[File]) -> list[File]:
        """Newer records for those of the files that had to be looked for, or hashed again."""
        found = ((file, self._found.get(file.sha256 + file.name)) for file in files)
        return [replace(new, batch=file.batch) for file, new in found if new]

    def moved(self, file: File, path: Path) -> File:
        """The record of the same file, at `path`."""
        path = path.parent.resolve() / path.name
        with file_errors(path, "read"):
            status = path.stat()
        return replace(
            file,
            path=os.path.relpath(path, self.folder),
            absolute_path=str(path),
            size_bytes=status.st_size,
            modified_ns=status.st_mtime_ns,
        )

    def _places(self, stated: Path, file: File) -> Iterator[Path]:
        yield stated
        if stated.exists():
            return
        yield Path(file.absolute_path)
        if self._images_nearby is None:
            nearby: list[Path] = []
            with suppress(TmatuiError):
                nearby = find_images([self.folder])
            self._images_nearby = nearby
        yield from self._images_nearby


def changed_error(path: Path) -> TmatuiError:
    return TmatuiError(
        f"{path}: the file has changed since it was added, so labels on it may no longer fit. "
        "Put the original back. If it has no labels, `tmatui add` takes the new file in its place"
    )

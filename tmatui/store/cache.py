"""Arrays that can be computed again. A missing, stale or damaged entry is simply a miss."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tmatui.arrays import Array
from tmatui.errors import TmatuiError
from tmatui.store.files import replace_file

_UNREADABLE = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)


@dataclass(frozen=True, slots=True)
class Cache:
    """One NumPy archive for each name. `recipe` says how it was made; a new recipe replaces the entry."""

    folder: Path

    def has(self, name: str, recipe: str) -> bool:
        with suppress(*_UNREADABLE), zipfile.ZipFile(self._path(name)) as archive:
            return archive.comment == recipe.encode()
        return False

    def get(self, name: str, recipe: str) -> dict[str, Array] | None:
        with suppress(*_UNREADABLE), zipfile.ZipFile(self._path(name)) as archive:
            if archive.comment == recipe.encode():
                # Reading a member whole checks its CRC before NumPy believes its header.
                return {Path(member).stem: np.load(io.BytesIO(archive.read(member))) for member in archive.namelist()}
        return None

    def put(self, name: str, recipe: str, arrays: Mapping[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.comment = recipe.encode()
        with suppress(OSError, TmatuiError):  # a full or read-only disk costs time, nothing else
            self.folder.mkdir(parents=True, exist_ok=True)
            replace_file(self._path(name), buffer.getvalue(), durable=False)

    def remove(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

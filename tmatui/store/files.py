"""Writing a file so that a crash or a full disk leaves the old one whole."""

import glob
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tmatui.errors import TmatuiError


@contextmanager
def file_errors(path: Path, action: str) -> Iterator[None]:
    """Turn the system's errors into ones that name the user's file."""
    try:
        yield
    except OSError as error:
        raise TmatuiError(f"{path}: cannot {action}: {error.strerror or error}") from error


def replace_file(
    path: Path,
    data: bytes,
    *,
    before_rename: Callable[[], None] = lambda: None,
    mode_of: Path | None = None,
    durable: bool = True,
) -> None:
    """Write `data` beside `path`, then rename it into place.

    The new file takes the permissions of `mode_of`, or else of the file that it replaces.
    Without `durable`, a power cut may leave it damaged.
    """
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with file_errors(path, "write"):
        try:
            with temporary.open("xb") as file:
                with suppress(OSError):  # there is no old file, or the file system has no permissions
                    shutil.copymode(mode_of or path, temporary)
                file.write(data)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            before_rename()
            temporary.replace(path)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise
        if durable:
            _sync_folder(path.parent)


def remove_temporaries(path: Path) -> None:
    """Delete what unfinished calls of `replace_file` on `path` have written, so that none can finish."""
    for temporary in path.parent.glob(f".{glob.escape(path.name)}.????????.tmp"):
        temporary.unlink(missing_ok=True)


def sidecar(path: Path, ending: str) -> Path:
    return path.with_name(f"{path.name}.{ending}")


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

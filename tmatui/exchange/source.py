"""Reading another program's file, within a limit on its size."""

from pathlib import Path

from tmatui.errors import TmatuiError

MAX_BYTES = 500_000_000


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TmatuiError(f"{path}: larger than the {MAX_BYTES // 10**6} MB that an imported file may have")
        if not path.is_file():
            raise TmatuiError(f"{path}: not a file")
        return path.read_bytes()
    except OSError as error:
        raise TmatuiError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TmatuiError(f'{path}, line {line}: not UTF-8 text; save a table as "CSV UTF-8" or as xlsx') from None

"""A study on disk: its file, its journal and its lock, working together."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar, cast

from tmatui.errors import TmatuiError
from tmatui.store.contents import Contents, Edit
from tmatui.store.files import file_errors, remove_temporaries, replace_file, sidecar
from tmatui.store.journal import Journal, Position, read_journal
from tmatui.store.lock import Lock
from tmatui.store.records import Area, Label, Record
from tmatui.store.study_file import encode_study, read_study, unstorable

CHECKPOINT_EVERY_S = 20

R = TypeVar("R", bound=Record)
log = logging.getLogger(__name__)


class Store:
    """The records of a study. Thread-safe. `Store()` lives in memory alone."""

    def __init__(self, path: Path | None = None, reader: str = "") -> None:
        self.path, self.reader = path, reader
        self.contents = Contents()
        self._position = self._saved = Position(0, secrets.randbits(32))
        self._lock: Lock | None = None
        self._journal: Journal | None = None
        self.guard, self._checkpointing = threading.RLock(), threading.Lock()
        self._closed = threading.Event()

    @classmethod
    def create(cls, path: Path, reader: str, records: Iterable[Record]) -> Self:
        store = cls(path.resolve(), reader)
        store.contents = Contents(records)
        store._start_writing(take_over=False, is_new=True)
        return store

    @classmethod
    def open(cls, path: Path, reader: str, *, read_only: bool = False, take_over: bool = False) -> Self:
        if not path.is_file():
            raise TmatuiError(f"{path}: no such study")
        store = cls(path.resolve(), reader)
        if read_only:
            store._load()
        elif os.access(path, os.W_OK):
            store._start_writing(take_over=take_over, is_new=False)
        else:
            raise TmatuiError(f"{path}: the study is read-only")
        return store

    @property
    def writable(self) -> bool:
        return self.path is None or self._lock is not None

    def records(self, kind: type[R]) -> list[R]:
        with self.guard:
            return cast(list[R], list(self.contents.tables[cast(type[Record], kind)].values()))

    def marks(self, file: str) -> list[Label | Area]:
        with self.guard:
            return list(self.contents.marks[file].values())

    def withdrawn(self) -> list[Record]:
        """The records that readers have removed or replaced, oldest first."""
        with self.guard:
            return [old for edit in map(Edit.from_json, self.contents.done) if edit.reader for old in edit.before]

    def commit(
        self,
        description: str,
        put: Iterable[Record] = (),
        remove: Iterable[Record] = (),
        *,
        undoable: bool = True,
        is_import: bool = False,
    ) -> Edit | None:
        """Make one edit, which is on disk when this returns; None if it would change nothing."""
        with self.guard:
            tables = self.contents.tables
            wanted: dict[tuple[type[Record], object], Record | None] = {(type(old), old.key): None for old in remove}
            wanted |= {(type(new), new.key): new for new in put}
            pairs = [(old, new) for (kind, key), new in wanted.items() if (old := tables[kind].get(key)) != new]
            if not pairs:
                return None
            before, after = (tuple(filter(None, side)) for side in zip(*pairs, strict=True))
            for record in after:
                if name := unstorable(record):
                    raise TmatuiError(f"{description}: {getattr(record, name)!r} is no value for {name}")
            text = Edit(description, "" if is_import else self.reader, time.time(), before, after).to_json()
            if "\\u0000" in text.replace("\\\\", ""):
                raise TmatuiError(f"{description}: a name holds a NUL character, which a study cannot store")
            return self._write("edit" if undoable else "fact", text)

    def undo(self) -> Edit | None:
        """Take back the last edit and return it; None if there is none."""
        with self.guard:
            if not self.contents.done:
                return None
            author = Edit.from_json(self.contents.done[-1]).reader
            if author and author != self.reader:
                raise TmatuiError(f"The last edit is {author}'s, and only {author} can undo it")
            return self._write("undo")

    def redo(self) -> Edit | None:
        with self.guard:
            return self._write("redo") if self.contents.undone else None

    def checkpoint(self) -> None:
        """Bring the study file up to date with the journal."""
        with self._checkpointing:
            if self._position != self._saved:
                self._save()

    def close(self) -> None:
        self._closed.set()
        if self._lock is None:
            return
        try:
            self._lock.check()
            self.checkpoint()
            self._discard_journal()
        except TmatuiError as error:
            log.warning(
                "%s. Every saved edit is in the study or in the journal beside it; keep the two together", error
            )
        finally:
            with self.guard:
                self._lock.release()
                self._lock = None
                if self._journal:
                    self._journal.close()

    def _start_writing(self, *, take_over: bool, is_new: bool) -> None:
        path = self._file()
        self._lock = Lock(path, self.reader, take_over=take_over)
        try:
            with file_errors(path, "open for writing"):
                for written in (path, self._journal_path()):
                    remove_temporaries(written)
                if is_new and path.exists():
                    raise TmatuiError(f"{path} exists already, and a new study never replaces a file")
                if is_new or not self._load():
                    self._set_journal_aside()
            if is_new or self._position != self._saved:
                self._save()
            self._discard_journal()
        except BaseException:
            self._lock.release()
            raise
        threading.Thread(target=self._look_after, args=(self._lock,), daemon=True).start()

    def _load(self) -> bool:
        """Read the file and replay the journal. False if there is no journal that follows from the file."""
        # In this order a writer's checkpoint in between is harmless: the file then holds the whole journal.
        entries = read_journal(self._journal_path())
        self.contents, self._saved = read_study(self._file())
        self._position = self._saved
        positions = [entry.position for entry in entries]
        if self._saved not in positions:
            return False
        try:
            for entry in entries[positions.index(self._saved) + 1 :]:
                self.contents.apply(entry.action, entry.text)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TmatuiError(f"{self._journal_path()}: holds an edit that tmatui did not write: {error}") from error
        self._position = positions[-1]
        return True

    def _write(self, action: str, text: str = "") -> Edit:
        if not self.writable:
            raise TmatuiError(f"{self.path} is {'closed' if self._closed.is_set() else 'open for reading only'}")
        if self._lock:
            if self._journal is None:
                self._journal = Journal(self._journal_path(), self._position, self._lock.check, self._file())
            self._position = self._journal.append(self._position, action, text)
        return self.contents.apply(action, text)

    def _save(self) -> None:
        with self.guard:
            tables = {kind: self.records(kind) for kind in self.contents.tables}
            done, undone, position = list(self.contents.done), list(self.contents.undone), self._position
        replace_file(self._file(), encode_study(tables, done, undone, position), before_rename=self._check_lock)
        self._saved = position

    def _look_after(self, lock: Lock) -> None:
        while not self._closed.wait(CHECKPOINT_EVERY_S):
            # The journal holds every edit meanwhile, and the next edit reports a fault that lasts.
            with suppress(TmatuiError):
                lock.touch()
                self.checkpoint()

    def _set_journal_aside(self) -> None:
        journal = self._journal_path()
        if journal.exists():
            kept = journal.rename(sidecar(journal, secrets.token_hex(4)))
            log.warning("%s belongs to another copy of the study and was not applied. It is kept as %s", journal, kept)

    def _discard_journal(self) -> None:
        with self.guard, file_errors(self._journal_path(), "remove"):
            self._check_lock()
            if self._position == self._saved:
                self._journal_path().unlink(missing_ok=True)
                if self._journal:
                    self._journal.close()
                    self._journal = None

    def _check_lock(self) -> None:
        if self._lock is None:
            raise TmatuiError(f"{self.path} is closed")
        self._lock.check()

    def _file(self) -> Path:
        assert self.path is not None
        return self.path

    def _journal_path(self) -> Path:
        return sidecar(self._file(), "journal")

"""Sorts what the terminal sends into keys, pasted text and replies, before Textual reads any of it.

Textual turns a sequence that it does not know into key presses, digits included.
"""

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["keys", "escape", "paste", "reply"]

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SEQUENCE = re.compile(
    r"""\x1b(?:
        \[M[^\x1b]{3}                                   # a mouse report of the oldest kind
      | \[(?!M)[0-?]*[ -/]*[@-~]                        # a control sequence
      | [P\]^_X][^\x1b\x07]*(?:\x1b\\|\x07)             # a string
      | O[^\x1b]                                        # a function key
      | [^\x1b\[\]P^_XO]                                # Alt and a key
    )""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(r"\x1b(?:\[M[^\x1b]{0,2}|\[[0-?]*[ -/]*|[P\]^_X][^\x1b\x07]*\x1b?|O)?\Z")
_FOR_TEXTUAL = re.compile(
    r"""\x1b(?:
        \[[\d:]*(?:;[\d:]*){0,2}[u~A-FHP-S] | \[[IOZ]   # keys, focus, the cursor's position
      | \[<\d+;-?\d+;-?\d+[Mm]                          # the mouse
      | \[\?\d+;\d\$y | \[48(?:;\d+){4}t                # the replies that Textual asks for
      | O[A-FHMP-Sj-y]
    )""",
    re.VERBOSE,
)
_LONGEST_FOR_TEXTUAL = 32
_ESCAPE_PATIENCE_S = 0.05
_SEQUENCE_PATIENCE_S = 2.0


class InputSorter:
    def __init__(self) -> None:
        self._held = ""
        self._held_since = 0.0

    def feed(self, text: str, now_s: float) -> Iterator[tuple[Kind, str]]:
        """Sorts the text of one read. Feed it "" now and then, so that a lone Escape comes out."""
        if text:
            self._held += text
            self._held_since = now_s
        while self._held and (piece := self._next(now_s - self._held_since)):
            kind, length = piece
            taken, self._held = self._held[:length], self._held[length:]
            yield kind, taken.removeprefix(_PASTE_START).removesuffix(_PASTE_END) if kind == "paste" else taken

    def _next(self, waited_s: float) -> tuple[Kind, int] | None:
        """The kind and length of the first piece, or None while the rest of it may still come."""
        held = self._held
        if not held.startswith("\x1b"):
            plain = held.partition("\x1b")[0]
            return "keys" if _is_typed(plain) else "paste", len(plain)
        if held.startswith(_PASTE_START):
            if (end := held.find(_PASTE_END)) >= 0:
                return "paste", end + len(_PASTE_END)
            return None if waited_s < 5 * _SEQUENCE_PATIENCE_S else ("paste", len(held))
        if found := _SEQUENCE.match(held):
            known = found.end() <= _LONGEST_FOR_TEXTUAL and _FOR_TEXTUAL.fullmatch(found[0])
            return "keys" if known else "reply", found.end()
        if _UNFINISHED.match(held) and waited_s < (_ESCAPE_PATIENCE_S if held == "\x1b" else _SEQUENCE_PATIENCE_S):
            return None
        broken = held[1:].partition("\x1b")[0]
        return "reply" if broken else "escape", 1 + len(broken)


def _is_typed(text: str) -> bool:
    """Whether characters that came in one read can have been typed, where pasting is not bracketed.

    A slow link bunches a held key, or two quick ones; but nothing follows an answer before its next picture.
    """
    return len(set(text)) == 1 or (len(text) == 2 and not text[0].isdigit())

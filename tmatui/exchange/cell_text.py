"""Users' text in a table's cell: never a formula or a terminal escape, and read back as it was."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SPELT_OUT = re.compile(r"<U\+([0-9A-F]{4})>")
_FORMULA = re.compile(r"['\s]*[=+\-@]")


def printable(text: str) -> str:
    """With each character that would steer a terminal spelt out, as in `<U+001B>`."""
    return _CONTROL.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def from_printable(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        meant = chr(int(found[1], 16))
        return meant if _CONTROL.match(meant) else found[0]

    return _SPELT_OUT.sub(character, text) if "<U+" in text else text


def defused(text: str) -> str:
    """With an apostrophe in front where a spreadsheet would see a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_defused(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text

"""Reading another program's file, within a limit on its size."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from tmatui.errors import TmatuiError
from tmatui.store.files import file_errors

MAX_BYTES = 500_000_000
MAX_XML_BYTES = 200_000_000
"""A parsed XML file takes about ten times its size in memory."""


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    with file_errors(path, "read"):
        if path.stat().st_size > max_bytes:
            raise TmatuiError(f"{path}: larger than the {max_bytes // 10**6} MB that such a file may have")
        if not path.is_file():
            raise TmatuiError(f"{path}: not a file")
        return path.read_bytes()


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TmatuiError(f'{path}, line {line}: not UTF-8 text; save a table as "CSV UTF-8" or as xlsx') from None


def read_xml(path: Path) -> Element:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    try:
        root: Element = fromstring(read_bytes(path, MAX_XML_BYTES))
    except DefusedXmlException:
        raise TmatuiError(f"{path}: declares XML entities, which are never expanded") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two for an unknown encoding
        raise TmatuiError(f"{path}: the XML is damaged or cut short: {error}") from None
    return root


def xml_text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def xml_number(text: str | None, where: str) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise TmatuiError(f"{where}: the coordinate {text or ''!r} is not a number") from None

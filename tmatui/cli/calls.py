"""Writing the model's calls, a file for each image."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tmatui.errors import TmatuiError
from tmatui.exchange.table_writer import csv_text
from tmatui.imaging.files import output_stems
from tmatui.store.files import file_errors, replace_file


def write_calls(
    folder: Path,
    all_images: Iterable[str],
    images: Iterable[str],
    columns: Sequence[str],
    rows_of: Callable[[str], Iterable[Mapping[str, object]]],
) -> None:
    """`folder/<stem>.csv` for each of `images`. The stems are those that set `all_images` apart."""
    # `source` keeps an import of such a file from taking the model's calls for a reader's.
    columns, stems = [*columns, "source"], output_stems(all_images)
    paths = {image: folder / f"{stems[image]}.csv" for image in images}
    header = csv_text([], columns).encode()
    for path in filter(Path.exists, paths.values()):
        with file_errors(path, "read"), path.open("rb") as file:
            # A reader's own points are often kept beside their image under just this name.
            if file.read(len(header)) != header:
                raise TmatuiError(f"{path} exists and is not an earlier result of this command. Choose another folder")
    for image, path in paths.items():
        with file_errors(path.parent, "make the folder"):
            path.parent.mkdir(parents=True, exist_ok=True)
        rows = [{**row, "source": "model"} for row in rows_of(image)]
        replace_file(path, csv_text(rows, columns).encode(), durable=False)

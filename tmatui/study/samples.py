"""The sample study: synthetic cores that ship with the package."""

import shutil
from pathlib import Path

import tmatui
from tmatui.study.study import Study

SAMPLE_RADIUS_PX = 9


def sample_images() -> list[Path]:
    package = Path(tmatui.__file__).parent
    # A wheel holds the folder inside the package; a checkout, beside it.
    return sorted(package.glob("sample_data/*.jpg")) or sorted(package.parent.glob("sample_data/*.jpg"))


def open_sample_study(folder: Path) -> Study:
    """Made on first use, with its own copies of the images, so that it outlives an upgrade."""
    path = folder / "demo.h5"
    if path.exists():
        return Study.open(path, take_over=True)
    folder.mkdir(parents=True, exist_ok=True)
    copies = [shutil.copyfile(image, folder / image.name) for image in sample_images()]
    return Study.create(path, copies, radius=SAMPLE_RADIUS_PX)

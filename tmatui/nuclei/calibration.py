"""The nucleus radius and the stain vectors of a slide or a batch of images."""

from collections.abc import Sequence

from tmatui.imaging.field import Calibration
from tmatui.imaging.picture import Box, Picture
from tmatui.imaging.stains import Stains


def calibrate(regions: Sequence[tuple[Picture, Box]], radius_px: float | None, mpp: float | None) -> Calibration:
    if radius_px:
        return Calibration(radius_px, "given", mpp, Stains())
    return Calibration(3 / mpp if mpp else 12, "pixel size" if mpp else "estimated", mpp, Stains())

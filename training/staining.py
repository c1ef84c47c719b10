"""Re-stain any section as haematoxylin and DAB, and photograph it, as some other laboratory might."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from tmatui.arrays import Array, Rgb

_HAEMATOXYLINS = np.array([(0.65, 0.70, 0.29), (0.80, 0.55, 0.24), (0.72, 0.60, 0.36), (0.84, 0.48, 0.26)])
_DABS = np.array([(0.27, 0.57, 0.78), (0.36, 0.58, 0.73), (0.22, 0.63, 0.74), (0.42, 0.55, 0.72)])
_GREY = np.full(3, 3**-0.5)
_CLUTTER_PX = 640


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blur(plane: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma_px)


def smooth_noise(rng: Generator, side_px: int, grain_px: float) -> Array:
    """A square of noise with about unit variance."""
    knots = int(side_px / grain_px) + 2
    noise = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(noise, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def counterstain(rng: Generator, relative: Array, instances: Array | None) -> Array:
    """Optical density (side, side, 3) of a section with haematoxylin alone.

    `relative` is the section's own density, 1 at a typical nucleus. Its red channel shows mostly
    haematoxylin; its green shows eosin too, which stands in for counterstain taken up by stroma.
    """
    side = len(relative)
    red, green = relative[..., 0], relative[..., 1]
    amount = red + rng.uniform(-0.3, 0.75) * (green - red)
    amount = np.maximum(amount, 1e-4) ** log_uniform(rng, 0.7, 1.6)
    outside = np.float32(0.5)
    if instances is not None:
        inside = blur((instances > 0).astype(np.float32), 0.7)
        outside = 1 - inside
        if rng.random() < 0.35:
            amount *= 1 - outside * np.clip(rng.uniform(0.2, 0.8) + 0.3 * smooth_noise(rng, side, 12), 0, 0.95)
        chromatin = rng.random()
        if chromatin < 0.15:  # Flat and featureless, as after harsh antigen retrieval.
            amount += rng.uniform(0.3, 0.8) * (0.2 + 0.6 * blur(inside, 0.8) - amount) * np.minimum(3 * amount, 1)
        elif chromatin < 0.6:
            amount = _open_chromatin(rng, amount, instances, inside)
        if rng.random() < 0.3:  # Nuclei take up the counterstain unevenly.
            uptake = rng.lognormal(0, 0.22, int(instances.max()) + 1).astype(np.float32)
            amount *= 1 + blur(uptake[instances] - 1, 0.7) * inside
    if rng.random() < 0.35:
        amount += _clutter(rng, "membranes", side) * rng.uniform(0.2, 1.0) * (0.15 + 0.85 * outside)
    if rng.random() < 0.2:
        amount += _clutter(rng, "fibres", side) * rng.uniform(0.2, 0.8) * (0.3 + 0.7 * outside)
    if rng.random() < 0.5:
        amount += _clutter(rng, "smudges", side) * rng.uniform(0.1, 0.3) * outside
    amount *= np.exp(rng.uniform(0, 0.25) * smooth_noise(rng, side, 40))
    blue = _some_colour(rng, _HAEMATOXYLINS)
    tint = rng.uniform(0, 1) * (_GREY + rng.normal(0, 0.12, 3) - blue).astype(np.float32)
    cytoplasm = np.clip(green - red + 0.6 * (1 - amount), 0, 1) * amount
    density = amount[..., None] * blue + cytoplasm[..., None] * tint
    if rng.random() < 0.2:
        density += (_clutter(rng, "red cells", side) * outside * rng.uniform(0.2, 0.9))[..., None] * _some_colour(
            rng, np.array([_GREY, (0.55, 0.55, 0.63), (0.62, 0.56, 0.55)])
        )
    return np.maximum(density, 0) * log_uniform(rng, 0.08, 0.9)


def add_dab(rng: Generator, density: Array, instances: Array, share: float) -> Array:
    """`density` with DAB in about `share` of the nuclei, from a faint granular blush to near black."""
    side, count = len(density), int(instances.max()) + 1
    strength = np.minimum(log_uniform(rng, 0.3, 2.5) * rng.lognormal(-0.2, rng.uniform(0.4, 1.3), count), 5)
    strength = (strength * (rng.random(count) < share)).astype(np.float32)
    strength[0] = 0
    if rng.random() < 0.4:  # The precipitate spreads raggedly beyond the nucleus.
        instances = _bend(rng, cv2.dilate(instances, np.ones((2, 2), np.uint8)), 0.8, 4, cv2.INTER_NEAREST)
    dab = blur(strength[instances], rng.uniform(0.5, 1.0))
    chromatin = np.maximum(density[..., 0], 0) + 0.02
    chromatin /= blur(chromatin, 3)
    graininess = (rng.uniform(0.05, 0.7) * rng.uniform(0.2, 1.5, count)).astype(np.float32)[instances]
    grain = np.exp(graininess * (smooth_noise(rng, side, log_uniform(rng, 1.2, 4)) - graininess / 2))
    covered = 1 - rng.uniform(0, 0.8) * np.minimum(dab * 3, 1)
    halo = blur(np.minimum(dab, 2), 2.5) * max(rng.uniform(-0.2, 0.25), 0)
    dab = dab * chromatin ** rng.uniform(0, 1.2) * grain + halo
    stained: Array = density * covered[..., None] + dab[..., None] * _some_colour(rng, _DABS)
    return stained


def add_background(rng: Generator, density: Array, instances: Array | None) -> Array:
    """`density` with what is no nucleus: brown cytoplasm and membranes, pigment, dust, ink."""
    side = len(density)
    brown = np.zeros((side, side), np.float32)
    if rng.random() < 0.28:
        tissue = np.minimum(density[..., 1] / (density[..., 1].mean() + 0.01), 1.5)
        patches = np.clip(rng.uniform(-0.3, 1) + 0.6 * smooth_noise(rng, side, 30), 0, 1)
        if instances is None:
            brown += tissue * patches * log_uniform(rng, 0.02, 0.12)
        else:
            wash = tissue + _clutter(rng, "membranes", side) * rng.uniform(0, 2)
            if rng.random() < 0.4:  # Granules and caps, as of the Golgi apparatus.
                wash = 0.3 * wash + 4 * tissue * np.clip(smooth_noise(rng, side, log_uniform(rng, 2, 5)) - 0.9, 0, 1)
            brown += wash * patches * log_uniform(rng, 0.03, 0.6) * (1 - 0.9 * blur(np.float32(instances > 0), 0.8))
    if rng.random() < 0.2:
        brown += _clutter(rng, "specks", side) * log_uniform(rng, 0.3, 2)
    density = density + brown[..., None] * _some_colour(rng, _DABS)
    if rng.random() < 0.1:
        density += (_clutter(rng, "specks", side) * log_uniform(rng, 0.1, 1.2))[..., None]
    if rng.random() < 0.35:  # Unstained structures refract: grey lines with a bright side.
        edges = _clutter(rng, "red cells", side) + _clutter(rng, "membranes", side) * rng.uniform(0, 1)
        edges = edges + smooth_noise(rng, side, 3) * rng.uniform(0, 0.3) * np.minimum(10 * density[..., 1], 1)
        density += ((blur(edges, 0.7) - blur(edges, 1.8)) * log_uniform(rng, 0.05, 0.3) * rng.choice([-1, 1]))[
            ..., None
        ]
    if rng.random() < 0.03:
        blot = np.clip((smooth_noise(rng, side, 70) - 0.5) * log_uniform(rng, 3, 30), 0, 1)
        density += (blot * log_uniform(rng, 0.3, 3))[..., None] * rng.uniform(0.4, 1, 3).astype(np.float32)
    return density


def shift_colours(rng: Generator, density: Array) -> Array:
    """A section's own stains, stronger or weaker and a little off in hue."""
    mixing = (np.eye(3) + rng.normal(0, 0.06, (3, 3))) * log_uniform(rng, 0.4, 1.4)
    return np.maximum(cv2.transform(density, mixing), 0)


def photograph(rng: Generator, density: Array) -> Rgb:
    """Through a scanner whose white is 240: focus, sharpening, flare, noise and compression."""
    haze = rng.exponential(0.012) + rng.normal(0, 0.006, 3)
    light = np.exp(-2.3026 * (density + haze.astype(np.float32)))
    flare = rng.exponential(0.04) - 0.02
    light = 240 * (flare + (1 - flare) * light)
    focus = rng.random()
    if focus < 0.3:
        light = blur(light, rng.uniform(0.4, 1.2))
    elif focus < 0.75:
        light += rng.uniform(0.3, 2.0) * (light - blur(light, rng.uniform(0.6, 1.3)))
    if rng.random() < 0.15:  # The lens puts the colours in slightly different places.
        shift = np.c_[np.eye(2), rng.normal(0, 0.35, 2)]
        channel = rng.integers(3)
        light[..., channel] = cv2.warpAffine(light[..., channel], shift, light.shape[:2], borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.4:  # Scanners resolve colour less finely than brightness.
        grey = cv2.cvtColor(light, cv2.COLOR_RGB2GRAY)[..., None]
        light = grey + blur(light - grey, rng.uniform(0.5, 1.2)) * rng.uniform(0.7, 1.3)
    light += rng.standard_normal((*light.shape[:2], 1), np.float32) * log_uniform(rng, 0.3, 3)
    rgb = np.clip(light + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        _, packed = cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98))))
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return rgb


def _some_colour(rng: Generator, known: Array) -> Array:
    vector = np.abs(rng.dirichlet(np.full(len(known), 0.5)) @ known + rng.normal(0, 0.035, 3))
    colour: Array = (vector / np.linalg.norm(vector)).astype(np.float32)
    return colour


def _open_chromatin(rng: Generator, amount: Array, instances: Array, inside: Array) -> Array:
    """Make nuclei vesicular: a pale centre, a thin rim and sometimes a nucleolus."""
    kernel = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    core = np.where(cv2.erode(instances, kernel) == cv2.dilate(instances, kernel), instances, 0)
    area = np.bincount(instances.ravel())
    opening = np.clip(rng.uniform(0.15, 0.65) + rng.normal(0, 0.15, len(area)), 0, 0.8) * np.minimum(area / 90, 1)
    opening[0] = 0
    opening = opening.astype(np.float32)
    spots = (rng.random(core.shape, np.float32) < rng.uniform(0, 0.025)) * opening[core]
    fading = rng.uniform(0, 0.45) * opening[instances] * inside
    opened: Array = amount * (1 - blur(opening[core], 0.6)) * (1 - fading) + 5 * blur(spots, rng.uniform(0.7, 1.1))
    return opened


def _clutter(rng: Generator, kind: str, side_px: int) -> Array:
    left, top = rng.integers(_CLUTTER_PX - side_px, size=2)
    sheet = _clutter_sheet(kind, int(rng.integers(8)))
    return np.rot90(sheet[top : top + side_px, left : left + side_px], int(rng.integers(4)))


@cache
def _clutter_sheet(kind: str, seed: int) -> Array:
    """Drawn tissue without nuclei, from 0 to about 1."""
    rng, side = np.random.default_rng(seed), _CLUTTER_PX
    sheet = np.zeros((side, side), np.float32)
    patches = smooth_noise(rng, side, 50)
    if kind == "membranes":
        seeds = (rng.random((side, side)) > log_uniform(rng, 0.0008, 0.004)).astype(np.uint8)
        cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1].astype(np.float32)
        walls = np.float32(cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0)
        sheet = 1.5 * blur(walls, rng.uniform(0.5, 1.0)) * np.clip(0.7 + 0.5 * smooth_noise(rng, side, 9), 0, 2)
    elif kind == "fibres":
        strands = cv2.resize(rng.standard_normal((side // 2, side // 25), np.float32), (side, side))
        sheet = np.maximum(0.7 + 0.45 * strands, 0) * np.clip(0.5 + patches, 0, 1)
    elif kind == "smudges":  # Grazed nuclei and cytoplasm: too faint for a reader to count.
        for x, y in rng.integers(side, size=(500, 2)):
            axes = int(rng.integers(3, 8)), int(rng.integers(2, 6))
            cv2.ellipse(sheet, (x, y), axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.4, 1), -1)
        sheet = blur(sheet * (1 + 0.3 * smooth_noise(rng, side, 3)), rng.uniform(0.7, 1.6))
    elif kind == "red cells":
        for x, y in rng.integers(side, size=(2500, 2)):
            if patches[y, x] > 0.6:
                axes, angle = (int(rng.integers(4, 7)), int(rng.integers(2, 6))), rng.uniform(0, 180)
                cv2.ellipse(sheet, (x, y), axes, angle, 0, 360, rng.uniform(0.1, 0.6), -1)
                cv2.ellipse(sheet, (x, y), axes, angle, 0, 360, rng.uniform(0.6, 1.3), 1)
        sheet = blur(sheet, 0.6)
    else:
        for x, y in rng.integers(side, size=(1200, 2)):
            if rng.random() < 0.1 or patches[y, x] > 0.8:
                end = (x + int(rng.integers(-2, 3)), y + int(rng.integers(-2, 3)))
                cv2.line(sheet, (x, y), end, rng.uniform(0.3, 1.2), int(rng.integers(1, 3)))
        sheet = blur(sheet, 0.6)
    return _bend(rng, _bend(rng, sheet, 6, 60, cv2.INTER_NEAREST), 1.2, 11, cv2.INTER_LINEAR)


def _bend(rng: Generator, plane: Array, shift_px: float, grain_px: float, interpolation: int) -> Array:
    down, across = (axis + shift_px * smooth_noise(rng, len(plane), grain_px) for axis in np.indices(plane.shape, "f"))
    return cv2.remap(plane, across, down, interpolation, borderMode=cv2.BORDER_REFLECT)

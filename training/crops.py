"""Random crops of the sections, re-stained, with what the network should say of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tmatui.arrays import Array
from tmatui.nuclei.network import RAYS, WORKING_RADIUS_PX, compress, network_input
from training import staining
from training.sources import Section

SIDE_PX = 112
RINGS = np.array([0.2, 0.5, 0.8, 1.25, 1.7])
"""Where chromatin and cytoplasm are described, as fractions of the way to the outline."""

_ANGLES = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
_DIRECTIONS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_STEPS_PX = np.arange(0.25, 28, 0.5)


@dataclass(frozen=True, slots=True)
class Cut:
    """A square of a section at the network's scale, in its own stains."""

    section: Section
    density: Array
    instances: Array | None
    xy: Array
    rays: Array
    """(n, RAYS) in pixels; NaN without a mask."""
    radii_px: Array
    kinds: Array


@dataclass(frozen=True, slots=True)
class Crop:
    cut: Cut
    planes: Array
    heat: Array
    """(side / 2, side / 2): a Gaussian at each centre."""
    texture: Array
    """(n, 2 * rings): mean and spread on each ring *before* DAB was added; NaN without a mask."""


def random_cuts(sections: Sequence[Section], rng: Generator, side_px: int = SIDE_PX) -> Iterator[Cut]:
    """Each source in its share, and within it the sections with more nuclei more often."""
    sizes = np.array([len(section.xy) + 10 for section in sections]) ** 0.7
    totals = Counter[str]()
    for section, size in zip(sections, sizes, strict=True):
        totals[section.source.folder] += size
    odds = sizes * [section.source.share / totals[section.source.folder] for section in sections]
    while True:
        for index in rng.choice(len(sections), 256, p=odds / odds.sum()):
            yield _cut(sections[index], rng, side_px)


def restain(cut: Cut, rng: Generator) -> Crop:
    own_stains = rng.random() < (0.5 if cut.section.source.immunostained else 0.05)
    density = staining.shift_colours(rng, cut.density) if own_stains else counterstained(cut, rng)
    if cut.section.source.immunostained and not own_stains:
        brown = np.clip(4 * staining.smooth_noise(rng, len(density), 25) - rng.uniform(0, 6), 0, 1)
        density += brown[..., None] * (cut.density - density)
    texture = _texture(cut, density)
    if not own_stains:
        density = staining.add_background(rng, density, cut.instances)
        if cut.instances is not None and rng.random() < 0.7:
            density = staining.add_dab(rng, density, cut.instances, rng.beta(0.9, 1.8))
    return Crop(cut, planes_of(density, rng), _heat(cut), texture)


def counterstained(cut: Cut, rng: Generator) -> Array:
    relative = cut.density / cut.section.nuclear_density
    if cut.section.source.immunostained:  # Evens out brown nuclei and blue ones.
        relative = np.log1p(3 * relative) / np.float32(np.log(4))
    return staining.counterstain(rng, relative, cut.instances)


def planes_of(density: Array, rng: Generator) -> Array:
    return network_input(staining.photograph(rng, density), (240, 240, 240))


def _cut(section: Section, rng: Generator, side_px: int) -> Cut:
    zoom = np.exp(np.clip(rng.normal(-0.03, 0.22), -0.55, 0.55))
    stretch = np.exp(rng.normal(0, 0.07))
    linear = _turn(rng) @ np.diag([stretch, rng.choice([-1, 1]) / stretch]) @ _turn(rng) * zoom * section.zoom
    size = np.array(section.density.shape[1::-1])
    inset = np.minimum(0.4 * side_px / (zoom * section.zoom), size / 2)
    shift = (side_px - 1) / 2 - linear @ rng.uniform(inset, size - inset)
    warp, shape = np.c_[linear, shift], (side_px, side_px)
    density = np.maximum(cv2.warpAffine(section.density, warp, shape, flags=cv2.INTER_CUBIC), 0)
    xy = section.xy @ linear.T + shift
    rows = np.flatnonzero(((xy > 0) & (xy < side_px - 1)).all(axis=1))
    if section.instances is None:
        instances, rays = None, np.full((len(rows), RAYS), np.nan)
        radii = np.full(len(rows), WORKING_RADIUS_PX * zoom)
    else:
        instances = cv2.warpAffine(section.instances, warp, shape, flags=cv2.INTER_NEAREST)
        rays = _rays(section.instances, section.xy[rows], rows + 1, _DIRECTIONS @ np.linalg.inv(linear).T)
        radii = np.sqrt(np.mean(rays**2, axis=1))
    return Cut(section, density, instances, xy[rows], rays, radii, section.kinds[rows])


def _turn(rng: Generator) -> Array:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _rays(instances: Array, xy: Array, numbers: Array, directions: Array) -> Array:
    if not len(xy):
        return np.empty((0, RAYS))
    path = (directions[:, None] * _STEPS_PX[:, None]).reshape(-1, 2)
    met = cv2.remap(instances, (xy[:, None] + path).astype(np.float32), None, cv2.INTER_NEAREST)
    inside = (met == numbers[:, None]).reshape(len(xy), RAYS, -1)
    return np.maximum(inside.sum(axis=2) * 0.5, 1)


def _texture(cut: Cut, density: Array) -> Array:
    if cut.instances is None or not len(cut.xy):
        return np.full((len(cut.xy), 2 * len(RINGS)), np.nan)
    points = cut.xy[:, None, None] + RINGS[:, None, None] * cut.rays[:, None, :, None] * _DIRECTIONS
    plane = compress(density[..., 0] + density[..., 1]) - np.float32(1.5)
    flat = points.reshape(len(points), -1, 2).astype(np.float32)
    rings = cv2.remap(plane, flat, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT).reshape(points.shape[:3])
    return np.c_[2 * rings.mean(axis=2), 6 * rings.std(axis=2) - 1]


def _heat(cut: Cut) -> Array:
    cells = np.arange(len(cut.density) // 2, dtype=np.float32) * 2 + 0.5
    sigma = np.clip(0.42 * cut.radii_px, 2, 4)[:, None]
    across, down = (np.exp(-0.5 * ((cells - centre[:, None]) / sigma) ** 2).astype(np.float32) for centre in cut.xy.T)
    heat: Array = (down[:, :, None] * across[:, None]).max(axis=0, initial=0)
    return heat

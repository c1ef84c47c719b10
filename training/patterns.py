"""Train the built-in pattern model: `python -m training.patterns DATA`. Run it whenever the detector changes.

DATA/patterns holds Human Protein Atlas cores, with cores.csv (image, pattern, antibody) and patches.csv
(image, x, y, label); DATA/training holds the detector's sets.
"""

import argparse
import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from tmatui.arrays import Array, Rgb, Triple
from tmatui.imaging.drawn import GLASS, draw_core
from tmatui.imaging.field import Calibration, Field
from tmatui.imaging.picture import Box
from tmatui.imaging.readers import open_picture
from tmatui.imaging.stains import Stains, estimate_stains, optical_density, separate
from tmatui.imaging.tissue import overview, white_point
from tmatui.learning.questions import Chain, refine
from tmatui.nuclei.calibration import calibrate
from tmatui.nuclei.grading import dab_at
from tmatui.nuclei.network import WORKING_RADIUS_PX
from tmatui.patterns.location import FEATURES, TISSUE, location_features
from tmatui.patterns.patches import PATCH_MPP, PATCH_PX, grid_shape
from tmatui.tasks.task import PATTERNS
from training import staining
from training.crops import counterstained, random_cuts
from training.sources import read_sections

BUILT_IN_FILE = Path(__file__).parents[1] / "tmatui" / "tasks" / "patterns.json"
LABELLED, RESTAINED, PLACE_ONLY, BY_RULE = "labelled", "restained", "place only", "by rule"

_SPREADS = np.array([[0.5], [0.4], [0.2]]) * [np.isin(FEATURES, TISSUE), *np.ones((2, len(FEATURES)))]
"""How freely each question may use each feature. Whether there is tissue has nothing to do with the brown."""
_PATCHES_BY_CORE = 60
_DRAWN_CORES = 60
_RESTAINED_CUTS = 750
_STEROID_RECEPTOR_RADII_PX = {"endonuke": 5.0, "endonet-40x": 10.0}
_DABS = np.array([Stains().dab, (0.20, 0.60, 0.77), (0.40, 0.57, 0.71)])
_NUCLEAR_SHARE = 0.07
"""Of a patch that brown nuclei cover, for a rule to call it nuclear."""
_CYTOPLASMIC_SHARE = 0.25
_TRACE_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Patches:
    """A row for each training patch."""

    features: Array
    labels: Array
    origin: Array
    """How it came by its label."""
    image: Array
    antibody: Array

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def collect(data: Path) -> Patches:
    random = np.random.default_rng(0)
    parts = [
        *_atlas(data / "patterns", random),
        *_steroid_receptors(data / "training"),
        *_sections(data / "training", random),
        *_drawn(random),
    ]
    return Patches(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Patches)))


def train(patches: Patches) -> Chain:
    blank = Chain(patches.features.mean(axis=0), patches.features.std(axis=0), np.zeros((3, len(FEATURES) + 1)))
    classes = np.array([PATTERNS.classes.index(label) for label in patches.labels])
    # Of these it is known where the brown lies, but not whether there is enough of it to count.
    seen = patches.origin != PLACE_ONLY
    return refine(blank, patches.features, classes, _SPREADS, np.array([seen, seen, np.ones_like(seen)])).chain


def _atlas(folder: Path, random: Generator) -> Iterator[Patches]:
    """The labelled patches, as they are and as another laboratory might stain them; and each core's other brown."""
    cores, labelled = _rows(folder / "cores.csv"), _rows(folder / "patches.csv")
    batch = _calibration([folder / core["image"] for core in cores], None, PATCH_MPP)
    for core in cores:
        field = _read(folder / core["image"], batch)
        labels = _no_labels(field)
        for patch in labelled:
            if patch["image"] == core["image"]:
                labels[int(patch["y"]) // PATCH_PX, int(patch["x"]) // PATCH_PX] = patch["label"]
        restained = (_restain(field, random) for _ in range(2))
        for origin, variant in zip((LABELLED, RESTAINED, RESTAINED), (field, *restained), strict=True):
            features = location_features(variant)
            yield _patches(features, labels, origin, core["image"], core["antibody"])
            brown = (labels == "") & (_amount(features, "clear brown") > 0.06)
            brown &= random.random(brown.shape) * brown.sum() < _PATCHES_BY_CORE
            yield _patches(features, np.where(brown, core["pattern"], ""), PLACE_ONLY, core["image"], core["antibody"])


def _steroid_receptors(folder: Path) -> Iterator[Patches]:
    """Two more nuclear antibodies. A patch is nuclear where enough of its annotated nuclei are brown."""
    for name, radius_px in _STEROID_RECEPTOR_RADII_PX.items():
        paths = sorted((folder / name).glob("*.jpg"))
        batch = _calibration(paths, radius_px, None)
        for path in paths:
            field = _read(path, batch)
            xy = np.array([(row["x"], row["y"]) for row in _rows(path.with_suffix(".csv"))], np.float32).reshape(-1, 2)
            edges = [np.arange(count + 1) * PATCH_PX for count in grid_shape(field.rgb)]
            brown = np.histogram2d(xy[:, 1], xy[:, 0], edges, weights=dab_at(field, xy) > 0.25)[0]
            labels = np.where(brown * np.pi * (radius_px / PATCH_PX) ** 2 > _NUCLEAR_SHARE, "nuclear", "")
            yield _patches(location_features(field), labels, BY_RULE, path.name, name)


def _sections(folder: Path, random: Generator) -> Iterator[Patches]:
    """Outlined sections of many tissues, re-stained with no DAB, with DAB in nuclei, or with DAB around them.

    Some have a faint wash of DAB throughout, and some are magnified, as an image of unknown scale may be.
    """
    outlined = [section for section in read_sections(folder, held_out=False) if section.instances is not None]
    for number, cut in enumerate(islice(random_cuts(outlined, random, 3 * PATCH_PX), _RESTAINED_CUTS)):
        assert cut.instances is not None
        plain, in_nuclei = counterstained(cut, random), cut.instances > 0
        tissue = np.minimum(plain[..., 1:2] / plain[..., 1].mean(), 1.2)
        density = plain = plain + tissue * max(0, random.uniform(-0.1, 0.1)) * _some_dab(random)
        label, zoom = ("connective", "nuclear", "cytoplasmic")[number % 3], int(random.choice([1, 1, 2, 3]))
        if label == "nuclear":
            density = staining.add_dab(random, plain, cut.instances, random.beta(1, 1.5))
        elif label == "cytoplasmic":
            density = plain + _cytoplasm(in_nuclei, random)[..., None] * _some_dab(random)
        brown, nuclei = (
            _per_patch(np.kron(mask, np.ones((zoom, zoom)))) for mask in ((density - plain)[..., 2] > 0.15, in_nuclei)
        )
        labels = np.where((brown == 0) & (nuclei > 0.05), "connective", "")
        labels = np.where(brown > (_NUCLEAR_SHARE if label == "nuclear" else _CYTOPLASMIC_SHARE), label, labels)
        trace = np.where((labels == "") & (brown > _TRACE_SHARE), label, "")
        kept = random.random(labels.shape) < 1 / zoom
        rgb: Array = cv2.resize(staining.photograph(random, density), None, None, zoom, zoom, cv2.INTER_CUBIC)
        features = location_features(_photographed(rgb, (240, 240, 240), zoom * WORKING_RADIUS_PX, random))
        for origin, known in ((BY_RULE, labels), (PLACE_ONLY, trace)):
            yield _patches(features[kept], known[kept], origin, str(number), "re-stained sections")


def _cytoplasm(in_nuclei: Array, random: Generator) -> Array:
    """The density of DAB, even or granular, in a band about the nuclei."""
    side_px, inside = len(in_nuclei), in_nuclei.astype(np.float32)
    near = np.clip(6 * staining.blur(inside, random.uniform(3, 12)), 0, 1)
    grain = np.exp(random.uniform(0.2, 1) * staining.smooth_noise(random, side_px, random.uniform(1.5, 5)))
    outside = 1 - random.uniform(0.6, 1) * staining.blur(inside, 0.8)
    return np.asarray(staining.log_uniform(random, 0.15, 0.9) * near * grain * outside)


def _drawn(random: Generator) -> Iterator[Patches]:
    """What the real sets lack: unstained tumour, scattered brown nuclei, faint cytoplasm, other magnifications."""
    for seed in range(_DRAWN_CORES):
        radius_px = float(random.choice([6, 7, 9, 12]))
        cytoplasm_dab = random.uniform(0.2, 0.8) if seed % 3 == 0 else 0
        percent = 0 if cytoplasm_dab else float(random.choice([0, 3, 10, 25, 70]))
        core = draw_core(seed, 512, radius_px, percent, on_glass=bool(seed % 2), cytoplasm_dab=cytoplasm_dab)
        field = _photographed(core.rgb, GLASS, radius_px, random)
        features, labels = location_features(field), _no_labels(field)
        covered = _per_patch(np.r_[False, core.stained][core.mask])
        brown = _amount(features, "faint brown")
        labels[(_amount(features, "pale tissue") > 0.6) & (covered == 0) & (cytoplasm_dab == 0)] = "connective"
        labels[covered > _NUCLEAR_SHARE] = "nuclear"
        labels[(brown > _CYTOPLASMIC_SHARE) & (cytoplasm_dab > 0)] = "cytoplasmic"
        yield _patches(features, labels, BY_RULE, str(seed), "drawn")
        few = (covered > _TRACE_SHARE) & (labels == "")
        yield _patches(features, np.where(few, "nuclear", ""), PLACE_ONLY, str(seed), "drawn")


def _restain(field: Field, random: Generator) -> Field:
    """With both stains paler or darker, the DAB more so and of another hue, and the radius a little off."""
    dab = np.maximum(separate(field.rgb, field.white, field.stains)[..., 1:], 0)
    change = random.uniform(0.5, 1.1) * _some_dab(random) - field.stains.dab
    density = (optical_density(field.rgb, field.white) + dab * change.astype(np.float32)) * random.uniform(0.6, 1.2)
    rgb: Rgb = np.minimum(np.float32(10) ** -density * np.array(field.white, np.float32), 255).astype(np.uint8)
    return _photographed(rgb, field.white, field.radius_px * random.uniform(0.85, 1.35), random)


def _some_dab(random: Generator) -> Array:
    return np.asarray(random.dirichlet([0.5] * len(_DABS)) @ _DABS, np.float32)


def _photographed(rgb: Rgb, white: Triple, radius_px: float, random: Generator) -> Field:
    """With its own stain vectors, or with the usual ones, as in a batch of unlike images."""
    step = max(1, len(rgb) // 300)
    own = estimate_stains(optical_density(rgb[::step, ::step], white).reshape(-1, 3))
    return Field(rgb, white, own if random.random() < 0.6 else Stains(), radius_px)


def _calibration(paths: Sequence[Path], radius_px: float | None, mpp: float | None) -> Calibration:
    pictures = map(open_picture, paths)
    return calibrate([(picture, Box(0, 0, picture.width, picture.height)) for picture in pictures], radius_px, mpp)


def _read(path: Path, calibration: Calibration) -> Field:
    picture = open_picture(path)
    rgb = picture.read(Box(0, 0, picture.width, picture.height))
    return Field(rgb, white_point(overview(picture)[0]), calibration.stains, calibration.radius_px)


def _per_patch(mask: Array) -> Array:
    return np.asarray(mask.reshape(-1, PATCH_PX, mask.shape[1] // PATCH_PX, PATCH_PX).mean(axis=(1, 3)))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _no_labels(field: Field) -> Array:
    return np.full(grid_shape(field.rgb), "", np.array(PATTERNS.classes).dtype)


def _amount(features: Array, name: str) -> Array:
    return features[..., FEATURES.index(name)] ** 2


def _patches(features: Array, labels: Array, *names: str) -> Patches:
    known = labels != ""
    return Patches(features[known], labels[known], *(np.full(known.sum(), name) for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    chain = train(collect(parser.parse_args().data))
    table = np.c_[np.r_[chain.mean, 0], np.r_[chain.scale, 1], chain.weights.T].round(5).tolist()
    rows = {"columns": ["mean", "scale", "tissue", "stained", "nuclear"]}
    rows |= dict(zip((*FEATURES, "bias"), table, strict=True))
    lines = (f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    BUILT_IN_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()

"""Adds two linear summaries of each candidate to a trained network, and writes the ONNX file."""

import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor, nn

from tmatui.arrays import Array
from tmatui.nuclei.network import APPEARANCE, EMBEDDING, Detections
from training import staining
from training.crops import Cut, counterstained, planes_of, random_cuts
from training.fit import assign, stack
from training.network import Detector
from training.sources import Section

_PAIRS = 600
_SIDE_PX = 160


class Shipped(nn.Module):
    """The network as `tmatui.nuclei.network.detect` runs it."""

    def __init__(self, network: Detector, embedding: nn.Linear, appearance: nn.Linear) -> None:
        super().__init__()
        self.network, self.embedding, self.appearance = network, embedding, appearance

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        found = self.network(planes)[1]
        # Sixteenths of a pixel add exactly, so a centre does not depend on where its tile starts.
        xy = found.peak_xy + ((found.xy - found.peak_xy).clamp(-6, 6) * 16).round() / 16
        rays = found.log_rays.clamp(0, 3.3).exp()
        summaries = self.embedding(found.hidden), self.appearance(found.hidden)
        return xy, found.logit, rays, found.kinds, found.texture, *summaries


@torch.no_grad()
def export(network: Detector, sections: Sequence[Section], path: Path) -> None:
    network.eval()
    rng = np.random.default_rng(0)
    cuts = (cut for cut in random_cuts(sections, rng, _SIDE_PX) if cut.instances is not None)
    views = [_two_views(network, cut, rng) for cut in islice(cuts, _PAIRS)]
    blue, restained, candidates = (np.concatenate(part).astype(np.float64) for part in zip(*views, strict=True))
    shipped = Shipped(network, _invariant_directions(blue, restained), _principal_directions(candidates))
    names = list(Detections.__dataclass_fields__)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            shipped.eval(),
            (3 * torch.rand(1, 3, 64, 64),),
            path,
            dynamo=False,
            opset_version=17,
            input_names=["planes"],
            output_names=names,
            dynamic_axes={"planes": {2: "height", 3: "width"}} | {name: {0: "candidates"} for name in names},
        )


def _two_views(network: Detector, cut: Cut, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Nuclei as seen without DAB; the same ones turned, with DAB on half; and every candidate of the second view."""
    assert cut.instances is not None
    blue = staining.add_background(rng, counterstained(cut, rng), cut.instances)
    scanner = rng.integers(2**32)
    first = planes_of(blue, np.random.default_rng(scanner))
    second = planes_of(staining.add_dab(rng, blue, cut.instances, 0.5), np.random.default_rng(scanner))
    flipped = rng.random() < 0.5
    second = np.rot90(second, axes=(1, 2))
    found = network(stack([first, second[..., ::-1] if flipped else second]))[1]
    is_second = found.image == 1
    x, y = found.peak_xy[is_second].unbind(1)
    found.peak_xy[is_second] = torch.stack([_SIDE_PX - 1 - y, _SIDE_PX - 1 - x if flipped else x], 1)
    assigned = assign(found, [cut, cut])
    sure = np.flatnonzero((assigned >= 0) & (found.logit.numpy() > 0))
    _, before, after = np.intersect1d(assigned[sure], assigned[sure] - len(cut.xy), return_indices=True)
    hidden = found.hidden.numpy()
    return hidden[sure[before]], hidden[sure[after]], hidden[is_second.numpy()]


def _invariant_directions(blue: Array, restained: Array) -> nn.Linear:
    """The directions in which nuclei differ most from each other, for how much DAB and turning move them."""
    change = restained - blue
    moved = change.T @ change / len(change)
    spread = np.cov(blue.T)
    directions = eigh(spread, moved + 0.01 * np.mean(np.diag(moved)) * np.eye(len(moved)))[1]
    return _standardising(directions[:, ::-1][:, :EMBEDDING], blue)


def _principal_directions(candidates: Array) -> nn.Linear:
    return _standardising(eigh(np.cov(candidates.T))[1][:, ::-1][:, :APPEARANCE], candidates)


def _standardising(directions: Array, sample: Array) -> nn.Linear:
    directions = directions / (sample @ directions).std(axis=0)
    layer = nn.Linear(*directions.shape)
    layer.weight.copy_(torch.from_numpy(directions.T.copy()))
    layer.bias.copy_(torch.from_numpy(-sample.mean(axis=0) @ directions))
    return layer

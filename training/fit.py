"""The losses and the training loop."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from tmatui.arrays import Array
from training.crops import Crop, Cut, random_cuts, restain
from training.network import Candidates, Detector
from training.sources import Section

BATCH = 6
_WARM_UP_STEPS, _COOLING_STEPS = 60, 19_286
_NUCLEI_PER_CROP = 25
_SAME_PX, _EDGE_PX = 5, 8


@dataclass(frozen=True, slots=True)
class Round:
    steps: int
    seed: int
    last_pace: float
    """The share of the full learning rate that the round falls to."""
    steady: bool
    """Also teach that a crop's answers do not depend on how it lies."""


def stack(planes: Sequence[Array]) -> Tensor:
    return torch.from_numpy(np.stack(planes)).contiguous(memory_format=torch.channels_last)


def assign(found: Candidates, cuts: Sequence[Cut]) -> Array:
    """For each candidate, its nucleus's row among those of all the cuts, or -1. One to one, strong peaks first."""
    images, xy, heat = found.image.numpy(), found.peak_xy.numpy(), found.heat.sigmoid().numpy()
    assigned, first = np.full(len(images), -1), 0
    for image, cut in enumerate(cuts):
        rows = np.flatnonzero(images == image)
        distance = np.linalg.norm(xy[rows, None] - cut.xy, axis=2) / np.maximum(1.3 * cut.radii_px, 7)
        cost = np.where(distance < 1, 0.5 * distance - heat[rows, None] - 0.5, 0)
        ours, theirs = linear_sum_assignment(cost)
        near = cost[ours, theirs] < 0
        assigned[rows[ours[near]]] = first + theirs[near]
        first += len(cut.xy)
    return assigned


def errors(heat: Tensor, found: Candidates, crops: Sequence[Crop]) -> dict[str, Tensor]:
    """How far the answers are from the annotations."""
    cuts = [crop.cut for crop in crops]
    assigned = assign(found, cuts)
    real = torch.from_numpy(assigned >= 0)
    completeness = torch.tensor([cut.section.source.completeness for cut in cuts])
    target = torch.from_numpy(np.stack([crop.heat for crop in crops]))
    trust = torch.where(target > 0.05, 1, completeness[:, None, None])
    per_nucleus = 1 / (_NUCLEI_PER_CROP * BATCH)

    def error(answers: Tensor, truths: Sequence[Array], binary: bool = False) -> Tensor:
        truth = torch.from_numpy(np.concatenate(truths)[assigned[assigned >= 0]]).float()
        known = ~truth.isnan()
        pair = answers[real][known], truth[known]
        if binary:
            return functional.binary_cross_entropy_with_logits(*pair, reduction="sum") * per_nucleus
        return functional.smooth_l1_loss(*pair, reduction="sum", beta=0.2) * per_nucleus / truth.shape[1]

    doubt = functional.binary_cross_entropy_with_logits(found.logit, real.float(), reduction="none")
    return {
        "heat": 20 * functional.binary_cross_entropy_with_logits(heat[:, 0], target, trust),
        "nucleus": 0.5 * per_nucleus * (doubt * torch.where(real, 1, completeness[found.image])).sum(),
        "centre": 0.1 * error(found.xy, [cut.xy for cut in cuts]),
        "outline": 2 * error(found.log_rays, [np.log(cut.rays) for cut in cuts]),
        "kinds": 0.3 * error(found.kinds, [cut.kinds for cut in cuts], binary=True),
        "texture": 0.6 * error(found.texture, [crop.texture for crop in crops]),
    }


def unsteadiness(
    network: Detector, planes: Tensor, heat: Tensor, found: Candidates, rng: np.random.Generator
) -> dict[str, Tensor]:
    """How far the answers are from the network's own for the same crops flipped, turned and shifted."""
    side = planes.shape[2]
    # Which pixel of a crop each pixel of the other view shows, and the reverse.
    shown = torch.arange(side * side).view(side, side).roll(rng.integers(-3, 5, 2).tolist(), (0, 1))
    shown = (shown.T if rng.random() < 0.5 else shown).rot90(int(rng.integers(4))).flatten()
    with torch.no_grad():
        moved = planes.flatten(2)[..., shown].view(planes.shape)
        other_heat, other = network(moved.contiguous(memory_format=torch.channels_last))
        enlarged = functional.interpolate(other_heat, scale_factor=2, mode="bilinear").flatten(2)
        expected = functional.avg_pool2d(enlarged[..., shown.argsort()].view(-1, 1, side, side), 2).sigmoid()
        column, line = other.xy.round().long().clamp(0, side - 1).unbind(1)
        pixel = shown[line * side + column]
        distance = torch.cdist(found.xy, torch.stack([pixel % side, pixel // side], 1).float())
        is_same = (distance < _SAME_PX) & (found.image[:, None] == other.image)
        # A candidate that the other view lacks is, to that view, no nucleus.
        chance = functional.pad(is_same * other.logit.sigmoid(), (0, 1)).amax(1)
        is_rival = (torch.cdist(found.xy, found.xy) < _SAME_PX) & (found.image[:, None] == found.image)
        is_best = ~(is_rival & (found.logit > found.logit[:, None])).any(1)
        compared = is_best & ((found.peak_xy > _EDGE_PX) & (found.peak_xy < side - 1 - _EDGE_PX)).all(1)
    inner = (..., *[slice(_EDGE_PX // 2, -_EDGE_PX // 2)] * 2)
    return {
        "steady heat": 30 * _divergence(heat[inner], expected[inner]).mean(),
        "steady nucleus": 1.5 * _divergence(found.logit, chance)[compared].sum() / (_NUCLEI_PER_CROP * BATCH),
    }


def _divergence(logit: Tensor, chance: Tensor) -> Tensor:
    cross_entropy = functional.binary_cross_entropy_with_logits(logit, chance, reduction="none")
    return cross_entropy - functional.binary_cross_entropy(chance, chance, reduction="none")


def train(network: Detector, sections: Sequence[Section], plan: Round) -> Iterator[dict[str, float]]:
    """Trains in place, and yields the mean losses of every 500 steps.

    Hidden layers take orthogonalised steps (Muon: Jordan et al., 2024), which matters on a small budget.
    """
    rng = np.random.default_rng(plan.seed)
    crops = (restain(cut, rng) for cut in random_cuts(sections, rng))
    ends = {id(network.heat.weight), id(network.answer.weight)}
    hidden = [weight for weight in network.parameters() if weight.ndim > 1 and id(weight) not in ends]
    others = [weight for weight in network.parameters() if weight.ndim == 1 or id(weight) in ends]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    momenta = [torch.zeros_like(weight) for weight in hidden]
    totals = Counter[str]()
    network.train()
    for step in range(1, plan.steps + 1):
        pace = min(step / _WARM_UP_STEPS, 1, plan.last_pace + (plan.steps - step) / _COOLING_STEPS)
        network.zero_grad()
        batch = list(islice(crops, BATCH))
        planes = stack([crop.planes for crop in batch])
        heat, found = network(planes)
        parts = errors(heat, found, batch) | (unsteadiness(network, planes, heat, found, rng) if plan.steady else {})
        torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        adam.param_groups[0]["lr"] = 2e-3 * pace
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(hidden, momenta, strict=True):
                momentum.lerp_(weight.grad, 0.07)
                direction = _orthogonalise(momentum.lerp(weight.grad, 0.07).flatten(1))
                weight.mul_(1 - 2e-4 * pace).sub_(direction.view(weight.shape), alpha=7e-3 * pace)
        totals.update({name: part.item() / 500 for name, part in parts.items()})
        if step % 500 == 0:
            yield dict(totals)
            totals.clear()


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix

"""A small U-Net proposes centres; a perceptron, run only at those, describes each one."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tmatui.nuclei.network import RAYS
from training.crops import RINGS

HEAT_FLOOR = -2.75
"""The logit above which a peak is a candidate: low, so that labels can promote a doubtful one."""

_FINE, _MIDDLE, _COARSE, _HIDDEN = 24, 48, 64, 128
_HEAT_REACH = 4
_ANSWERS = (1, 2, RAYS, 2, 2 * len(RINGS))


class Candidates(NamedTuple):
    """A row for each peak."""

    image: Tensor
    peak_xy: Tensor
    heat: Tensor
    hidden: Tensor
    """What the perceptron was shown of the coarser maps, and its last layer."""
    logit: Tensor
    """That it is a nucleus, and that no other candidate is a better one for the same nucleus."""
    xy: Tensor
    log_rays: Tensor
    kinds: Tensor
    texture: Tensor


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, relu: bool = True) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_layer(width, width), _layer(width, width, relu=False))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(maps + self.change(maps))


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 16, 4, 2), _layer(16, _FINE))
        self.middle = nn.Sequential(_layer(_FINE, _MIDDLE, 2, 2), _layer(_MIDDLE, _MIDDLE))
        self.coarse = nn.Sequential(_layer(_MIDDLE, _COARSE, 2, 2), _Residual(_COARSE))
        self.from_coarse = _layer(_COARSE, _MIDDLE, 1, relu=False)
        self.merged = _Residual(_MIDDLE)
        self.heat = nn.Conv2d(_MIDDLE, 4, 3, padding=1)
        nn.init.constant_(self.heat.bias, -3)
        seen = 4 * _MIDDLE + _COARSE + _FINE + (2 * _HEAT_REACH + 1) ** 2
        self.describe = nn.Sequential(nn.Linear(seen, 160), nn.ReLU(), nn.Linear(160, _HIDDEN), nn.ReLU())
        self.answer = nn.Linear(_HIDDEN, sum(_ANSWERS))

    def forward(self, planes: Tensor) -> tuple[Tensor, Candidates]:
        """From (images, 3, height, width), both multiples of 8: heat logits at half size, and their peaks."""
        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        merged = self.merged(middle + functional.interpolate(self.from_coarse(coarse), scale_factor=2))
        heat = functional.pixel_shuffle(self.heat(merged), 2)

        level = heat.detach()
        is_peak = (level >= functional.max_pool2d(level, 3, 1, 1)) & (level > HEAT_FLOOR)
        image, line, column = torch.nonzero(is_peak[:, 0]).unbind(1)
        peak_xy = torch.stack([column, line], 1) * 2.0 + 0.5
        peak_heat = _cells(level, image, line, column)[:, 0]

        reach = torch.arange(-_HEAT_REACH, _HEAT_REACH + 1)
        around = _cells(
            level, image[:, None, None], line[:, None, None] + reach[:, None], column[:, None, None] + reach
        )
        corners = torch.tensor([(-3.0, -3.0), (3.0, -3.0), (-3.0, 3.0), (3.0, 3.0)])
        seen = [
            _interpolate(merged, 4, image, peak_xy[:, None] + corners),
            _interpolate(coarse, 8, image, peak_xy[:, None]),
            _cells(fine, image, line, column),
            3 * torch.sigmoid(around).flatten(1),
        ]
        hidden = self.describe(torch.cat(seen, 1))
        logit, shift, log_rays, kinds, texture = self.answer(hidden).split(_ANSWERS, 1)
        logit = logit[:, 0] + peak_heat + 1
        hidden = torch.cat([*seen[:2], hidden], 1)
        return heat, Candidates(
            image, peak_xy, peak_heat, hidden, logit, peak_xy + shift, log_rays + 1.7, kinds, texture
        )


def _cells(maps: Tensor, image: Tensor, line: Tensor, column: Tensor) -> Tensor:
    """The channels at whole positions, which are clamped to the map."""
    _, channels, height, width = maps.shape
    rows = (image * height + line.clamp(0, height - 1)) * width + column.clamp(0, width - 1)
    return functional.embedding(rows, maps.permute(0, 2, 3, 1).reshape(-1, int(channels)))


def _interpolate(maps: Tensor, stride: int, image: Tensor, xy: Tensor) -> Tensor:
    """The channels at (n, k, 2) pixel positions, bilinearly: (n, k * channels)."""
    position = (xy[:, :, None] + 0.5) / stride - 0.5
    corner = position.floor() + torch.tensor([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)])
    across, down = (1 - (position - corner).abs()).unbind(3)
    column, line = corner.long().unbind(3)
    return ((across * down)[:, :, None] @ _cells(maps, image[:, None, None], line, column)).flatten(1)

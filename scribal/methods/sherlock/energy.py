"""The energy operator (SherlockNet section IV-B): the probability that a pixel is handwriting."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from scribal.pages.ink import ink_map, with_dark_ink


class EnergyOperator(nn.Module):
    """Ink maps in [0, 1], of any shape (..., height, width) -> energy of the same shape. It fits before any model.

    `argmin |u - x|^2 + a |grad u|^2` is one division in the Fourier domain. A small `a` denoises, a
    large one estimates what is left of the paper, and a gain and a bias turn their difference into energy.
    """

    def __init__(self) -> None:
        super().__init__()
        self.log_denoising = nn.Parameter(torch.tensor(math.log(0.02)))
        self.log_paper_smoothing = nn.Parameter(torch.tensor(math.log(20.0)))
        self.paper_share = nn.Parameter(torch.tensor(0.02))
        self.log_gain = nn.Parameter(torch.tensor(math.log(8.0)))
        self.bias = nn.Parameter(torch.tensor(0.5))

    def forward(self, ink: Tensor) -> Tensor:
        height, width = ink.shape[-2:]
        rows = torch.arange(height, device=ink.device) / height  # frequencies, in cycles a pixel
        columns = torch.arange(width // 2 + 1, device=ink.device) / width
        laplacian = 4 * (math.pi * rows[:, None]).sin() ** 2 + 4 * (math.pi * columns).sin() ** 2
        strokes = 1 / (1 + self.log_denoising.exp() * laplacian)
        paper = 1 / (1 + self.log_paper_smoothing.exp() * laplacian)
        spectrum = torch.fft.rfft2(ink.float()) * (strokes - self.paper_share * paper)
        filtered = torch.fft.irfft2(spectrum, (height, width))
        gain = self.log_gain.exp()
        blank = torch.sigmoid(-gain * self.bias)  # taken off, so that clean paper has no energy at all
        return ((torch.sigmoid(gain * (filtered - self.bias)) - blank) / (1 - 2 * blank).clamp_min(0.1)).clamp(0, 1)


@torch.no_grad()
def clean(page: np.ndarray, binary: bool = False) -> np.ndarray:
    """The page with white paper and dark ink, at the same size. It uses the untrained operator."""
    energy = EnergyOperator()(torch.from_numpy(ink_map(with_dark_ink(page))) / 255)
    return (255 * (energy < 0.5) if binary else 255 * (1 - energy)).to(torch.uint8).numpy()

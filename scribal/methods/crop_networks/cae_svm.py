"""`cae_svm`: an autoencoder's codes, averaged by line, go to RBF SVMs (after Tyagi, 2024)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor, nn

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import convolution
from scribal.methods.crop_networks.page import PageCropNetwork, as_images

LINES = 4  # that a document's codes, or a training writer's, are divided into
_SVM_COST = 10.0


class CaeSvm(PageCropNetwork):
    """The channels are those of the three convolutions, then the code's length.

    Patches come row by row, so a run of them stands for a line of writing.
    """

    name = "cae_svm"
    sizes: ClassVar = {
        "small": Size((32, 32), (16, 32, 64, 128), 384),
        "published": Size((64, 64), (32, 64, 128, 128), 512),
    }
    head: LineSvms

    def build(self, channels: Sequence[int]) -> int:
        *widths, length = channels
        layers = [convolution(inputs, outputs, stride=2) for inputs, outputs in zip([1, *widths], widths, strict=False)]
        cells = (self.crop[0] // 8) * (self.crop[1] // 8)
        self.encoder = nn.Sequential(*layers, nn.Flatten(), nn.Linear(cells * widths[-1], length), nn.ReLU())
        return length

    def build_head(self) -> nn.Module:
        return LineSvms(self.dimensions, len(self.labels))

    def forward(self, crops: Tensor) -> Tensor:
        return self.encoder(as_images(crops))[:, None]

    def votes(self, features: Tensor) -> Tensor:
        return self.head(line_means(features[:, 0])).mean(0)


def line_means(codes: Tensor) -> Tensor:
    """(n, length) -> (LINES, length). Fewer codes than lines are repeated."""
    return nn.functional.adaptive_avg_pool1d(codes.T, LINES).T


class LineSvms(nn.Module):
    """One RBF SVM for each writer against the rest, on standardised codes."""

    deviations: Tensor
    lines: Tensor  # (writers x LINES, length): all that were trained on
    coefficients: Tensor  # (writers, lines); 0 where a line is no support vector
    intercepts: Tensor

    def __init__(self, length: int, writers: int) -> None:
        super().__init__()
        self.register_buffer("deviations", torch.ones(length))
        self.register_buffer("lines", torch.zeros(writers * LINES, length))
        self.register_buffer("coefficients", torch.zeros(writers, writers * LINES))
        self.register_buffer("intercepts", torch.zeros(writers))

    def forward(self, lines: Tensor) -> Tensor:
        """(n, length) -> (n, writers)."""
        return self.kernel(lines) @ self.coefficients.T + self.intercepts

    def kernel(self, lines: Tensor) -> Tensor:
        distances = torch.cdist(lines / self.deviations, self.lines / self.deviations)
        return torch.exp(-distances.square() / len(self.deviations))

    def fit(self, by_writer: Sequence[np.ndarray]) -> None:
        """Each writer's codes, (n, length) in reading order."""
        self.lines.copy_(torch.cat([line_means(torch.from_numpy(codes)) for codes in by_writer]))
        self.deviations.copy_(self.lines.std(0) + 0.1 * self.lines.std(0).mean() + 1e-6)  # some codes hardly vary
        kernel, labels = self.kernel(self.lines).cpu().numpy(), np.arange(len(self.lines)) // LINES
        coefficients, intercepts = np.zeros(self.coefficients.shape), np.zeros(len(by_writer))
        for label in range(len(by_writer)):
            svm = SVC(C=_SVM_COST, kernel="precomputed").fit(kernel, labels == label)
            coefficients[label, svm.support_], intercepts[label] = svm.dual_coef_[0], svm.intercept_[0]
        self.coefficients.copy_(torch.from_numpy(coefficients).float())
        self.intercepts.copy_(torch.from_numpy(intercepts).float())

"""`siamese_owi`: a Siamese network on SIFT keypoints' patches, sparse PCA and linear SVMs (after Kumar, 2022)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import cv2
import numpy as np
import torch
from sklearn.decomposition import MiniBatchSparsePCA
from sklearn.svm import LinearSVC
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.corpora.document import Part
from scribal.encoding.vectors import group_means
from scribal.methods.crop_networks.base import Size, spread
from scribal.methods.crop_networks.layers import convolution
from scribal.methods.crop_networks.page import PageCropNetwork, as_images
from scribal.pages.placed import PlacedInk
from scribal.pages.scale import rescaled

_DETECTION_SCALE = 0.5  # SIFT begins by doubling its image
_MOST_PCA_ROWS = 4000
_SPARSITY = 0.05  # the penalty on the components, for embeddings of unit length
_RUNS = 8  # of each writer's keypoints
_SVM_COST = 1.0


class SiameseOwi(PageCropNetwork):
    """The channels are those of the four convolutions, then the embedding's length and the number of components.

    The lowest bit of the ink map marks the keypoints, so that they are cached with it.
    """

    name = "siamese_owi"
    sizes: ClassVar = {
        "small": Size((32, 32), (32, 48, 64, 128, 128, 64), 192, fold=2),
        "published": Size((32, 32), (64, 128, 256, 256, 256, 128), 1024),
    }
    head: WeightedComponents

    def build(self, channels: Sequence[int]) -> int:
        *widths, length, self._components = channels
        layers = nn.Sequential()
        for inputs, outputs in zip([self.fold**2, *widths], widths, strict=False):
            layers.extend([convolution(inputs, outputs), nn.MaxPool2d(2)])
        dense = nn.Linear((self.crop[0] // self.fold // 16) ** 2 * widths[-1], length)
        self.encoder = nn.Sequential(layers, nn.Flatten(), dense, nn.BatchNorm1d(length))
        return length

    def build_head(self) -> nn.Module:
        return WeightedComponents(self.dimensions, self._components, len(self.labels))

    def forward(self, crops: Tensor) -> Tensor:
        return F.normalize(self.encoder(as_images(crops, self.fold)).float())[:, None]

    def crop_votes(self, features: Tensor) -> Tensor:
        return self.head(features[:, 0])

    @property
    def variant(self) -> str:
        return f"{super().variant} with keypoints"

    def placed(self, part: Part) -> PlacedInk:
        placed = super().placed(part)
        marked = placed.ink & 0xFE
        if keypoints := cv2.SIFT.create().detect(rescaled(placed.ink, _DETECTION_SCALE)):
            x, y = (np.array([point.pt for point in keypoints]) / _DETECTION_SCALE).astype(int).T
            marked[y, x] |= 1
        return replace(placed, ink=marked)

    def corners(self, prepared: np.ndarray) -> np.ndarray:
        """Ink with no keypoint, such as one straight line, is cut along its outline."""
        half = self.crop[0] // 2
        found = np.argwhere(prepared[half:-half, half:-half] & 1)
        return found if len(found) else self.outline_corners(prepared)

    def scored_corners(self, ink: np.ndarray, outline: np.ndarray) -> np.ndarray:
        return spread(self.corners(ink), self.most_crops)


class WeightedComponents(nn.Module):
    """Sparse principal components, each weighted by how well it separates the writers, and an SVM for each writer."""

    mean: Tensor
    projection: Tensor  # (dimensions, components), with the weights
    coefficients: Tensor
    intercepts: Tensor

    def __init__(self, dimensions: int, components: int, writers: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(dimensions))
        self.register_buffer("projection", torch.zeros(dimensions, components))
        self.register_buffer("coefficients", torch.zeros(writers, components))
        self.register_buffer("intercepts", torch.zeros(writers))

    def forward(self, embeddings: Tensor) -> Tensor:
        """(n, dimensions) -> (n, writers)."""
        return F.linear((embeddings - self.mean) @ self.projection, self.coefficients, self.intercepts)

    def fit(self, by_writer: Sequence[np.ndarray]) -> None:
        """Each writer's embeddings, (n, dimensions)."""
        embeddings = np.concatenate(by_writer)
        labels = np.repeat(np.arange(len(by_writer)), [len(own) for own in by_writer])
        pca = MiniBatchSparsePCA(self.projection.shape[1], alpha=_SPARSITY, max_iter=1, batch_size=32, random_state=0)
        pca.fit(spread(embeddings, _MOST_PCA_ROWS))
        projection = pca.transform(pca.mean_ + np.eye(len(pca.mean_)))  # the transform is linear
        codes = (embeddings - pca.mean_) @ projection
        weights = separation_weights(codes, labels)
        weights /= max(np.sqrt(np.square(codes * weights).mean()), 1e-12)  # one cost then suits any corpus

        runs = [run for label in range(len(by_writer)) for run in _runs(np.flatnonzero(labels == label))]
        means = np.stack([codes[run].mean(0) * weights for run in runs])
        svms = LinearSVC(C=_SVM_COST, dual=False).fit(means, [labels[run[0]] for run in runs])
        signs = np.array([-1, 1] if len(by_writer) == 2 else [1])  # two writers share one SVM
        fitted = {
            "mean": pca.mean_,
            "projection": projection * weights,
            "coefficients": signs[:, None] * svms.coef_,
            "intercepts": signs * svms.intercept_,
        }
        self.load_state_dict({name: torch.from_numpy(array).float() for name, array in fitted.items()})


def separation_weights(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each column, the variance between the writers over that within them. Labels count from 0."""
    means = group_means(codes, labels)
    return means.var(0) / (codes - means[labels]).var(0).clip(1e-12)


def _runs(rows: np.ndarray) -> list[np.ndarray]:
    """A page is judged by a mean, so the SVMs learn from means. Single keypoints are too alike to be told apart."""
    return np.array_split(rows, min(_RUNS, len(rows)))

"""Pooling and whitening as torch layers, for methods that keep them among their weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.encoding.pooling import matrix_root
from scribal.encoding.whitening import shrinkage_of, shrunk

WHITENING_RANK = 1024  # directions beyond these are weak, and are left as they are


def fitted(*shape: int) -> nn.Parameter:
    """Set once, by a `fit`. DDP would send a buffer to all ranks at every step."""
    return nn.Parameter(torch.zeros(shape), requires_grad=False)


class MeanPooling(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.dimensions = features

    def fit(self, local: Tensor) -> None:
        """There is nothing to fit."""

    def sums(self, local: Tensor) -> Tensor:
        """(n, features) -> (dimensions,). The sums of a document's parts add up to the document's."""
        return local.sum(0)

    def forward(self, sums: Tensor) -> Tensor:
        return F.normalize(sums, dim=-1)


class CovariancePooling(nn.Module):
    """A root of the features' second moments along their principal `axes`, as the training-free descriptors pool."""

    def __init__(self, features: int, axes: int = 64) -> None:
        super().__init__()
        self.axes = min(axes, features)
        self.dimensions = self.axes * (self.axes + 1) // 2
        self.projection = fitted(features, self.axes)
        nn.init.eye_(self.projection)

    def fit(self, local: Tensor) -> None:
        self.projection.copy_(torch.linalg.eigh((local.T @ local).cpu().double())[1][:, -self.axes :].float())

    def sums(self, local: Tensor) -> Tensor:
        points = local @ self.projection
        return (points.T @ points).flatten()

    def forward(self, sums: Tensor) -> Tensor:
        return torch.from_numpy(matrix_root(sums.unflatten(-1, (self.axes, -1)).cpu().numpy())).to(sums.device)


class Vlad(nn.Module):
    """Sums the residuals from the nearest of `centres`, in the features' whitened principal `axes`."""

    def __init__(self, features: int, axes: int = 128, centres: int = 32) -> None:
        super().__init__()
        axes = min(axes, features)
        self.dimensions = axes * centres
        self.mean = fitted(features)
        self.projection = fitted(features, axes)
        self.codebook = fitted(centres, axes)

    def fit(self, local: Tensor) -> None:
        from sklearn.cluster import MiniBatchKMeans  # slow to import, and a fitted model does without

        self.mean.copy_(local.mean(0))
        centred, axes = local - self.mean, self.projection.shape[1]
        variances, directions = torch.linalg.eigh((centred.T @ centred).cpu().double() / len(local))
        deviations = (variances[-axes:] + 1e-6 * variances[-1] + 1e-12).sqrt()
        self.projection.copy_((directions[:, -axes:] / deviations).float())
        points = self._project(local).repeat(-(-len(self.codebook) // len(local)), 1).cpu().numpy()
        centres = MiniBatchKMeans(len(self.codebook), n_init=1, random_state=0).fit(points).cluster_centers_
        self.codebook.copy_(torch.from_numpy(centres))

    def sums(self, local: Tensor) -> Tensor:
        points = self._project(local)
        nearest = (points @ self.codebook.T - self.codebook.square().sum(1) / 2).argmax(1)
        return torch.zeros_like(self.codebook).index_add_(0, nearest, points - self.codebook[nearest]).flatten()

    def forward(self, sums: Tensor) -> Tensor:
        return F.normalize(sums.sign() * sums.abs().sqrt(), dim=-1)  # the root keeps repeated shapes from dominating

    def _project(self, local: Tensor) -> Tensor:
        return F.normalize((local - self.mean) @ self.projection)


class Whitening(nn.Module):
    """Centres vectors and shrinks the directions in which they vary most. Unfitted, it only normalises them."""

    def __init__(self, dimensions: int, rank: int = 0) -> None:
        super().__init__()
        self.rank = rank
        self.mean = fitted(dimensions)
        self.directions = fitted(dimensions, rank)
        self.shrinkage = fitted(rank)

    def fit(self, mean: Tensor, deviations: Tensor, floor: float = 1.0) -> None:
        """The `deviations` may be from that mean, from each writer's own, or what damage does to a page's vector.

        `floor` is the share of their mean variance that is added to every direction's: the less, the whiter.
        """
        self.mean.copy_(mean)
        directions, shrinkage = shrinkage_of(deviations.cpu().numpy())
        if floor != 1:
            relative_variances = (1 - shrinkage) ** -2 - 1
            shrinkage = 1 - (1 + relative_variances / floor) ** -0.5
        rank = min(len(shrinkage), len(self.shrinkage))
        self.directions[:, :rank] = torch.from_numpy(directions[:, :rank])
        self.shrinkage[:rank] = torch.from_numpy(shrinkage[:rank])

    def reader_of(self, direction: Tensor) -> Tensor:
        """Its product with a whitened vector is in proportion to that of `direction` with the centred original."""
        return shrunk(direction, self.directions, self.shrinkage / (self.shrinkage - 1))

    def forward(self, vectors: Tensor) -> Tensor:
        return F.normalize(shrunk(vectors - self.mean, self.directions, self.shrinkage), dim=-1)

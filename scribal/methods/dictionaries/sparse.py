"""Three ways of pooling the sparse codes of sub-strokes, all after Venugopal and Sundaram."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import entr

from scribal.encoding.sparse import learnt_atoms, sparse_codes
from scribal.formats.ink import Ink
from scribal.methods.base import State
from scribal.methods.dictionaries.closeness import signed_closeness
from scribal.methods.fitted_pen import FittedPenMethod, sample_of
from scribal.pen.stroke_features import SUBSTROKES_PER_WORD, direction_histograms, substrokes
from scribal.scoring.backends import Backend
from scribal.scoring.svm import GAMMA_LIMITS, WriterSVMs

_SIGNALS_PER_ATOM = 50
_HISTOGRAMS = 3
_SALIENCY_POWER = 0.25


@dataclass
class SparseMethod(FittedPenMethod):
    standardises = False
    limits: ClassVar = {
        "atoms": (2, 4096),
        "penalty": (0.01, 1.5),
        "samples": (4, 256),
        "bins": (2, 64),
        "gamma": GAMMA_LIMITS,
    }

    atoms: int = 200
    penalty: float = 0.2  # of the lasso
    samples: int = 32  # along each sub-stroke
    bins: int = 10  # of each histogram of directions
    gamma: float = 1.0  # of the RBF kernel

    @property
    def places_per_word(self) -> float:
        return SUBSTROKES_PER_WORD

    def measure(self, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
        curves, points = substrokes(ink, self.samples)
        return direction_histograms(curves, self.bins), points

    def learn(self, files: Sequence[np.ndarray]) -> State:
        return {"atoms": learnt_atoms(sample_of(files, _SIGNALS_PER_ATOM * self.atoms), self.atoms, self.penalty)}

    def coded(self, values: np.ndarray) -> np.ndarray:
        """The histograms, then their codes."""
        return np.hstack([values, sparse_codes(values, self.fitted["atoms"], self.penalty)])

    def signals_and_codes(self, coded: np.ndarray) -> list[np.ndarray]:
        return np.split(coded, [_HISTOGRAMS * self.bins], axis=1)

    def errors(self, coded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each use of an atom: its number, and what is left of the signal when it alone reconstructs it."""
        signals, codes = self.signals_and_codes(coded)
        rows, used = np.divmod(np.flatnonzero(codes != 0), codes.shape[1])
        return used, signals[rows] - codes[rows, used, None] * self.fitted["atoms"][used]

    def mean_codes(self, coded: np.ndarray) -> np.ndarray:
        """As square roots, which evens out the noise of common and rare atoms."""
        return np.sqrt(np.abs(self.signals_and_codes(coded)[1]).sum(0) / max(len(coded), 1))


@dataclass
class SparseDescriptors(SparseMethod):
    """Each atom is described by the errors that it leaves."""

    name = "sparse_descriptors"

    atoms: int = 100

    def vector(self, coded: np.ndarray) -> np.ndarray:
        return signed_closeness(*self.errors(coded), len(self.fitted["atoms"]))

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma)


class SparsePooling(SparseMethod):
    """The mean code, with more weight on the atoms that few writers use."""

    name = "sparse_pooling"

    def vector(self, coded: np.ndarray) -> np.ndarray:
        return self.mean_codes(coded)

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma, weighting=saliency)


class SparseAdaptive(SparseMethod):
    """As `sparse_pooling`, but each writer's SVM also favours the atoms that reconstruct that writer well."""

    name = "sparse_adaptive"

    def vector(self, coded: np.ndarray) -> np.ndarray:
        """The mean code, then each atom's mean error."""
        used, errors = self.errors(coded)
        atoms = len(self.fitted["atoms"])
        mean_errors = np.bincount(used, np.linalg.norm(errors, axis=1), atoms) / np.bincount(
            used, minlength=atoms
        ).clip(1)
        return np.concatenate([self.mean_codes(coded), mean_errors])

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma, weighting=adaptive_saliency, seen=slice(len(self.fitted["atoms"])))


def saliency(writer_means: np.ndarray) -> np.ndarray:
    """(1, atoms): from one less the entropy of each atom's use among the writers, as a share of the most possible."""
    uses = np.square(writer_means) + 1e-9
    unevenness = 1 - entr(uses / uses.sum(0)).sum(0, keepdims=True) / np.log(max(len(uses), 2))
    return unevenness.clip(1e-6) ** _SALIENCY_POWER


def adaptive_saliency(writer_means: np.ndarray) -> np.ndarray:
    """(writers, atoms)."""
    codes, errors = np.split(writer_means, 2, axis=1)
    return saliency(codes) / (1 + errors)

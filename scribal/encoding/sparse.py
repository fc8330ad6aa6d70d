"""Sparse codes over a learnt dictionary."""

import numpy as np
from numba import njit

from scribal.encoding.vectors import unit

_LEARNING_STEPS = 12
_MOST_SWEEPS = 200
_TOLERANCE = 1e-3  # of a code's change in one sweep


def sparse_codes(signals: np.ndarray, atoms: np.ndarray, penalty: float) -> np.ndarray:
    """(signals, atoms): the lasso, which minimises half the squared error plus `penalty` times the codes' sizes.

    The atoms have unit length. scikit-learn's `sparse_encode` gives the same, at a Python call for each signal.
    """
    return _coordinate_descent(signals @ atoms.T, atoms @ atoms.T, np.float32(penalty))


def learnt_atoms(signals: np.ndarray, count: int, penalty: float) -> np.ndarray:
    """(count or fewer, features): by turns, the codes for the atoms and each atom for the codes (Mairal, 2010)."""
    atoms = unit(np.random.default_rng(0).permutation(signals)[:count])
    for _ in range(_LEARNING_STEPS):
        codes = sparse_codes(signals, atoms, penalty)
        products, targets = codes.T @ codes, codes.T @ signals
        for atom in np.flatnonzero(products.diagonal()):
            atoms[atom] = unit(atoms[atom] + (targets[atom] - products[atom] @ atoms) / products[atom, atom])
    return atoms


@njit(nogil=True, fastmath=True)
def _coordinate_descent(correlations: np.ndarray, gram: np.ndarray, penalty: np.floating) -> np.ndarray:
    """`correlations` are kept up to date as those of each residual with the atoms."""
    signals, atoms = correlations.shape
    codes = np.zeros((signals, atoms), np.float32)
    for signal in range(signals):
        code, correlation = codes[signal], correlations[signal]
        for _ in range(_MOST_SWEEPS):
            largest_change = 0.0
            for atom in range(atoms):
                if code[atom] == 0 and abs(correlation[atom]) <= penalty:
                    continue
                best = code[atom] + correlation[atom]
                shrunk = best - min(max(best, -penalty), penalty)
                change, code[atom] = shrunk - code[atom], shrunk
                for other in range(atoms):
                    correlation[other] -= change * gram[atom, other]
                largest_change = max(largest_change, abs(change))
            if largest_change < _TOLERANCE:
                break
    return codes

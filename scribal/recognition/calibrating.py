"""The calibration that a gallery stores: named arrays, which mean nothing to the gallery itself."""

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.methods.base import Method, State
from scribal.scoring.calibration import Calibration

VERSION = 3  # raise it when the arrays change their meaning, or the reference does, and galleries are measured again


def calibrate(
    method: Method, known: Embeddings, writers: np.ndarray, sheets: np.ndarray, trained_on: np.ndarray
) -> State:
    """On a gallery's `population`, which may be empty. `trained_on` marks the rows of writers whom the model met."""
    return Calibration.measure(method.backend, known, writers, sheets, trained_on).arrays()

"""The score above which `identify` names a writer."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scribal.errors import ScribalError
from scribal.scoring.calibration import Calibration
from scribal.scoring.reference import Reference

DEFAULT_FALSE_ACCEPT_RATE = 0.05
WRITERS_FOR_THRESHOLD = 20
Basis = Literal["gallery", "reference", "preset", "few trials"]

# About the 95th percentile of strangers' best scores in galleries of 2 to 20 writers from IAM, KHATT and IAM-OnDB.
# A score means something else with every method, so the others have none.
PRESETS = {"rootsift": 0.38, "pen_direction": 0.38, "default_pen": 0.35}
LONE_WRITER_PRESETS = {"default_pen": 0.65}  # likewise, against one writer

_TAIL = 0.3  # this share of the highest scores is taken to fall off exponentially
_SAFETY = 0.6  # of the rate, as a gallery's trials are few and share writers
_CAUTION = 0.8  # standard errors of the fitted tail, which matter below a hundred trials
# A gallery whose writers happen to be unalike would name up to 14% of strangers without this share of the reference's
# threshold. Chosen on IAM's validation writers and ICDAR 2013's experimental set.
_REFERENCE_FLOOR = 0.6
_LEAST_REFERENCE_RATE = 0.01
_FEWEST_TRIALS = 5  # writers, for their spread to mean anything by itself


@dataclass(frozen=True)
class Threshold:
    score: float
    basis: Basis
    stranger_score: float  # a best score below this is a stranger's; between the two, nothing can be said

    @property
    def is_measured(self) -> bool:
        """Whether enough trials stand behind it to state its false-accept rate."""
        return self.basis in ("gallery", "reference")


def threshold_for(
    calibration: Calibration, rate: float, writers: int, method_name: str, reference: Reference | None
) -> Threshold | None:
    """For a gallery of so many `writers`. Give the `reference` if it suits the writing. None if nothing sets one."""
    maxima = calibration.impostor_maxima
    by_reference = float(np.quantile(reference.stranger_scores, 1 - rate / (writers + 1))) if reference else -np.inf
    if calibration.writers >= WRITERS_FOR_THRESHOLD and len(maxima) + 1 >= 1 / rate:
        measured = _exceeded_by(maxima, _SAFETY * rate * calibration.rivals / writers)
        score = max(measured, _REFERENCE_FLOOR * by_reference)
        return Threshold(score, "gallery", score)
    # A few trials cannot lower a threshold from elsewhere, but they can show that it is too low here.
    hint = float(np.quantile(maxima, 1 - rate)) if len(maxima) else -np.inf
    if reference and rate >= _LEAST_REFERENCE_RATE:
        score = max(hint, by_reference)
        return Threshold(score, "reference", score)
    if rate != DEFAULT_FALSE_ACCEPT_RATE:
        return None
    if preset := (PRESETS if writers > 1 else LONE_WRITER_PRESETS).get(method_name):
        return Threshold(max(hint, preset), "preset", max(hint, preset))
    return _from_few_trials(calibration, rate)


def check_rate(calibration: Calibration, rate: float, writers: int, reference: Reference | None) -> None:
    """Raises `ScribalError` if no writing at all could be given a threshold at this rate."""
    if not 0 < rate < 1:
        raise ScribalError(f"The false-accept rate is a share between 0 and 1, such as 0.05, not {rate}.")
    if rate != DEFAULT_FALSE_ACCEPT_RATE and threshold_for(calibration, rate, writers, "", reference) is None:
        raise ScribalError(
            f"A false-accept rate of {rate} takes {WRITERS_FOR_THRESHOLD} writers and {math.ceil(1 / rate)} trials to "
            f"measure; this gallery has {calibration.writers} and {len(calibration.impostor_maxima)}. "
            "Enroll more, or use the default rate."
        )


def _exceeded_by(scores: np.ndarray, share: float) -> float:
    """The score that this share exceed. The fitted tail is steadier than the few highest, and reaches beyond them."""
    if share >= _TAIL:
        return float(np.quantile(scores, 1 - share))
    start = np.quantile(scores, 1 - _TAIL)
    excesses = scores[scores >= start] - start
    reach = math.log(_TAIL / share)
    standard_error = math.sqrt((1 + reach**2) / len(excesses))
    return float(start + excesses.mean() * (reach + _CAUTION * standard_error))


def _from_few_trials(calibration: Calibration, rate: float) -> Threshold | None:
    """The upper end of Student's prediction interval, which is wide where the writers are few."""
    from scipy.special import stdtrit  # slow to import

    maxima, count = calibration.impostor_maxima, calibration.rivals + 1
    is_shaky = calibration.on_trained_writers or count < _FEWEST_TRIALS
    if not len(maxima) or (count < _FEWEST_TRIALS and np.isnan(calibration.own_score)):
        return None
    reach = stdtrit(count - 1, 1 - _SAFETY * rate) * math.sqrt(1 + 1 / count)
    score = float(max(maxima.mean() + reach * maxima.std(ddof=1), maxima[-1]))
    # Strangers score higher than the trials where a model knows the writers, or the trials happen to agree.
    if is_shaky and calibration.own_score > score:
        score = max(score, (maxima[-1] + calibration.own_score) / 2)
    return Threshold(float(score), "few trials", float(maxima[-1]))

"""Ruled and squared paper."""

import cv2
import numpy as np

from scribal.pages.ink import INK

_LEVEL_RUN = 21  # pixels; a thin rule that is skewed by three degrees still runs level for this long
_SHORTEST_RULE = 250


def without_rules(ink: np.ndarray) -> np.ndarray:
    """An ink map with strokes about three pixels wide, less its long straight lines. Strokes that cross them stay."""
    return cv2.transpose(_without_level_rules(cv2.transpose(_without_level_rules(ink))))


def _without_level_rules(ink: np.ndarray) -> np.ndarray:
    marked = (ink >= INK // 2).view(np.uint8)
    level = cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((1, _LEVEL_RUN), np.uint8))
    runs = cv2.findContours(cv2.dilate(level, np.ones((3, 5), np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rules = [run for run in runs if cv2.boundingRect(run)[2] > max(_SHORTEST_RULE, 0.4 * ink.shape[1])]
    if not rules:
        return ink
    ruled = cv2.drawContours(np.zeros_like(ink), rules, -1, (1,), cv2.FILLED) > 0
    thickness = round(np.count_nonzero(marked & ruled) / sum(cv2.boundingRect(rule)[2] for rule in rules))
    crossing = cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((thickness + 2 | 1, 1), np.uint8))
    return np.where(ruled & (crossing == 0), 0, ink)

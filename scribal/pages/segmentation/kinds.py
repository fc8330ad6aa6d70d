"""Settles the lines that could be handwriting or print. Neat, unjoined letters in a black pen are near even odds."""

from dataclasses import replace

import cv2
import numpy as np

from scribal.pages.segmentation.contrast import STRIDE
from scribal.pages.segmentation.geometry import Framed
from scribal.pages.segmentation.line_maps import LEAST_SKEW, LineMaps, look

_DOUBTFUL = 0.12, 0.7  # the chance of handwriting against print
_LEAST_DOUBT, _LEAST_DOUBTFUL_SHARE = 3, 0.2  # line heights, and their share of all that may be handwriting
_PLENTY, _SMALL, _LEANING = 50, 0.75, 0.3  # line heights; a share of the usual height; a chance
_REACH = 31  # cells: a word or two
_CLOSE_HEIGHT = 30  # pixels, of a line in the closer look
_MOST_PIXELS = 2_000_000
_MOST_FAVOUR = 2  # the factor on the odds of handwriting, on a page that is mostly handwritten


def with_kinds_settled(maps: LineMaps, page: Framed) -> LineMaps:
    """Doubtful lines get a closer look, and then take after the rest of their page."""
    text, cores = maps.handwritten + maps.printed, maps.core > 0.5
    chance = maps.handwritten / text.clip(1e-6)
    nearby = cv2.blur(chance * cores, (9, 9)) / cv2.blur(cores.astype(np.float32), (9, 9)).clip(1e-3)
    possible = nearby > _DOUBTFUL[0]
    doubtful = cores & possible & (nearby < _DOUBTFUL[1])
    if maps.written_length > _PLENTY:  # beside it, small lines that lean to print are a form's, and dear to enlarge
        doubtful &= (nearby > _LEANING) | (STRIDE * maps.height > _SMALL * maps.usual_height())
    if maps.length(doubtful) > max(_LEAST_DOUBT, _LEAST_DOUBTFUL_SHARE * maps.length(possible)):
        near_doubt = cv2.dilate(doubtful.view(np.uint8), np.ones((_REACH, _REACH), np.uint8)) > 0
        chance = np.where(possible | near_doubt, _looked_at_closely(chance, doubtful, maps, page), chance)
    share = chance[cores].mean() if cores.any() else 0
    favoured = chance * np.float32(np.interp(share, [0.1, 0.5], [1, _MOST_FAVOUR]))
    chance = favoured / (favoured + 1 - chance)
    return replace(maps, handwritten=text * chance, printed=text * (1 - chance))


def _looked_at_closely(chance: np.ndarray, doubtful: np.ndarray, maps: LineMaps, page: Framed) -> np.ndarray:
    """Level, enlarged and with thinner strokes, a pen's wavering shows, while type stays type."""
    skew = float(np.angle(np.square(maps.axis[doubtful]).mean())) / 4
    crop = maps.around(doubtful, skew if abs(skew) > LEAST_SKEW else 0, page)
    to_page = page.frame @ np.linalg.inv(maps.frame)
    height, cell = float(np.median(maps.height[doubtful])), to_page[0, 0] / to_page[2, 2]
    scale = min(_CLOSE_HEIGHT / (height * cell), np.sqrt(_MOST_PIXELS / crop.image.size))
    if scale * height * cell < 0.75 * _CLOSE_HEIGHT or scale * cell > 3 * STRIDE:  # too much to see, or too small
        return chance
    close = look(crop, scale, thinned=True)
    handwritten, printed = (
        Framed(kind, close.frame).seen_in(maps.frame, chance.shape, labels=True)
        for kind in (close.handwritten, close.printed)
    )
    return np.where(handwritten + printed > 0.3, handwritten / (handwritten + printed).clip(1e-6), chance)

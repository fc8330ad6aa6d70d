"""The line finder's maps of a page, at a scale that suits the page's writing."""

import cv2
import numpy as np

from scribal.pages.ink import stroke_width
from scribal.pages.segmentation.contrast import STRIDE, USUAL_HEIGHT, contrast
from scribal.pages.segmentation.geometry import Framed
from scribal.pages.segmentation.kinds import with_kinds_settled
from scribal.pages.segmentation.line_maps import LineMaps, look

_FIRST_PIXELS, _MOST_PIXELS = 700_000, 4_000_000  # the first is A4 at 85 dpi
_GOOD_HEIGHTS = 11, 34  # pixels; outside these, the page is looked at again
_GLANCE = 192  # pixels of the network's input, each way
_LEAST_GLANCED = 8  # line heights
_LEAST_ZOOM = 0.65  # so that a small note beside large writing is still seen
_PLAINLY_WRITTEN = 0.04  # probability of print; neater letters need all their detail to be told from it


def surveyed(page: Framed) -> LineMaps:
    """`page` has dark ink. Its resolution need not be known."""
    return with_kinds_settled(_at_best_scale(page), page)


def _at_best_scale(page: Framed) -> LineMaps:
    area = page.image.size
    largest = min(2, np.sqrt(_MOST_PIXELS / area))
    scale = min(1, np.sqrt(_FIRST_PIXELS / area))
    if area < 3 * _FIRST_PIXELS:  # it may be a line or a word, which its strokes give away
        scale = min(scale, 2 / (stroke_width(page.image) or 1))
    scale = min(scale * _zoom(page, scale), largest)
    maps = look(page, scale)
    if np.isnan(maps.usual_height()):
        for other in (0.4 * scale, min(2.2 * scale, 1, largest)):
            if abs(np.log(other / scale)) > 0.3 and (again := look(page, other)).written_length > 5:
                maps, scale = again, other
                break
    for _ in range(2):
        height = maps.usual_height()
        better = min(scale * (USUAL_HEIGHT if height < USUAL_HEIGHT else 1.2 * USUAL_HEIGHT) / height, largest)
        if np.isnan(height) or _GOOD_HEIGHTS[0] <= height <= _GOOD_HEIGHTS[1] or abs(np.log(better / scale)) < 0.15:
            break
        maps, scale = look(page, better), better
    return maps


def _zoom(page: Framed, scale: float) -> float:
    """What a glance at the busiest part of a large page says its scale should be multiplied by."""
    if page.image.size * scale**2 < 5 * _GLANCE**2:
        return 1
    step = max(1, round(STRIDE / scale))
    thumbnail = np.ascontiguousarray(page.image[::step, ::step])
    marks = (contrast(thumbnail, 5) > 25).astype(np.float32)
    busyness = cv2.boxFilter(marks, -1, (_GLANCE // STRIDE,) * 2, borderType=cv2.BORDER_CONSTANT)
    middle = step * np.array(cv2.minMaxLoc(busyness)[3])
    glance = look(page.cropped(middle - _GLANCE / 2 / scale, middle + _GLANCE / 2 / scale), scale)
    if glance.written_length < max(_LEAST_GLANCED, glance.printed_length):
        return 1
    height = glance.usual_height()
    if height < _GOOD_HEIGHTS[0]:
        return USUAL_HEIGHT / height
    is_plain = np.median(glance.printed[glance.core > 0.5]) < _PLAINLY_WRITTEN
    return float(np.clip(USUAL_HEIGHT / height, _LEAST_ZOOM, 1)) if is_plain else 1

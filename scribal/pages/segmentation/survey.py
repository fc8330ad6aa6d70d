"""The line finder's maps of a page, at a scale that suits the page's writing."""

from dataclasses import replace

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
_NEAR, _CROWDED = 3.0, 0.5  # line heights from print, and the share of the handwriting that lies so near


def surveyed(page: Framed) -> LineMaps:
    """`page` has dark ink. Its resolution need not be known."""
    maps = with_kinds_settled(_at_best_scale(page), page)
    return _with_heights_apart_from_print(maps, page) if _is_among_print(maps) else maps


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


def _is_among_print(maps: LineMaps) -> bool:
    cores = maps.core > 0.5
    written, printed = cores & (maps.handwritten > 0.5), cores & (maps.printed > 0.5)
    if not (written.any() and printed.any()):
        return False
    distances = cv2.distanceTransform((~printed).view(np.uint8), cv2.DIST_L2, 3)
    return bool((distances[written] < _NEAR * maps.height[written]).mean() > _CROWDED)


def _with_heights_apart_from_print(maps: LineMaps, page: Framed) -> LineMaps:
    """The network judges a line's height partly by its neighbours, so print makes handwriting seem a third smaller."""
    to_page = page.frame @ np.linalg.inv(maps.frame)
    cells_per_pixel = to_page[2, 2] / to_page[0, 0]
    small = page.resized(cells_per_pixel * STRIDE * min(1, USUAL_HEIGHT / maps.usual_height()))
    near_print = cv2.dilate((maps.printed > 0.5).view(np.uint8), np.ones((3, 3), np.uint8))
    near_print[maps.handwritten > 0.3] = 0
    is_print = Framed(near_print, maps.frame).seen_in(small.frame, small.image.shape, labels=True)
    paper = cv2.dilate(small.image, np.ones((9, 9), np.uint8))
    alone = look(Framed(np.where(is_print, paper, small.image), small.frame), 1)
    handwritten, height = (
        Framed(values, alone.frame).seen_in(maps.frame, maps.height.shape)
        for values in (alone.handwritten, alone.height)
    )
    height *= (maps.frame @ np.linalg.inv(alone.frame))[0, 0]
    return replace(maps, height=np.where((maps.handwritten > 0.5) & (handwritten > 0.5), height, maps.height))

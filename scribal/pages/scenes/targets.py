"""What the line finder should say of a scene, as maps that can be warped along with its image."""

from dataclasses import dataclass

import cv2
import numpy as np

from scribal.formats.page_xml import TextLine
from scribal.pages.scenes.scene import HAND, PRINT, Scene

OTHER, HANDWRITTEN, PRINTED = range(3)
_CLASSES = {HAND: HANDWRITTEN, PRINT: PRINTED}
HEIGHT_STEPS = 32  # of the height map, for each factor of e
ANGLE_STEPS = 256  # of the angle map, in a full turn


@dataclass(frozen=True)
class Labelled:
    image: np.ndarray
    maps: np.ndarray  # (height, width, 4) uint8: class, line's core, angle, log height (0 outside lines)
    centres: np.ndarray  # (n, 3): x and y of points on the lines, and the line's height there
    completeness: float  # how far to trust that what is outside the lines is no handwriting


def labelled(scene: Scene, completeness: float = 1.0) -> Labelled:
    """A line's height is four standard deviations of its ink about its middle, and its core is the middle half."""
    paper = cv2.morphologyEx(scene.image, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    darkness = cv2.subtract(paper, scene.image)
    maps = np.zeros((*darkness.shape, 4), np.uint8)
    cores, centres = [], [np.empty((0, 3))]
    for line in scene.lines:
        if (measured := _middle_and_height(line, darkness)) is None:
            continue
        middle, height = measured
        run = middle[-1] - middle[0]
        angle = round(np.arctan2(run[1], run[0]) / (2 * np.pi) * ANGLE_STEPS) % ANGLE_STEPS
        values = [_CLASSES[line.zone], 0, angle, round(HEIGHT_STEPS * np.log(height))]
        cv2.fillPoly(maps, [np.rint(line.polygon).astype(np.int32)], values)
        across = np.array([-run[1], run[0]]) / np.hypot(*run) * height / 4
        cores.append((np.concatenate([middle - across, (middle + across)[::-1]]), [values[0], 1, *values[2:]]))
        points = np.linspace(middle[0], middle[-1], 2 + int(np.hypot(*run) / 100))
        centres.append(np.column_stack([points, np.full(len(points), height)]))
    for band, values in cores:
        cv2.fillPoly(maps, [np.rint(band).astype(np.int32)], values)
    return Labelled(scene.image, maps, np.concatenate(centres), completeness)


def _middle_and_height(line: TextLine, darkness: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The baseline moved to the middle of the ink; None if the line has next to no ink."""
    left, top, width, height = cv2.boundingRect(line.polygon.clip(0).astype(np.int32))
    window = darkness[top : top + height, left : left + width]
    if not window.size:
        return None
    corner = np.array([left, top])
    window = window * cv2.fillPoly(np.zeros_like(window), [(line.polygon - corner).astype(np.int32)], (1,))
    ink = np.argwhere(window > 0.4 * np.percentile(window, 99))[:, ::-1] + corner
    if len(ink) < 20:
        return None
    baseline = _guessed_baseline(ink) if line.baseline is None else line.baseline
    run = baseline[-1] - baseline[0]
    if np.hypot(*run) < 4:
        return None
    along = run / np.hypot(*run)
    down = np.array([-along[1], along[0]])
    offsets = ink @ down - np.interp(ink @ along, baseline @ along, baseline @ down)
    return baseline + np.median(offsets) * down, max(4 * float(offsets.std()), 4.0)


def _guessed_baseline(ink: np.ndarray) -> np.ndarray:
    """For a line that is only outlined, and taken to be upright."""
    ends = np.array([ink[:, 0].min(), ink[:, 0].max()])
    is_long = np.ptp(ink[:, 0]) > 3 * np.ptp(ink[:, 1])
    return np.column_stack([ends, np.polyval(np.polyfit(ink[:, 0], ink[:, 1], deg=int(is_long)), ends)])

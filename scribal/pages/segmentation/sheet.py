"""The sheet of paper in a photograph, flattened. A scan is left as it is."""

from collections.abc import Iterator

import cv2
import numpy as np

from scribal.pages.segmentation.geometry import Framed, corners, mapped

_SEARCH_SIDE = 400  # pixels
_SMALLEST_SHEET = 0.12  # of the picture's area
_LEAST_STEP = 7  # grey levels across a sheet's edge
_LEAST_SUPPORT = 0.7  # the share of each side that must show such a step
_SQUARE_DEGREES = 1.5  # corners this near to right angles show no perspective
_FOCAL_LENGTH = 0.65  # of the picture's diagonal: a telephone's main camera


def flattened(page: Framed) -> Framed:
    """The sheet alone and seen from straight above, or `page` if it shows no sheet with four edges."""
    if min(page.image.shape) < _SEARCH_SIDE:
        return page
    small = Framed(page.image).resized(_SEARCH_SIDE / max(page.image.shape))
    if _is_paper_all_round(small.image):
        return page
    outline = find_sheet(small.image)
    if outline is None:
        return page
    outline = small.in_source(outline)
    aspect = _aspect(outline, page.image.shape)
    height = np.sqrt(cv2.contourArea(outline.astype(np.float32)) / aspect)
    target = corners(0, 0, aspect * height, height)
    frame = cv2.getPerspectiveTransform(outline.astype(np.float32), target.astype(np.float32)) @ page.frame
    return Framed(page.seen_in(frame, (round(height), round(aspect * height))), frame)


def find_sheet(picture: np.ndarray) -> np.ndarray | None:
    """(4, 2) corners in a small picture, clockwise from the top left."""
    tones = cv2.medianBlur(picture, 7)  # without the writing, and without the finest patterns
    best, best_support = None, _LEAST_SUPPORT
    for region in _plain_regions(tones):
        outline = _quadrilateral(region)
        if outline is not None and _is_worth_flattening(outline, tones):
            support = _support(outline, tones)
            if support > best_support:
                best, best_support = outline, support
    return best


def _is_paper_all_round(picture: np.ndarray) -> bool:
    """A quick test that spares most scans the search."""
    rim = np.concatenate([picture[3], picture[-4], picture[:, 3], picture[:, -4]])
    return bool(np.mean(np.abs(rim - np.percentile(picture[::4, ::4], 75)) < _LEAST_STEP) > 0.8)


def _plain_regions(tones: np.ndarray) -> Iterator[np.ndarray]:
    """Masks whose largest part may be the sheet: what is light, and what no edge crosses."""
    level = cv2.threshold(tones, 0, 1, cv2.THRESH_OTSU)[0]
    lightest = np.percentile(tones[::4, ::4], 90)
    masks = [tones > level + share * (lightest - level) for share in (-0.5, 0, 0.5)]
    masks.append(cv2.dilate(cv2.Canny(tones, 15, 40), np.ones((3, 3), np.uint8)) == 0)
    for mask in masks:
        yield cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))


def _quadrilateral(region: np.ndarray) -> np.ndarray | None:
    """Where the four longest sides of the largest part meet, so that a corner may be folded or out of the picture."""
    contours = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    size = np.array(region.shape[::-1])
    contours = [contour for contour in contours if _SMALLEST_SHEET < cv2.contourArea(contour) / region.size < 0.95]
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    points = contour[:, 0][((contour[:, 0] > 0) & (contour[:, 0] < size - 1)).all(1)].astype(np.float32)
    sides = []
    for _ in range(4):
        if (side := _longest_side(points, region.shape)) is None:
            return None
        sides.append(side)
        points = points[np.abs(points @ side[:2] + side[2]) > 5]
    centre = np.append(contour[:, 0].mean(0), 1)
    outward = [-np.sign(side @ centre) * side for side in sides]
    outward.sort(key=lambda side: (np.arctan2(side[1], side[0]) + 0.75 * np.pi) % (2 * np.pi))  # from the top
    meetings = np.cross(np.roll(outward, 1, axis=0), outward)
    if (meetings[:, 2] < 0.7).any():  # the sine of each corner
        return None
    outline = meetings[:, :2] / meetings[:, 2:]
    area = cv2.contourArea(outline.astype(np.float32))
    return outline if 0.85 * area < cv2.contourArea(contour) < 1.1 * area else None


def _longest_side(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """(a, b, c) of the line ax + by + c = 0 through most of the points, with a unit normal."""
    drawn = np.zeros(shape, np.uint8)
    drawn[points[:, 1].astype(int), points[:, 0].astype(int)] = 1
    lines = cv2.HoughLines(drawn, 2, np.pi / 180, _SEARCH_SIDE // 12)
    if lines is None or not len(lines):
        return None
    distance, angle = lines.reshape(-1, 2)[0]
    near = points[np.abs(points @ [np.cos(angle), np.sin(angle)] - distance) < 4]
    along_x, along_y, x, y = cv2.fitLine(near, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
    return np.array([-along_y, along_x, along_y * x - along_x * y], float)


def _is_worth_flattening(outline: np.ndarray, tones: np.ndarray) -> bool:
    """Not if there may be more paper outside it, as around a pasted slip or beside a second sheet."""
    inside = cv2.fillConvexPoly(np.zeros_like(tones), outline.astype(np.int32), (1,)) > 0
    sides = np.roll(outline, -1, axis=0) - outline
    sides /= np.hypot(*sides.T)[:, None]
    is_square = np.abs((sides * np.roll(sides, 1, axis=0)).sum(1)).max() < np.radians(_SQUARE_DEGREES)
    if is_square and inside.mean() > 0.6:
        return False
    paper = float(np.median(tones[inside]))
    like_paper = (tones > (0.75 if is_square else 0.92) * paper) & (is_square | (tones < 1.08 * paper)) & ~inside
    plain = cv2.morphologyEx(like_paper.view(np.uint8), cv2.MORPH_OPEN, np.ones((41, 41), np.uint8))
    return bool(np.count_nonzero(plain) < 0.15 * np.count_nonzero(inside))


def _support(outline: np.ndarray, tones: np.ndarray) -> float:
    """The share of its weakest side along which the tone steps."""
    shares = []
    for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        across = 4 * np.array([start[1] - end[1], end[0] - start[0]]) / np.hypot(*(end - start))
        points = np.linspace(start, end, 60)
        points = points[((points >= 5) & (points < np.array(tones.shape[::-1]) - 5)).all(1)]
        inner, outer = (tones[*np.rint(points + way * across).astype(int).T[::-1]].astype(int) for way in (1, -1))
        shares.append(np.count_nonzero(np.abs(inner - outer) >= _LEAST_STEP) / max(len(points), 20))
    return float(min(shares) + 0.1 * np.mean(shares))


def _aspect(outline: np.ndarray, shape: tuple[int, ...]) -> float:
    """The sheet's true width over its height, for a pinhole camera aimed at the picture's centre."""
    focal = _FOCAL_LENGTH * np.hypot(shape[0], shape[1])
    camera = np.array([[focal, 0, shape[1] / 2], [0, focal, shape[0] / 2], [0, 0, 1]])
    rays = mapped(outline, np.linalg.inv(camera)).astype(np.float32)
    axes = cv2.getPerspectiveTransform(corners(0, 0, 1, 1).astype(np.float32), rays)
    return float(np.linalg.norm(axes[:, 0]) / np.linalg.norm(axes[:, 1]))

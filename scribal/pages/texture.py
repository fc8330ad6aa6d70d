"""Texture codes: a byte for each pixel that says how its neighbourhood looks. Images are (n, height, width)."""

import cv2
import numpy as np

from scribal.pages.contours import otsu_ink

CODES = 256
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))  # clockwise, in a 3 x 3 window
_ROUNDING = 0.01  # grey levels; a flat patch's Fourier coefficients are zero but for this
_SMALLEST_COMPONENT = 16  # pixels along its longer side, at 300 dpi; below it are dots and specks


def component_images(page: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each connected piece of ink alone, dark on white and resized to a square, and its centre on the page."""
    ink, images, centres = otsu_ink(page), [], []
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number in reversed(range(len(outlines))):  # from the top of the page
        x, y, width, height = cv2.boundingRect(outlines[number])
        is_hole = family[0, number, 3] >= 0
        if is_hole or max(width, height) < _SMALLEST_COMPONENT:
            continue
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, [outlines[number]], 0, (255,), cv2.FILLED, offset=(-x, -y))
        alone = 255 - inside * ink[y : y + height, x : x + width]
        images.append(cv2.resize(alone, (size, size), interpolation=cv2.INTER_AREA))
        centres.append((x + width / 2, y + height / 2))
    return np.array(images, np.uint8).reshape(-1, size, size), np.array(centres).reshape(-1, 2)


def neighbour_codes(images: np.ndarray, margin: int = 0) -> np.ndarray:
    """A bit for each of the eight neighbours that is brighter than the pixel by at least `margin`.

    With no margin this is the local binary pattern (Ojala, 1996). The outermost pixels have no code.
    """
    _, height, width = images.shape
    values = images.astype(np.int16)
    least = values[:, 1:-1, 1:-1] + np.int16(margin)
    codes = np.zeros(least.shape, np.uint8)
    for bit, (top, left) in enumerate(_NEIGHBOURS):
        neighbours = values[:, top : top + height - 2, left : left + width - 2]
        codes += (neighbours >= least).view(np.uint8) * np.uint8(1 << bit)
    return codes


def phase_codes(images: np.ndarray, window: int) -> np.ndarray:
    """Local phase quantisation (Ojansivu and Heikkilä, 2008), where the whole window fits.

    The bits are the signs of the real and imaginary parts of the window's four lowest Fourier coefficients.
    """
    count, height, width = images.shape
    reach = window // 2
    angles = 2 * np.pi * np.arange(-reach, reach + 1) / (2 * reach + 1)
    flat, cosine, sine = np.ones(len(angles)), np.cos(angles), np.sin(angles)
    stacked = images.reshape(count * height, width).astype(np.float32)

    def filtered(along_x: np.ndarray, along_y: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(stacked, -1, along_x, along_y)

    cos_cos, sin_sin = filtered(cosine, cosine), filtered(sine, sine)
    sin_cos, cos_sin = filtered(sine, cosine), filtered(cosine, sine)
    parts = (
        *(filtered(cosine, flat), filtered(-sine, flat)),  # across
        *(filtered(flat, cosine), filtered(flat, -sine)),  # down
        *(cos_cos - sin_sin, -sin_cos - cos_sin),  # and along both diagonals
        *(cos_cos + sin_sin, cos_sin - sin_cos),
    )
    codes = np.zeros(stacked.shape, np.uint8)
    for bit, part in enumerate(parts):
        codes += (part > _ROUNDING).view(np.uint8) * np.uint8(1 << bit)
    return codes.reshape(images.shape)[:, reach : height - reach, reach : width - reach]


def zone_histograms(codes: np.ndarray, zones: int, bins: int) -> np.ndarray:
    """(n, zones * zones * bins): how often the codes of each bin occur in each cell of a square grid."""
    count, height, width = codes.shape
    zone = (np.arange(height) * zones // height)[:, None] * zones + np.arange(width) * zones // width
    cells = zones * zones * bins
    places = (np.arange(CODES) * bins // CODES).take(codes) + zone * bins
    places += (np.arange(count) * cells)[:, None, None]
    return np.bincount(places.ravel(), minlength=count * cells).reshape(count, cells)

"""What the line finder is shown, which is how much darker than its paper each pixel is, and what it answers."""

import cv2
import numpy as np

STRIDE = 4  # pixels of the network's input to one cell of its maps
USUAL_HEIGHT = 17  # pixels; the network is trained on lines from about half to thrice this height
_PAPER_WINDOW = 13  # pixels; wider marks count as paper, which hides tables, borders and shadows
_FAINTEST = 30  # of 255; a page with nothing darker is not amplified further, or grain would look like ink

# The output's channels. The direction is that of the upright line, from left to right, with y downward.
CLASSES = slice(0, 3)  # logits of other, handwritten and printed
CORE = 3  # logit of the middle band of a line
DIRECTION = slice(4, 6)  # cosine and sine; short where the network cannot tell up from down
AXIS = slice(6, 8)  # those of twice the angle
HEIGHT = 8  # logarithm of the line's height over USUAL_HEIGHT


def contrast(page: np.ndarray, window: int = _PAPER_WINDOW) -> np.ndarray:
    """uint8, as a share of 255. Stains and shadows multiply the light, so a ratio removes them."""
    paper = cv2.morphologyEx(page, cv2.MORPH_CLOSE, np.ones((window, window), np.uint8))
    return cv2.divide(cv2.subtract(paper, page), cv2.max(paper, np.full_like(paper, 48)), scale=255)


def network_input(page: np.ndarray) -> np.ndarray:
    """float32, with the darkest ink near 1."""
    marks = contrast(page)
    counts = np.bincount(marks[::2, ::2].ravel(), minlength=256).cumsum()
    darkest = max(int(np.searchsorted(counts, 0.998 * counts[-1])), _FAINTEST)
    return cv2.LUT(marks, (np.arange(256, dtype=np.float32) / darkest).clip(0, 1.5))

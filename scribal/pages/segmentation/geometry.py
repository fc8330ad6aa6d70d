"""Images that remember where they came from. A frame is the (3, 3) homography from the source's pixels to theirs."""

from dataclasses import dataclass, field

import cv2
import numpy as np

_BARELY_SMALLER = 0.7  # above this scale no stroke is skipped, and averaging areas would only take longer


@dataclass(frozen=True)
class Framed:
    image: np.ndarray
    frame: np.ndarray = field(default_factory=lambda: np.eye(3))

    def resized(self, scale: float) -> Framed:
        image, matrix = self.image, np.eye(3)
        while scale <= 0.5 and min(image.shape) >= 2:  # exact halving is several times as fast as any other factor
            height, width = (side // 2 for side in image.shape)
            image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            matrix, scale = scaling(0.5, 0.5) @ matrix, 2 * scale
        height, width = (max(1, round(side * scale)) for side in image.shape)
        if (height, width) != image.shape:
            matrix = scaling(width / image.shape[1], height / image.shape[0]) @ matrix
            mode = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR if scale > _BARELY_SMALLER else cv2.INTER_AREA
            image = cv2.resize(image, (width, height), interpolation=mode)
        return Framed(image, matrix @ self.frame)

    def cropped(self, low: np.ndarray, high: np.ndarray) -> Framed:
        """Between two (x, y) corners, as far as they lie within the image; never empty."""
        size = np.array(self.image.shape[::-1])
        left, top = np.floor(low).clip(0, size - 1).astype(int)
        right, bottom = np.ceil(high).clip([left + 1, top + 1], size).astype(int)
        return Framed(self.image[top:bottom, left:right], shift(-left, -top) @ self.frame)

    def turned(self, quarters: int) -> Framed:
        """Anticlockwise, by 1, 2 or 3 quarter turns."""
        turn = levelling(quarters * np.pi / 2).round()
        outline = mapped(corners(0, 0, self.image.shape[1] - 1, len(self.image) - 1), turn)
        code = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[quarters - 1]
        return Framed(cv2.rotate(self.image, code), shift(*-outline.min(0)) @ turn @ self.frame)

    def levelled(self, angle: float, points: np.ndarray, margin: float = 0) -> Framed:
        """Turned so that lines at this angle are level, and cropped around (n, 2) points in its present pixels."""
        level = mapped(points, levelling(angle))
        frame = shift(*-np.floor(level.min(0) - margin)) @ levelling(angle) @ self.frame
        width, height = (np.ptp(level, axis=0) + 2 * margin).astype(int) + 2
        return Framed(self.seen_in(frame, (height, width)), frame)

    def trimmed(self, margin: int = 2) -> Framed:
        """What is not 0, in a margin of zeros."""
        left, top, width, height = cv2.boundingRect(self.image)
        kept = np.pad(self.image[top : top + height, left : left + width], margin)
        return Framed(kept, shift(margin - left, margin - top) @ self.frame)

    def seen_in(self, frame: np.ndarray, shape: tuple[int, ...], labels: bool = False) -> np.ndarray:
        """Warped into another frame. Beyond its edge, `labels` are 0 and a picture repeats its last pixels."""
        matrix = frame @ np.linalg.inv(self.frame)
        flags = cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR
        border = cv2.BORDER_CONSTANT if labels else cv2.BORDER_REPLICATE
        if np.allclose(matrix[2] / matrix[2, 2], [0, 0, 1], atol=1e-9):
            return cv2.warpAffine(self.image, matrix[:2] / matrix[2, 2], shape[::-1], flags=flags, borderMode=border)
        return cv2.warpPerspective(self.image, matrix, shape[::-1], flags=flags, borderMode=border)

    def in_source(self, points: np.ndarray) -> np.ndarray:
        return mapped(points, np.linalg.inv(self.frame))


def mapped(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(n, 2) x and y, through a homography."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[:, :2] / moved[:, 2:]


def scaling(across: float, down: float) -> np.ndarray:
    """As `cv2.resize` moves the pixels' centres."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def levelling(angle: float) -> np.ndarray:
    """The turn that makes a line at this angle (radians, y downward) run from left to right."""
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def corners(left: float, top: float, width: float, height: float) -> np.ndarray:
    """(4, 2), clockwise from the top left."""
    return np.array([(0, 0), (width, 0), (width, height), (0, height)]) + np.array([left, top], float)


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = values.argsort()
    reached = weights[order].cumsum()
    return float(values[order][np.searchsorted(reached, reached[-1] / 2)])

"""What is on and around a page and is not writing. Each function gives a uint8 image of `shape`; marks are on white."""

from collections.abc import Callable

import cv2
import numpy as np

from scribal.pages.scenes.lettering import choose_typeface, printed_line
from scribal.pages.scenes.scene import Scene, log_uniform, smooth_noise

Shape = tuple[int, ...]
Painter = Callable[[Shape, np.random.Generator], np.ndarray]


def ruling(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Ruled, squared, dashed or dotted paper."""
    image = np.full(shape, 255, np.uint8)
    pitch, tone, width = rng.integers(12, 60), rng.integers(60, 235), rng.integers(1, 3)
    rows, columns = (np.arange(side) % pitch < width for side in shape)
    style = rng.random()
    if style < 0.15:
        image[np.ix_(rows, columns)] = tone // 2
    elif style < 0.3:
        image[np.ix_(rows, np.arange(shape[1]) % rng.integers(5, 12) < 3)] = tone
    else:
        image[rows] = tone
        image[:, columns if style < 0.55 else rng.integers(shape[1], size=2)] = tone
    return image


def dust(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """From a few specks to a snowstorm."""
    grain = smooth_noise(shape, log_uniform(1, 6, rng), rng)
    return _grey(255 - (grain - rng.uniform(0.9, 3)) * rng.uniform(150, 900))


def stains(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    blots = _clouds(shape, log_uniform(30, 200, rng), rng) - rng.uniform(0, 1.5)
    darkness = (blots * log_uniform(1, 20, rng)).clip(0, 1) + rng.random() * np.exp(-((blots * 12) ** 2))
    return _grey(255 - rng.uniform(20, 90) * darkness)


def fibres(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    across = smooth_noise(shape, (log_uniform(1.5, 4, rng), log_uniform(2, 20, rng)), rng)
    down = smooth_noise(shape, (log_uniform(2, 20, rng), log_uniform(1.5, 4, rng)), rng)
    return _grey(235 + rng.uniform(2, 11) * (across + down))


def picture(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Shading with hard edges, as in a photograph or a painting."""
    tones = _clouds(shape, log_uniform(20, 150, rng), rng)
    patches = np.floor(_clouds(shape, log_uniform(15, 100, rng), rng) * 1.5) % 3
    return _grey(rng.uniform(60, 170) + 40 * tones + rng.uniform(0, 40) * patches)


def halftone(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """A picture in dots, or engraved in lines."""
    rows, columns = np.indices(shape, np.float32) * (2 * np.pi / log_uniform(2.5, 14, rng))
    angle = rng.choice([0, np.pi / 4, rng.uniform(0, np.pi)])
    screen = np.sin(rows * np.cos(angle) + columns * np.sin(angle) + rng.choice([0, 3]) * smooth_noise(shape, 40, rng))
    if rng.random() < 0.65:
        screen = (screen + np.sin(columns * np.cos(angle) - rows * np.sin(angle))) / 2
    return _grey(128 + 3 * (picture(shape, rng) - 120.0 + 120 * screen))


def drawing(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Long curves, boxes and circles: flourishes, creases, diagrams and sketches."""
    image = np.full(shape, 255, np.uint8)
    tone, width = (int(rng.integers(170)),), int(rng.integers(1, 4))
    for _ in range(rng.integers(1, 9)):
        x, y = (int(rng.integers(side)) for side in shape[::-1])
        reach, tall = (int(log_uniform(15, 200, rng)) for _ in range(2))
        style = rng.random()
        if style < 0.2:
            cv2.rectangle(image, (x, y), (x + reach, y + tall), tone, width)
        elif style < 0.35:
            cv2.ellipse(image, (x, y), (reach, tall), 0, 0, 360, tone, width, cv2.LINE_AA)
        else:
            knots = rng.normal(0, reach / 2 + 20, (rng.integers(2, 8), 2)).cumsum(0) + np.array([x, y])
            curve = cv2.resize(knots, (2, 200), interpolation=cv2.INTER_CUBIC) if style < 0.85 else knots
            cv2.polylines(image, [(16 * curve).astype(np.int32)], False, tone, width, cv2.LINE_AA, shift=4)
    return image


def seal(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """A round stamp: lettering between two rings, around a device."""
    radius = 110
    band = Scene(255 - (255 - halftone((radius, 600), rng)) * (rng.random() < 0.6))
    band.image[radius - 42 :] = 255
    band.paste(printed_line(choose_typeface(rng), 30, rng, rng.random()).scaled(0.8), 0, radius - 38)
    band.image[radius - 45 : radius - 42] = band.image[-4:] = 0
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    polar = cv2.rotate(255 - band.image, cv2.ROTATE_90_COUNTERCLOCKWISE)
    disc = 255 - cv2.warpPolar(polar, (2 * radius, 2 * radius), (radius, radius), radius, flags)
    stamp = Scene(disc).scaled(rng.uniform(0.35, 1), rng.uniform(0.35, 1)).faded(rng.uniform(0.4, 1))
    page = Scene.blank(*shape)
    page.paste(stamp, int(rng.integers(shape[1])) - radius // 2, int(rng.integers(shape[0])) - radius // 2)
    return page.image


def wood(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    grain = smooth_noise(shape, (log_uniform(2, 8, rng), log_uniform(40, 300, rng)), rng)
    rings = np.sin(np.arange(shape[0])[:, None] / log_uniform(2, 12, rng) + 4 * smooth_noise(shape, (90, 300), rng))
    return _grey(rng.uniform(70, 160) + rng.uniform(6, 22) * grain + rng.uniform(0, 20) * rings)


def cloth(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Checked or striped."""
    pitch = rng.integers(5, 70)
    rows, columns = (np.arange(side) // pitch % 2 for side in shape)
    checks = rows[:, None] + rng.integers(2) * columns
    return _grey(rng.uniform(130, 215) - rng.uniform(20, 60) * checks + 8 * smooth_noise(shape, 2, rng))


def granite(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    return _grey(rng.uniform(60, 170) + rng.uniform(15, 55) * smooth_noise(shape, log_uniform(1.5, 10, rng), rng))


def marble(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    veins = np.exp(-((_clouds(shape, log_uniform(30, 200, rng), rng) * rng.uniform(4, 15)) ** 2))
    return _grey(rng.uniform(120, 210) * (1 - rng.uniform(0.3, 0.8) * veins))


MARKS: tuple[Painter, ...] = (ruling, ruling, dust, stains, stains, fibres, drawing, seal)  # these lie over writing
SURFACES: tuple[Painter, ...] = (wood, cloth, granite, marble)
PICTURES: tuple[Painter, ...] = (picture, halftone, halftone, dust)


def show_through(reverse: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The other side of the sheet, from its ink on white."""
    blurred = cv2.GaussianBlur(cv2.flip(reverse, 1), (0, 0), rng.uniform(0.8, 2))
    return Scene(blurred).faded(rng.uniform(0.1, 0.4)).image


def _clouds(shape: Shape, cell: float, rng: np.random.Generator) -> np.ndarray:
    return sum((0.45**octave * smooth_noise(shape, cell / 2.5**octave, rng) for octave in range(3)), np.zeros(shape))


def _grey(values: np.ndarray) -> np.ndarray:
    return values.clip(0, 255).astype(np.uint8)

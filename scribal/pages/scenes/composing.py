"""Pages put together from real lines of handwriting, generated lettering and pictures."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from scribal.formats.page_xml import TextLine
from scribal.pages.scenes.clutter import PICTURES, SURFACES
from scribal.pages.scenes.lettering import EM, choose_typeface, penned_line, printed_line
from scribal.pages.scenes.scene import Scene, log_uniform, moved, smooth_noise

Source = Callable[[int], Scene]  # gives a line about this many pixels wide, and about EM high


def cut_lines(page: Scene) -> list[Scene]:
    """The level lines of a real page, each on white and at about the size of generated ones."""
    paper = cv2.morphologyEx(page.image, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8))
    flat = cv2.divide(page.image, paper, scale=270)  # above 255, so that the paper's grain turns white
    darkest = min(float(np.percentile(flat[::3, ::3], 0.3)), 220)
    flat = Scene(flat).faded(225 / (255 - darkest)).image
    strips = []
    for line in page.lines:
        left, top, width, height = cv2.boundingRect(line.polygon.clip(0).astype(np.int32))
        strip = flat[top : top + height, left : left + width]
        if width > 2 * height > 16 and strip.size:
            line = moved(line, np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]))
            inside = cv2.fillPoly(np.zeros_like(strip), [line.polygon.astype(np.int32)], (1,))
            strips.append(Scene(np.where(inside, strip, 255).astype(np.uint8), [line]))
    heights = [len(strip.image) for strip in strips]
    return [strip.scaled(1.3 * EM / float(np.median(heights))) for strip in strips]


def composed_page(real: Sequence[Sequence[Scene]], side: int, rng: np.random.Generator) -> Scene:
    """A square of paragraphs, form fields and pictures. `real` holds the `cut_lines` of each real page."""
    page = Scene.blank(side, side)
    top = int(rng.integers(30))
    while top < side - EM:
        style = rng.random()
        if style < 0.1:
            block = _picture(side, rng)
        elif style < 0.19:
            block = _stamp(_handwriting(real, rng), rng)
        elif style < 0.3:
            block = _lone_words(_print(rng) if rng.random() < 0.3 else _handwriting(real, rng), side, rng)
        elif style < 0.45:
            block = _form([_print(rng), _handwriting(real, rng)], side, rng)
        else:
            block = _paragraph(_print(rng) if style < 0.62 else _handwriting(real, rng), side, rng)
        if rng.random() < 0.08:
            block = block.scaled(0.6).rotated(float(rng.choice([90, -90, rng.uniform(-30, 30)])))
        page.paste(block, int(rng.integers(max(1, side - block.image.shape[1]))), top)
        top += len(block.image) + int(log_uniform(8, 90, rng)) - 12
    return page


def _print(rng: np.random.Generator) -> Source:
    typeface, wear = choose_typeface(rng), max(0, rng.uniform(-1, 1))
    return partial(_lettered, partial(printed_line, typeface, rng=rng, wear=wear))


def _handwriting(real: Sequence[Sequence[Scene]], rng: np.random.Generator) -> Source:
    if not real or rng.random() < 0.42:
        return partial(_lettered, partial(penned_line, choose_typeface(rng, for_pen=True), rng=rng))
    strips = real[int(rng.integers(len(real)))]
    mirrored, broadening = rng.random() < 0.1, int(rng.integers(-2, 5))

    def source(width: int) -> Scene:
        strip = _shortened(strips[int(rng.integers(len(strips)))], width)
        if broadening > 0:
            strip.image = _in_felt_tip(strip.image, broadening)
        return strip.mirrored() if mirrored else strip

    return source


def _in_felt_tip(image: np.ndarray, broadening: int) -> np.ndarray:
    """Black and even, so that boldness is no sign of print."""
    large = cv2.resize(image, None, fx=2, fy=2)
    black = cv2.threshold(large, 0, 255, cv2.THRESH_OTSU)[1]
    black = cv2.erode(black, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (broadening, broadening)))
    return cv2.resize(black, image.shape[::-1], interpolation=cv2.INTER_AREA)


def _lettered(draw: Callable[[int], Scene], width: int) -> Scene:
    return draw(max(1, 2 * width // EM))


def _shortened(strip: Scene, width: int) -> Scene:
    (line,) = strip.lines
    baseline = line.baseline
    if baseline is not None:
        ends = np.linspace(baseline[0, 0], min(width, baseline[-1, 0]), 4)
        baseline = np.column_stack([ends, np.interp(ends, *baseline.T)])
    return Scene(strip.image[:, :width], [TextLine(np.minimum(line.polygon, [width, np.inf]), baseline, line.zone)])


def _paragraph(source: Source, side: int, rng: np.random.Generator) -> Scene:
    scale, spacing, count = log_uniform(0.45, 1.2, rng), rng.uniform(0.85, 1.6), int(log_uniform(1, 8, rng))
    width = int(side * rng.uniform(0.5, 1))
    lines = [source(int(width / scale * rng.uniform(0.7, 1))).scaled(scale) for _ in range(count)]
    pitch = int(spacing * np.median([len(line.image) for line in lines]))
    block = Scene.blank(pitch * (count - 1) + len(lines[-1].image), max(line.image.shape[1] for line in lines))
    for number, line in enumerate(lines):
        block.paste(line, 0, number * pitch)
    return block.faded(rng.uniform(0.5, 1))


def _form(sources: Sequence[Source], side: int, rng: np.random.Generator) -> Scene:
    """Rows in which printed labels and short written answers take turns."""
    scales = log_uniform(0.4, 0.8, rng), log_uniform(0.6, 1.2, rng)
    strengths = rng.uniform(0.5, 1, 2)
    pitch, rows = int(scales[1] * EM * rng.uniform(1.3, 2.2)), int(rng.integers(1, 4))
    block = Scene.blank(pitch * rows + 10, side)
    for row in range(1, rows + 1):
        left, turn = int(rng.integers(100)), int(rng.integers(2))
        while left < side - 60:
            entry = sources[turn](int(log_uniform(50, 350, rng))).scaled(scales[turn]).faded(strengths[turn])
            block.paste(entry, left, row * pitch - len(entry.image) + 8 * turn)
            if turn and rng.random() < 0.5:
                block.image[row * pitch - 4, left : left + entry.image.shape[1] + 30 : rng.choice([1, 4])] = 60
            left += entry.image.shape[1] + int(log_uniform(15, 200, rng))
            turn = 1 - turn
    return block


def _lone_words(source: Source, side: int, rng: np.random.Generator) -> Scene:
    block = Scene.blank(4 * EM, side)
    for left in range(20, side - 150, 210):
        block.paste(source(int(rng.integers(55, 130))).scaled(rng.uniform(0.7, 1.1)), left, 3 * EM // 2)
    return block


def _stamp(handwriting: Source, rng: np.random.Generator) -> Scene:
    """A rubber stamp's few lines, blotchy, half faded and askew, perhaps filled in by hand."""
    typeface, wear, narrowing = choose_typeface(rng), rng.uniform(0.5, 1.5), rng.uniform(0.55, 1)
    block, count = Scene.blank(5 * EM, 14 * EM), int(rng.integers(1, 5))
    for row in range(count):
        line = printed_line(typeface, int(rng.integers(5, 22)), rng, wear).scaled(narrowing, 1)
        line.image = cv2.erode(line.image, np.ones(rng.integers(1, 4, 2), np.uint8))
        block.paste(line, int(rng.integers(2 * EM)), row * EM)
    pressure = 0.7 + 0.25 * smooth_noise(block.image.shape, 70, rng) + 0.15 * smooth_noise(block.image.shape, 5, rng)
    block.image = (255 - (255 - block.image) * pressure.clip(0.1, 1)).astype(np.uint8)
    block.image = block.image[: (count + 1) * EM + 15]
    if rng.random() < 0.6:
        block.paste(handwriting(int(rng.integers(100, 300))), int(rng.integers(6 * EM)), count * EM - 5)
    return block.scaled(log_uniform(0.35, 0.8, rng)).rotated(rng.normal(0, 8)).faded(rng.uniform(0.5, 1))


def _picture(side: int, rng: np.random.Generator) -> Scene:
    painters = PICTURES + SURFACES
    paint = painters[rng.integers(len(painters))]
    return Scene(paint((int(rng.integers(90, 300)), int(rng.integers(150, side))), rng))

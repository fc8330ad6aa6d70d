"""Draws the README's picture from a generated page: `python docs/messy_page.py examples/known`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from scribal.corpora.document import Document
from scribal.corpora.synthetic import sheet_as_page
from scribal.methods.handwriting import find_handwriting
from scribal.pages import rescans
from scribal.pages.scenes import clutter
from scribal.pages.scenes.lettering import plain_typeface, printed_line
from scribal.pages.scenes.scene import Scene
from scribal.recognition.examiner import Examiner

COLOURS = (178, 114, 0), (0, 94, 213)  # blue, green, red: the first two of the overlay report
WHITE = 255, 255, 255
WIDTH = 1500


def written(writer: int) -> Scene:
    page = sheet_as_page(writer, 5)  # a sheet that is not enrolled
    return Scene(cv2.convertScaleAbs(page, alpha=255 / float(np.percentile(page, 30))))


def messy_page(rng: np.random.Generator) -> np.ndarray:
    """Two hands, print, a picture and stains, photographed on a table."""
    first, second = written(2), written(7)
    sheet = Scene.blank(1080, first.image.shape[1] + 420)
    for row in range(4):
        sheet.paste(printed_line(plain_typeface(), 75, rng).scaled(0.6), 70, 60 + 42 * row)
    sheet.paste(first, 30, 240)
    sheet.paste(second, 380, 640)
    sheet.paste(Scene(clutter.halftone((300, 280), rng)), sheet.image.shape[1] - 340, 270)
    sheet.paste(Scene(clutter.stains(sheet.image.shape, rng)).faded(0.5), 0, 0)
    return rescans.photographed(sheet.image)


def names_on(page: np.ndarray, known: str) -> list[str]:
    with TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/page.png", page)
        examiner = Examiner(f"{folder}/writers.gallery")
        examiner.enroll(known)
        (answer,) = examiner.identify(f"{folder}/page.png")
    return [hand["writer"] or hand["decision"] for hand in answer["hands"]]


def marked(page: np.ndarray, names: list[str]) -> np.ndarray:
    hands = find_handwriting(Document([page])).hands
    picture = cv2.cvtColor(page, cv2.COLOR_GRAY2BGR)
    tinted = picture.copy()
    for hand, colour in zip(hands, COLOURS, strict=True):
        cv2.fillPoly(tinted, [line.polygon.astype(np.int32) for line in hand.lines], colour)
    picture = cv2.addWeighted(picture, 0.65, tinted, 0.35, 0)
    for hand, colour, name in zip(hands, COLOURS, names, strict=True):
        corners = np.concatenate([line.polygon for line in hand.lines])
        right, middle = int(corners[:, 0].min()) - 20, int(corners[:, 1].mean())
        (width, height), _ = cv2.getTextSize(name, cv2.FONT_HERSHEY_DUPLEX, 2.6, 5)
        cv2.rectangle(picture, (right - width - 50, middle - height), (right, middle + height), colour, cv2.FILLED)
        cv2.putText(picture, name, (right - width - 25, middle + height // 2), cv2.FONT_HERSHEY_DUPLEX, 2.6, WHITE, 5)
    return picture


if __name__ == "__main__":
    page = messy_page(np.random.default_rng(0))
    gap = np.full((len(page), 40, 3), WHITE, np.uint8)
    both = np.hstack([cv2.cvtColor(page, cv2.COLOR_GRAY2BGR), gap, marked(page, names_on(page, sys.argv[1]))])
    scale = WIDTH / both.shape[1]
    small = cv2.resize(both, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(Path(__file__).with_name("messy-page.jpg")), small, [cv2.IMWRITE_JPEG_QUALITY, 82])

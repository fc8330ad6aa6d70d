"""The handwritten part of a corpus's page. Printed prompts and name fields go no further than here."""

from pathlib import Path

import numpy as np

from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.pages.layout import between_rules

_SHEET_ASPECT = 1.35  # A4 is 1.41 times as high as wide


def handwritten_part(page: np.ndarray, sample: Sample, path: Path) -> np.ndarray:
    if sample.box:
        left, top, right, bottom = sample.box
        if bottom > 1.02 * len(page) or top >= min(bottom, len(page)) or left >= min(right, page.shape[1]):
            raise UnreadableFile(path, "it does not fit its boxes in lines.txt; use the form as it was published")
        return page[top:bottom, left:right]
    if sample.printed and len(page) > _SHEET_ASPECT * page.shape[1]:
        if (written := between_rules(page)) is None or not written.size:
            raise UnreadableFile(path, "the rules around its printed text were not found; crop it to the handwriting")
        return written
    return page

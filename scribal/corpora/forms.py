"""The handwritten part of a page: the user's box, or a form's. Printed prompts and names stop here."""

from pathlib import Path

import numpy as np

from scribal.corpora.columns import Corners
from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.formats.image import viewer_scale
from scribal.pages.layout import between_rules

_SHEET_ASPECT = 1.35  # A4 is 1.41 times as high as wide
# Shares of an IAM form's height: from the rule below its prompt to the one above its name, and to the sheet's foot.
_CLOSED_FIELD, _OPEN_FIELD = (0.4, 0.8), 0.7
_LEAST_FIELD = 0.2  # of any form's height; less is the gap between two lines of ruled paper
_OVERHANG = 1.02  # boxes that reach further below a form were measured on a larger copy


def handwritten_part(page: np.ndarray, sample: Sample, path: Path) -> np.ndarray:
    """The sample's box, the stretch between a form's rules, or else the whole page."""
    if sample.box:
        left, top, right, bottom = box_in_page(page, sample, path)
        return page[top:bottom, left:right]
    if sample.printed and is_whole_sheet(page):
        written = between_rules(page)
        if written is None or len(written) < _LEAST_FIELD * len(page):
            raise UnreadableFile(path, "the rules around its printed text were not found; crop it to the handwriting")
        return written
    return page


def is_whole_sheet(page: np.ndarray) -> bool:
    return len(page) > _SHEET_ASPECT * page.shape[1]


def has_form_rules(page: np.ndarray) -> bool:
    """Whether a sheet has IAM's large field below a prompt between two rules, and is no ruled paper or letterhead."""
    below_a_rule, above_a_rule = between_rules(page), between_rules(np.flipud(page).copy())
    if below_a_rule is None or above_a_rule is None:
        return False
    field, other = len(below_a_rule) / len(page), len(above_a_rule) / len(page)
    if abs(field - other) < 0.02:  # the field is also the tallest stretch above a rule: the one over the name
        return _CLOSED_FIELD[0] < field < _CLOSED_FIELD[1]
    # Some copies have the name blanked. Then two rules leave a third stretch, where a letterhead's one leaves none.
    return field > _OPEN_FIELD and field + other < 0.96


def box_in_page(page: np.ndarray, sample: Sample, path: Path) -> Corners:
    """The sample's box in the pixels of `page`, which is what `read_page` gave. With no box, the whole page."""
    height, width = page.shape[:2]
    if not sample.box:
        return 0, 0, width, height
    x_scale, y_scale = (1.0, 1.0) if sample.printed else viewer_scale(path, sample.page or 1)
    left, right = (round(x / x_scale) for x in sample.box[::2])
    top, bottom = (round(y / y_scale) for y in sample.box[1::2])
    is_outside = top >= min(bottom, height) or left >= min(right, width)
    if sample.printed and (is_outside or bottom > _OVERHANG * height):
        raise UnreadableFile(path, "it does not fit its boxes in lines.txt; use the form as it was published")
    if is_outside:
        size = f"{round(width * x_scale)} x {round(height * y_scale)}"
        raise UnreadableFile(path, f"its box lies outside the page of {size} pixels; write 'x y width height'")
    return left, top, min(right, width), min(bottom, height)

"""IAM's scanned forms, and the lines, sentences and words cut from them."""

import re
from collections import defaultdict
from contextlib import suppress

from scribal.corpora.columns import Corners
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample, evenly
from scribal.errors import UnreadableFile

FORM = r"(?P<form>[a-z]\d\d-\d{3}[a-z]?)"
IAM_FILE = FORM + r"(?:(?P<line>-\d\d)|(?P<sentence>-s\d\d-\d\d)|(?P<word>-\d\d-\d\d))?\.\w+"
_PARTS = (None, "line", "sentence", "word")  # in order of preference; None is a whole form
_BOX_MARGIN = 10  # pixels
_SHEETS_EXAMINED = 3


def iam(listing: Listing) -> Manifest:
    """`forms/a01-000u.png`, `lines/a01/a01-000u/a01-000u-00.png`, `sentences/...` or `words/...`, with `ascii/` or
    `xml/`; or `<writer>/a01-000u.png`. Of forms, lines, sentences and words, the first that is there is read."""
    files = _largest_parts(listing)
    writers, boxes = _writers(listing, set(files.values())), _boxes(listing)
    whole = not any(_part(match) for path, match in listing.matching(IAM_FILE) if path in files)
    samples = [
        Sample(path, writers.get(form, ""), form, box=boxes.get(form) if whole else None, printed=whole)
        for path, form in files.items()
    ]
    return Manifest(listing.root, samples)


def is_iam(listing: Listing) -> bool:
    """Whether files that are named like IAM's may be read as such. Whole sheets would be cropped, so their names are
    not enough: IAM's tables must list them, or they must have its printed rules."""
    sheets = [sample for sample in iam(listing).samples if sample.printed]
    unlisted = [sample for sample in sheets if not sample.writer and not sample.box]
    if 2 * len(unlisted) <= len(sheets):
        return True
    from scribal.corpora.forms import has_form_rules, is_whole_sheet  # pen files do without OpenCV and Pillow
    from scribal.formats.image import read_page

    ruled = []
    for sample in evenly(unlisted, _SHEETS_EXAMINED):
        with suppress(UnreadableFile):  # reported when the corpus is read
            page = read_page(listing.root / sample.path)
            if is_whole_sheet(page):
                ruled.append(has_form_rules(page))
    return not ruled or 2 * sum(ruled) > len(ruled)


def is_offline_row(row: list[str]) -> bool:
    """IAM and IAM-OnDB both have a `forms.txt`, with the same form ids and other writers. This is a row of IAM's."""
    return len(row[1]) == 3 and len(row) > 3 and row[3] in ("prt", "all")


def _part(match: re.Match[str]) -> str | None:
    return next((part for part in _PARTS if part and match[part]), None)


def _largest_parts(listing: Listing) -> dict[str, str]:
    """Each file's form."""
    files = listing.matching(IAM_FILE)
    largest = min((_part(match) for _, match in files), key=_PARTS.index, default=None)
    return {path: match["form"] for path, match in files if _part(match) == largest}


def _writers(listing: Listing, forms: set[str]) -> dict[str, str]:
    writers = {form: writer for form, writer, *_ in sorted(listing.rows("forms.txt"), key=is_offline_row)}
    below = {path.rpartition("/")[2]: listing.root / path for path in listing.others}
    beside = listing.root.resolve().parent / "xml"
    for form in forms - writers.keys():
        with suppress(OSError), below.get(f"{form}.xml", beside / f"{form}.xml").open("rb") as file:
            if named := re.search(rb"""\bwriter-id=["'](\w+)""", file.read(4096)):
                writers[form] = named[1].decode()
    return writers


def _boxes(listing: Listing) -> dict[str, Corners]:
    """Around all the lines of each form, which leaves out the printed prompt above and the name below."""
    corners = defaultdict(list)
    for line, *values in listing.rows("lines.txt"):
        if len(values) >= 7 and all(value.isdecimal() for value in values[3:7]):
            x, y, width, height = map(int, values[3:7])
            corners[line.rpartition("-")[0]].append((x, y, x + width, y + height))
    boxes = {}
    for form, lines in corners.items():
        left, top, right, bottom = zip(*lines, strict=True)
        boxes[form] = max(0, min(left) - _BOX_MARGIN), min(top), max(right) + _BOX_MARGIN, max(bottom)
    return boxes

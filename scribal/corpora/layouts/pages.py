"""The page corpora."""

from collections import defaultdict

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample
from scribal.errors import UnreadableFile
from scribal.formats.table import read_table

_IAM_FORM = r"(?P<form>[a-z]\d\d-\d{3}[a-z]?)"
IAM_FILE = _IAM_FORM + r"(?P<part>(?:-\d\d){0,2})\.\w+"
CVL_FILE = r"(?P<writer>\d{4})-(?P<text>\d)(?P<part>-cropped|-\d+)?\.tiff?"
CEDAR_FILE = r"(?P<writer>\d{4})(?P<letter>[abc])[^/]*"
CEDAR_SIGNATURE = r"(?P<kind>original|forgeries)_(?P<writer>\d+)_\d+\.\w+"
NUMBERED_PAGE = r"(?P<writer>\d+)_(?P<page>[1-4])\.\w+"
_BOX_MARGIN = 10  # pixels


def iam(listing: Listing) -> Manifest:
    """`forms/a01-000u.png`, `lines/a01/a01-000u/a01-000u-00.png` or `words/...`, with `ascii/forms.txt` and
    `ascii/lines.txt`; or `<writer>/a01-000u.png`. Of forms, lines and words, the first that is there is read."""
    files = listing.matching(IAM_FILE)
    largest = min((len(match["part"]) for _, match in files), default=0)
    writers, boxes = {form: writer for form, writer, *_ in listing.rows("forms.txt")}, _iam_boxes(listing)
    forms = [(path, match["form"]) for path, match in files if len(match["part"]) == largest]
    whole = not largest
    return Manifest(
        listing.root,
        [
            Sample(path, writers.get(form, ""), form, box=boxes.get(form) if whole else None, printed=whole)
            for path, form in forms
        ],
    )


def _iam_boxes(listing: Listing) -> dict[str, tuple[int, int, int, int]]:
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


def cvl(listing: Listing) -> Manifest:
    """`0001-1-cropped.tif`, `lines/0001/0001-1-0.tif` or `pages/0001-1.tif` (writer, text), in any folders.
    The first of these that is there is read."""
    files = listing.matching(CVL_FILE)
    cropped = [file for file in files if (file[1]["part"] or "").lower() == "-cropped"]
    chosen = cropped or [file for file in files if file[1]["part"]] or files
    return Manifest(
        listing.root,
        [Sample(path, m["writer"], f"{m['writer']}-{m['text']}", printed=not m["part"]) for path, m in chosen],
    )


def cedar(listing: Listing) -> Manifest:
    """Letters, or words cut from them: `0001a.png`, `0001a_num1.png` (writer, letter a to c)."""
    files = listing.matching(CEDAR_FILE)
    return Manifest(listing.root, [Sample(path, m["writer"], m["writer"] + m["letter"].lower()) for path, m in files])


def cedar_signatures(listing: Listing) -> Manifest:
    """`full_org/original_<writer>_<n>.png` and `full_forg/forgeries_<writer>_<n>.png`."""
    files = listing.matching(CEDAR_SIGNATURE)
    return Manifest(
        listing.root, [Sample(path, m["writer"], forged=m["kind"].lower() != "original") for path, m in files]
    )


def quwi(listing: Listing) -> Manifest:
    """`<writer>_<page>.jpg` in any folders. As in the paper, only the free texts are read: pages 1 (Arabic) and 3."""
    files = listing.matching(NUMBERED_PAGE)
    manifest = Manifest(listing.root, [Sample(path, m["writer"]) for path, m in files if m["page"] in "13"])
    return manifest.noting("Only pages 1 and 3 were read, as in the paper; data.corpus=icdar2013 reads all four")


def icdar2013(listing: Listing) -> Manifest:
    """`<writer>_<page>.jpg` (or `.tif`) in any folders; `train_answers.csv` (`writer,male`) adds gender."""
    genders = {}
    if answers := listing.find("train_answers.csv"):
        for line, row in read_table(answers, required="male"):
            if row["male"] not in ("0", "1") or "writer" not in row:
                raise UnreadableFile(answers, f"line {line} is not a writer and 0 or 1; download it again")
            genders[row["writer"].lstrip("0")] = "male" if row["male"] == "1" else "female"
    files = listing.matching(NUMBERED_PAGE)
    return Manifest(
        listing.root, [Sample(path, m["writer"], gender=genders.get(m["writer"].lstrip("0"), "")) for path, m in files]
    )

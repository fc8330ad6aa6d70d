"""The pen corpora."""

import re
from contextlib import suppress

from scribal.corpora.layouts.iam import FORM, is_offline_row
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample, standard_label
from scribal.errors import ScribalError, UnreadableFile
from scribal.formats.inkml import parse_xml

_IAM_LINE = FORM + r"-\d\d\.xml"
_IAM_ORIGINAL = r"(?P<folder>[a-z]\d\d-\d{3})/strokes(?P<letter>[a-z]?)\.xml"
IAM_ONDB_FILE = f"{_IAM_LINE}|{_IAM_ORIGINAL}"
CASIA_FILE = r"(?P<folder>[^/]*(?:english|chinese|same)[^/]*)/(?P<writer>[^/]+)\.dta"
VNONDB_FILE = r"(?P<document>\d{8}_(?P<writer>\d{4})_[^/]+)\.inkml"
_HEAD_BYTES = 16384


def iam_ondb(listing: Listing) -> Manifest:
    """`lineStrokes/a01/a01-000/a01-000u-01.xml` with `forms.txt` (form, writer), or
    `original/a01/a01-000/strokesu.xml`; `writers.xml` adds gender and handedness."""
    originals = {match["folder"] + match["letter"]: path for path, match in listing.matching(_IAM_ORIGINAL)}
    rows = listing.rows("forms.txt")
    writers = {row[0]: row[1] for row in rows if not is_offline_row(row)}
    for form, path in originals.items():
        if named := re.search(r"""<Form\b[^>]*\bwriterID=["'](\w+)""", _head(listing, path)):
            writers[form] = named[1]
    forms = {path: match["form"] for path, match in listing.matching(_IAM_LINE)}
    forms = forms or {path: form for form, path in originals.items()}
    traits, samples = _iam_traits(listing), []
    for path, form in forms.items():
        writer = writers.get(form, "")
        gender, hand = traits.get(writer, ("", ""))
        samples.append(Sample(path, writer, form, gender=gender, handedness=hand))
    manifest = Manifest(listing.root, samples)
    if writers:
        unlabelled = [sample for sample in samples if not sample.writer]
        return manifest.without(unlabelled, "Forms with no writer, left out", lambda sample: sample.document)
    if rows:
        return manifest.noting("forms.txt is the scanned IAM's, whose writers are other people, so it was not used")
    return manifest


def _head(listing: Listing, path: str) -> str:
    with suppress(OSError), (listing.root / path).open("rb") as file:  # the file's reader reports it
        return file.read(_HEAD_BYTES).decode(errors="replace")
    return ""


def _iam_traits(listing: Listing) -> dict[str, tuple[str, str]]:
    if (path := listing.find("writers.xml")) is None:
        return {}
    try:
        writers = parse_xml(path.read_bytes()).iter("Writer")
    except (OSError, ValueError) as error:
        raise UnreadableFile(path, f"{error}; download it again or remove it") from error
    return {w.get("name", ""): _traits(w.get("Gender", ""), w.get("WritingType", "")) for w in writers}


def _traits(gender: str, hand: str) -> tuple[str, str]:
    return standard_label("gender", gender) or "", standard_label("handedness", hand) or ""


def casia(listing: Listing) -> Manifest:
    """`english1/<writer>.dta` and `english2/` (free text) beside a folder with `same` in its name (fixed text);
    likewise `chinese1/` and `chinese2/`. Of both languages, English is read; `casia-chinese` reads the other."""
    languages = {"chinese" in match["folder"].lower() for _, match in listing.matching(CASIA_FILE)}
    manifest = _casia(listing, chinese=languages == {True})
    if len(languages) > 1:
        return manifest.noting("Only the English pages were read; data.corpus=casia-chinese reads the Chinese ones")
    return manifest


def casia_chinese(listing: Listing) -> Manifest:
    """`chinese1/<writer>.dta` and `chinese2/` (free text) beside a folder with `chinese` and `same` in its name."""
    return _casia(listing, chinese=True)


def _casia(listing: Listing, chinese: bool) -> Manifest:
    """POSM section 6.8: the two free pages train and the fixed page tests."""
    files = [(path, m["folder"].lower(), m["writer"]) for path, m in listing.matching(CASIA_FILE)]
    files = [file for file in files if ("chinese" in file[1]) == chinese]
    folders = sorted({folder for _, folder, _ in files})
    fixed = [folder for folder in folders if "same" in folder]
    if len(folders) > 2 and not fixed:
        raise ScribalError(
            f"{listing.root}: which of {folders} holds the fixed text? Put 'same' in that folder's name."
        )
    tested = fixed or folders[1:]
    samples = [Sample(path, w, path[:-4], "test" if folder in tested else "train") for path, folder, w in files]
    manifest = Manifest(listing.root, samples)
    if tested and not fixed:
        return manifest.noting("The fixed-text page is missing, so page 1 trains and page 2 tests, unlike in the paper")
    return manifest


def vnondb(listing: Listing) -> Manifest:
    """`20140603_0004_BCCTC.inkml` (date, writer, text) in any folders; their annotations add gender and handedness."""
    samples = []
    for path, match in listing.matching(VNONDB_FILE):
        labels = dict(re.findall(r"<(Gender|Writing_Hand)>\s*(\w+)", _head(listing, path)))
        gender, hand = _traits(labels.get("Gender", ""), labels.get("Writing_Hand", ""))
        samples.append(Sample(path, match["writer"], match["document"], gender=gender, handedness=hand))
    return Manifest(listing.root, samples)


def is_vnondb(listing: Listing) -> bool:
    """Users date and number their files too, but do not annotate them so."""
    return any("<Writer_ID>" in _head(listing, path) for path, _ in listing.matching(VNONDB_FILE)[:3])


def inkml(listing: Listing) -> Manifest:
    """InkML files in any folders, with `writer`, `gender` and `hand` annotations as CROHME has them, or none."""
    samples = []
    for path in listing.samples:
        labels = {}
        with suppress(OSError, ValueError):  # the file's reader reports it
            annotations = parse_xml((listing.root / path).read_bytes()).iterfind("annotation")
            labels = {label.get("type"): (label.text or "").strip() for label in annotations}
        gender, hand = _traits(labels.get("gender", ""), labels.get("hand", ""))
        samples.append(Sample(path, labels.get("writer", ""), gender=gender, handedness=hand))
    return Manifest(listing.root, samples)

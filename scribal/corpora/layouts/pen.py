"""The pen corpora."""

import re
from contextlib import suppress

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample, standard_label
from scribal.errors import ScribalError, UnreadableFile
from scribal.formats.inkml import parse_xml

_IAM_LINE = r"(?P<form>[a-z]\d\d-\d{3}[a-z]?)-\d\d\.xml"
_IAM_ORIGINAL = r"(?P<folder>[a-z]\d\d-\d{3})/strokes(?P<letter>[a-z]?)\.xml"
IAM_ONDB_FILE = f"{_IAM_LINE}|{_IAM_ORIGINAL}"
CASIA_FILE = r"(?P<folder>[^/]*(?:english|chinese|same)[^/]*)/(?P<writer>[^/]+)\.dta"


def iam_ondb(listing: Listing) -> Manifest:
    """`lineStrokes/a01/a01-000/a01-000u-01.xml` with `forms.txt` (form, writer), or
    `original/a01/a01-000/strokesu.xml`; `writers.xml` adds gender and handedness."""
    paragraphs = {match["folder"] + match["letter"]: path for path, match in listing.matching(_IAM_ORIGINAL)}
    writers = {form: writer for form, writer, *_ in listing.rows("forms.txt")}
    for form in paragraphs.keys() - writers.keys():
        with suppress(OSError):  # the file's reader reports it
            header = (listing.root / paragraphs[form]).read_bytes().partition(b"<StrokeSet")[0]
            if named := re.search(rb"""<Form\b[^>]*\bwriterID=["'](\w+)""", header):
                writers[form] = named[1].decode()
    files = [(path, match["form"]) for path, match in listing.matching(_IAM_LINE)]
    files = files or [(path, form) for form, path in paragraphs.items()]
    traits = _iam_traits(listing)
    labelled = [(path, writers.get(form, ""), form) for path, form in files]
    samples = [Sample(path, writer, form, "", *traits.get(writer, ("", ""))) for path, writer, form in labelled]
    manifest = Manifest(listing.root, samples)
    if not writers:
        return manifest
    return manifest.without(
        (s for s in samples if not s.writer), "Forms with no writer, left out", lambda s: s.document
    )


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

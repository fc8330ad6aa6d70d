"""The protocols behind the published figures: which of a corpus's documents train, enroll and are scored.

Each takes the manifest that the corpus's layout gives, and the listing for any companion files.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.layouts.numbered import page_number
from scribal.corpora.manifest import Manifest, documents, grouped, id_order
from scribal.corpora.splits import split_for, with_every_third_writer_validating
from scribal.errors import ScribalError, UnreadableFile
from scribal.formats.inkml import parse_xml

Protocol = Callable[[Manifest, Listing], Manifest]
_MOST_SCORED_PAGES = 5  # one IAM writer has 59, and would otherwise decide the score


def iam_ondb_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """Of a writer's eight forms by id, four train, one validates and three test."""
    return split_for(manifest, "writer")


def iam_ondb_unseen(manifest: Manifest, listing: Listing) -> Manifest:
    """The writers of task 1's `testset_f.txt` enroll their first form and test the rest. Of the other writers' forms,
    those that validate in `closed` validate, and the rest train."""
    path = listing.find("testset_f.txt")
    if path is None:
        raise ScribalError(f"{listing.root} has no testset_f.txt. Download IAM-OnDB's task 1 lists into it.")
    try:
        forms = set(path.read_text(encoding="utf-8-sig", errors="replace").split())
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check its permissions") from error
    unseen = {sample.writer for sample in manifest.samples if sample.document in forms}
    splits = {s.document: "val" if s.split == "val" else "train" for s in split_for(manifest, "writer").samples}
    for writer, names in _documents_by_writer(manifest).items():
        if writer in unseen:
            splits |= _dealt(names, ["enroll"] + ["test"] * len(names))
    return _applied(manifest, splits)


def casia_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """Free page 1 trains and free page 2 tests. A writer is left out if a page of theirs repeats an earlier file."""
    free = [sample for sample in manifest.samples if "same" not in sample.path.rpartition("/")[0].lower()]
    splits: dict[str, str] = {}
    recordings: set[str] = set()
    for _, own in sorted(grouped(free, lambda sample: sample.writer).items()):
        pages = sorted(own, key=lambda sample: sample.path)
        digests = {_casia_digest(manifest.root / page.path) for page in pages}
        if len(digests) == len(pages) and not digests & recordings:
            splits |= _dealt([page.document for page in pages], ["train", "test"])
        recordings |= digests
    return _applied(manifest, splits)


def _casia_digest(path: Path) -> str:
    """Of the rows alone, since a copy's header may name another file."""
    try:
        return hashlib.sha256(path.read_bytes().upper().partition(b"PRESSURE")[2]).hexdigest()
    except OSError:
        return str(path)  # its reader names it


def iam_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """A writer's first form trains, and up to five more are scored."""
    splits = _each_writer(manifest, ["train"] + ["test"] * _MOST_SCORED_PAGES)
    return with_every_third_writer_validating(_applied(manifest, splits))


def iam_several(manifest: Manifest, _listing: Listing) -> Manifest:
    """The writers with four forms or more: three train, and up to five more test."""
    return _applied(manifest, _each_writer(manifest, ["train"] * 3 + ["test"] * _MOST_SCORED_PAGES, least=4))


def khatt_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """Of the two paragraphs whose text is a writer's own (2 and 3), the first trains and the second is scored."""
    own_texts = replace(manifest, samples=[s for s in manifest.samples if s.document.endswith(("-2", "-3"))])
    return with_every_third_writer_validating(_applied(manifest, _each_writer(own_texts, ["train", "test"])))


def cedar_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """The writers with all three letters: a and b train, and c is scored. Irregularly named crops are left out."""
    irregular = [s for s in manifest.samples if Path(s.path).stem.lower().partition("_num")[0] != s.document]
    mixed = {sample.writer for sample in irregular if "_num" not in sample.path}
    manifest = manifest.without(irregular, "Irregularly named files, left out")
    regular = replace(manifest, samples=[sample for sample in manifest.samples if sample.writer not in mixed])
    splits = _each_writer(regular, ["train", "train", "test"], least=3)
    return with_every_third_writer_validating(_applied(manifest, splits))


def icdar2013_retrieval(manifest: Manifest, _listing: Listing) -> Manifest:
    """The benchmark set tests. Of the experimental set, the writers whose number divides by four validate."""
    splits: dict[str, str] = {}
    for sample in manifest.samples:
        if sample.writer.startswith("bench"):
            splits[sample.document] = "test"
        elif sample.writer.startswith("exp"):
            splits[sample.document] = "train" if int(sample.writer.removeprefix("exp")) % 4 else "val"
    return _applied(replace(manifest, notes=()), splits)


def quwi_free_texts(manifest: Manifest, _listing: Listing) -> Manifest:
    """Only the free texts, as in the SherlockNet paper: page 1 (Arabic) trains and page 3 (English) tests."""
    by_page = {1: "train", 3: "test"}
    splits = {s.document: by_page[page_number(s)] for s in manifest.samples if page_number(s) in by_page}
    return _applied(replace(manifest, notes=()), splits).noting("Writers train in Arabic and are tested in English")


def vnondb_sittings(manifest: Manifest, _listing: Listing) -> Manifest:
    """A writer's first file trains, and those written on later days test."""
    splits: dict[str, str] = {}
    for first, *others in _documents_by_writer(manifest).values():
        splits[first] = "train"
        splits |= {name: "test" for name in others if name.partition("_")[0] != first.partition("_")[0]}
    return _applied(manifest, splits)


def copiste_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """A volunteer's first page trains and the rest test."""
    return _applied(manifest, _each_writer(manifest, ["train"] + ["test"] * _MOST_SCORED_PAGES))


def wills_closed(manifest: Manifest, _listing: Listing) -> Manifest:
    """The page with most text in the testator's `MainZone` trains and the rest test."""
    lengths = {sample.document: _main_text_length(manifest.root / sample.path) for sample in manifest.samples}
    splits: dict[str, str] = {}
    for names in _documents_by_writer(manifest).values():
        longest_first = sorted(names, key=lambda name: -lengths[name])
        splits |= _dealt(longest_first, ["train"] + ["test"] * len(names))
    return _applied(manifest, splits)


def _main_text_length(page: Path) -> int:
    """In characters, by the ALTO file beside the page; 0 without one."""
    try:
        alto = parse_xml(page.with_suffix(".xml").read_bytes())
    except OSError, ValueError:
        return 0
    main = {tag.get("ID") for tag in alto.iter("OtherTag") if tag.get("LABEL", "").startswith("MainZone")}
    blocks = [block for block in alto.iter("TextBlock") if block.get("TAGREFS") in main]
    return sum(len(text.get("CONTENT", "")) for block in blocks for text in block.iter("String"))


PROTOCOLS: dict[str, dict[str, Protocol]] = {  # by layout, and then by name
    "iam-ondb": {"closed": iam_ondb_closed, "unseen": iam_ondb_unseen},
    "casia": {"closed": casia_closed},
    "casia-chinese": {"closed": casia_closed},
    "vnondb": {"sittings": vnondb_sittings},
    "iam": {"closed": iam_closed, "several": iam_several},
    "khatt": {"closed": khatt_closed},
    "cedar": {"closed": cedar_closed},
    "icdar2013": {"retrieval": icdar2013_retrieval},
    "quwi": {"free-texts": quwi_free_texts},
    "copiste": {"closed": copiste_closed},
    "wills": {"closed": wills_closed},
}


def find_protocol(layout: str, name: str) -> Protocol:
    if name not in PROTOCOLS.get(layout, {}):
        known = "; ".join(f"{corpus}: {', '.join(names)}" for corpus, names in PROTOCOLS.items())
        raise ScribalError(
            f"The '{layout}' layout has no protocol '{name}'. Choose one of its own, or another data.corpus ({known})."
        )
    return PROTOCOLS[layout][name]


def _documents_by_writer(manifest: Manifest) -> dict[str, list[str]]:
    writers = grouped((sample for sample in manifest.samples if sample.writer), lambda sample: sample.writer)
    return {writer: sorted(documents(own), key=id_order) for writer, own in writers.items()}


def _dealt(names: list[str], splits: list[str]) -> dict[str, str]:
    return dict(zip(names, splits, strict=False))


def _each_writer(manifest: Manifest, splits: list[str], least: int = 1) -> dict[str, str]:
    """These splits for each writer's documents in id order, if the writer has at least so many."""
    dealt: dict[str, str] = {}
    for names in _documents_by_writer(manifest).values():
        if len(names) >= least:
            dealt |= _dealt(names, splits)
    return dealt


def _applied(manifest: Manifest, splits: dict[str, str]) -> Manifest:
    unused = [sample for sample in manifest.samples if sample.document not in splits]
    manifest = manifest.without(unused, "Documents that the protocol does not use", lambda sample: sample.document)
    return replace(manifest, samples=[replace(sample, split=splits[sample.document]) for sample in manifest.samples])

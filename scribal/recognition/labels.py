"""Who wrote each document of a SOURCE, and which files are one sheet: what `enroll` needs beyond the files."""

import logging
from dataclasses import replace
from pathlib import Path

from scribal.corpora.checks import without_contradictions
from scribal.corpora.layouts import LAYOUTS, read_layout, recognise
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Note, Sample
from scribal.corpora.names import tidy_name
from scribal.errors import ScribalError, UnreadableFile
from scribal.recognition.sources import Choices, Item, Source, contents_of, items_of

NO_HAND = "no-hand"  # the folder for what `cluster --into` could not sort. It is no writer

log = logging.getLogger(__name__)


def labelled_items(
    source: Source, split: str | None, choices: Choices, writer: str | None, unnamed: bool
) -> list[Item]:
    """`writer` and `unnamed` overrule the source's own names."""
    if writer is not None and (unnamed or not tidy_name(writer)):
        raise ScribalError("Give either --writer with a name, or --unnamed.")
    manifest, listing = contents_of(source, split)
    if listing and not unnamed:
        manifest = _labelled_by_folders(manifest, listing, one_writer=writer is not None)
    manifest = _without_forgeries(_consistent(manifest))
    items = items_of(source, manifest, choices)
    if writer is not None or unnamed:
        return [_by(tidy_name(writer or ""), item) for item in items]
    if manifest.samples and not any(item.writer for item in items):
        raise ScribalError(
            f"{source} names no writers. Give one folder per writer, a 'writer' column, --writer NAME, or --unnamed."
        )
    items = [item if item.writer or item.problem else _nameless(item, in_folder=bool(listing)) for item in items]
    return [_by("", item) if listing and item.writer == NO_HAND else item for item in items]


def _labelled_by_folders(manifest: Manifest, listing: Listing, one_writer: bool) -> Manifest:
    """Only writers and sheets are taken from a corpus's layout, never the part of a page to read."""
    labels: dict[str, Sample] = {}
    for kind in set(listing.kinds.values()):
        own = listing.only(kind)
        layout = recognise(own)
        if not LAYOUTS[layout].telltale and any("/" in path for path in own.samples):
            layout = "writers"  # even if there is just one, as when a writer is added
        if not (one_writer and layout == "writers"):
            labels |= {sample.path: sample for sample in read_layout(own, layout).samples}

    samples = []
    for sample in manifest.samples:
        known = labels.get(sample.path, sample)
        sheet = known.document
        if one_writer and sheet == sample.path and "/" in sheet:
            sheet = sheet.rpartition("/")[0]
        samples.append(Sample(sample.path, "" if one_writer else known.writer, sheet, forged=known.forged))
    return replace(manifest, samples=samples).with_one_spelling()


def _consistent(manifest: Manifest) -> Manifest:
    """Rows that contradict each other become failures."""
    checked = without_contradictions(replace(manifest, notes=()))
    kept = {sample.id for sample in checked.samples}
    reasons = {name: note.text for note in checked.notes for name in note.names}
    failures = {}
    for sample in manifest.samples:
        if sample.id not in kept:
            reason = reasons.get(sample.id) or reasons[sample.document]
            failures[sample.id] = UnreadableFile(sample.id, reason[0].lower() + reason[1:])
    return replace(checked, failures=(*manifest.failures, *failures.values()))


def _without_forgeries(manifest: Manifest) -> Manifest:
    if forged := tuple(sample.id for sample in manifest.samples if sample.forged):
        log.warning(Note("Marked as forged, and so not enrolled", forged))
    return replace(manifest, samples=[sample for sample in manifest.samples if not sample.forged])


def _by(writer: str, item: Item) -> Item:
    return replace(item, files=tuple(replace(file, writer=writer) for file in item.files))


def _nameless(item: Item, in_folder: bool) -> Item:
    remedy = "put it in a writer's folder" if in_folder else "fill in its 'writer'"
    return replace(item, problem=f"{Path(item.path)}: it has no writer; {remedy}, or use --writer or --unnamed.")

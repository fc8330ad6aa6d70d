"""Faults in a corpus that would flatter or spoil a score. Each is named in a note and left out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from scribal.corpora.manifest import Manifest, Sample, grouped

SCORED = ("val", "test")


def without_contradictions(manifest: Manifest) -> Manifest:
    """Also spreads a label given once to the rest of its document (writer, split) or writer (gender, hand)."""
    manifest = replace(manifest, samples=list(dict.fromkeys(manifest.samples)))
    listings = Counter(sample.id for sample in manifest.samples)
    twice = [sample for sample in manifest.samples if listings[sample.id] > 1]
    manifest = manifest.without(
        [*twice, *_at_odds_with_pages(manifest)], "Files listed with different labels, left out"
    )
    for label in ("writer", "split"):
        values = _values(manifest, label, per="document")
        manifest = manifest.without(
            (sample for sample in manifest.samples if len(values[sample.document]) > 1),
            f"Documents with more than one {label}, left out (each sheet needs an id of its own)",
            name=lambda sample: sample.document,
        )
        manifest = _spread(manifest, label, "document", values)
    for trait in ("gender", "handedness"):
        values = _values(manifest, trait, per="writer")
        if disputed := [writer for writer, given in values.items() if len(given) > 1]:
            manifest = manifest.noting(f"Writers with contradictory {trait} labels, left out of that task", disputed)
        manifest = _spread(manifest, trait, "writer", values)
    return manifest


def _at_odds_with_pages(manifest: Manifest) -> list[Sample]:
    """Rows for a whole file and for a page of it that differ in writer or split. A box or a hand may be another's."""
    at_odds = []
    unboxed = (sample for sample in manifest.samples if not sample.box and sample.hand_number is None)
    for rows in grouped(unboxed, lambda sample: sample.path).values():
        for whole in (row for row in rows if row.page is None):
            if pages := [row for row in rows if row.page and _differ(whole, row)]:
                at_odds += [whole, *pages]
    return at_odds


def _differ(first: Sample, second: Sample) -> bool:
    return len({first.writer, second.writer} - {""}) > 1 or len({first.split, second.split} - {""}) > 1


def _values(manifest: Manifest, label: str, per: str) -> dict[str, set[str]]:
    groups = grouped(manifest.samples, lambda sample: getattr(sample, per))
    return {name: {getattr(sample, label) for sample in group} - {""} for name, group in groups.items() if name}


def _spread(manifest: Manifest, label: str, per: str, values: dict[str, set[str]]) -> Manifest:
    agreed = {name: min(given) if len(given) == 1 else "" for name, given in values.items()}
    samples = []
    for sample in manifest.samples:
        value = agreed.get(getattr(sample, per), getattr(sample, label))
        samples.append(sample if value == getattr(sample, label) else replace(sample, **{label: value}))  # type: ignore[arg-type]
    return replace(manifest, samples=samples)


def without_copies[Samples: Manifest](manifest: Samples) -> Samples:
    """Find samples with the same points or pixels under two writers or on two sides of a split."""
    disputed, leaked = [], []
    for copies in grouped(manifest.samples, lambda sample: sample.content).values():
        if len({sample.writer for sample in copies} - {""}) > 1:
            disputed += copies
        if len({sample.split for sample in copies}) > 1:
            leaked += [sample for sample in copies if sample.split in SCORED]
    for samples, why in (
        (disputed, "Identical samples under different writers, left out"),
        (leaked, "Samples identical to one in another split, not scored"),
    ):
        manifest = manifest.without(samples, why, name=lambda s: f"{s.id} ({s.writer or 'no writer'})")
    return manifest


def without_seen[Samples: Manifest](manifest: Samples, seen: Collection[str]) -> Samples:
    """Keep documents that a pretrained model trained on out of the score. `seen` holds their files' contents."""
    scored = manifest.split(*SCORED)
    seen_documents = {sample.document for sample in scored if sample.content in seen}
    return manifest.without(
        (sample for sample in scored if sample.document in seen_documents),
        "Documents that the pretrained model trained on, not scored",
        name=lambda sample: sample.document,
    )


def without_unanswerable[Samples: Manifest](manifest: Samples, task: str) -> Samples:
    """Keep the samples that have the task's label, and score only those whose answer is among the candidates."""
    manifest = manifest.without(
        (sample for sample in manifest.samples if not getattr(sample, task)),
        f"Documents with no {task} label, left out",
        name=lambda sample: sample.document,
    )
    known = {split: {getattr(s, task) for s in manifest.split(reference_split(manifest, split))} for split in SCORED}
    return manifest.without(
        (sample for sample in manifest.split(*SCORED) if getattr(sample, task) not in known[sample.split]),
        "Writers with nothing to be matched against, not scored",
        name=lambda sample: sample.writer,
    )


def reference_split(manifest: Manifest, scored: str) -> str:
    """Test items are matched against `enroll` if there is one; so is `val`, if all its writers are enrolled."""
    enrolled = {sample.writer for sample in manifest.split("enroll")}
    if enrolled and (scored == "test" or {sample.writer for sample in manifest.split(scored)} <= enrolled):
        return "enroll"
    return "train"

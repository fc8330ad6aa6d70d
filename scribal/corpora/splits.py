"""The papers' protocols. Whole documents or whole writers are dealt out, in id order unless a seed is given."""

from collections.abc import Iterable
from dataclasses import replace

from scribal.corpora.checks import Samples
from scribal.corpora.manifest import Manifest, Sample, documents, grouped, id_order
from scribal.files import digest

TRAITS = ("gender", "handedness")
TASKS = ("writer", *TRAITS)


def split_for(manifest: Manifest, task: str | None, seed: int | None = None) -> Manifest:
    """Give every sample a split for a task, or for pretraining (None), which avoids every task's test documents."""
    given = any(sample.split for sample in manifest.samples)
    if given:
        manifest = manifest.without((s for s in manifest.samples if not s.split), "Files with no split, left out")
    forgeries = (sample for sample in manifest.samples if sample.forged and sample.split != "train")
    manifest = manifest.without(forgeries, "Files marked as forged and not given to train, left out")
    if not given:
        manifest = _by_document(manifest, seed)
    if task in TRAITS:
        return _by_writer(manifest, task, seed, given)
    if task is None and not given:
        tested = {s.document: "test" for trait in TRAITS for s in _by_writer(manifest, trait, seed).split("test")}
        return _assigned(manifest, {s.document: "test" for s in manifest.split("train") if s.document in tested})
    return manifest


def with_labelled_documents(manifest: Samples, count: int, seed: int | None = None) -> Samples:
    """Keep only `count` training documents a writer."""
    writers = grouped(manifest.split("train"), lambda sample: sample.writer).values()
    spare = {name for samples in writers for name in _ordered(documents(samples), seed)[count:]}
    return replace(manifest, samples=[sample for sample in manifest.samples if sample.document not in spare])


def _by_document(manifest: Manifest, seed: int | None) -> Manifest:
    """POSM section 6.3: of a writer's eight documents, four train, one validates and three test."""
    splits: dict[str, str] = {}
    for writer, samples in grouped(manifest.samples, lambda sample: sample.writer).items():
        names = _ordered(documents(samples), seed)
        train = (len(names) + 1) // 2 if writer else len(names)
        val = max(1, len(names) // 8) if len(names) >= 4 else 0
        splits |= {name: "train" if i < train else "val" if i < train + val else "test" for i, name in enumerate(names)}
    return _assigned(manifest, splits)


def _by_writer(manifest: Manifest, trait: str, seed: int | None, given: bool = False) -> Manifest:
    """POSM sections 6.4 and 6.5: equally many writers of each gender, 2:1; all writers of each hand, 3:1."""
    labelled = [sample for sample in manifest.samples if getattr(sample, trait) and sample.writer]
    writers = grouped(labelled, lambda sample: sample.writer)
    if given and manifest.split("test") and all(len({s.split for s in own}) == 1 for own in writers.values()):
        return manifest
    manifest = manifest.without(
        (sample for sample in manifest.samples if sample.writer not in writers),
        f"Writers with no {trait} label, left out",
        name=lambda sample: sample.writer or sample.path,
    )
    classes = [
        _ordered({s.writer for s in own}, seed) for own in grouped(labelled, lambda s: getattr(s, trait)).values()
    ]
    if trait == "gender":
        classes = [names[: min(map(len, classes))] for names in classes]
    kept: list[Sample] = []
    for names in classes:
        tested = max(1, round(len(names) / (3 if trait == "gender" else 4))) if len(names) > 1 else 0
        kept += [replace(s, split="train") for name in names[: len(names) - tested] for s in writers[name]]
        for name in names[len(names) - tested :]:
            # What the writer task trains on is also what pretraining sees.
            unseen = [sample for sample in writers[name] if sample.split != "train"] or writers[name]
            kept += [replace(sample, split="test") for sample in unseen]
    chosen = {name for names in classes for name in names}
    manifest = manifest.without(
        (s for s in labelled if s.writer not in chosen), "Writers left out to balance the genders", lambda s: s.writer
    )
    if given:
        manifest = manifest.noting(f"The given splits share writers, so the {trait} task was split by writer instead")
    return replace(manifest, samples=kept)


def _ordered(names: Iterable[str], seed: int | None) -> list[str]:
    if seed is None:
        return sorted(names, key=id_order)
    return sorted(names, key=lambda name: digest(seed, name))


def _assigned(manifest: Manifest, splits: dict[str, str]) -> Manifest:
    samples = [replace(s, split=splits[s.document]) if s.document in splits else s for s in manifest.samples]
    return replace(manifest, samples=samples)

"""The papers' protocols. Whole documents or whole writers are dealt out, in id order unless a seed is given."""

from collections.abc import Iterable
from dataclasses import replace

from scribal.corpora.manifest import Manifest, Sample, documents, grouped, id_order
from scribal.files import digest

TRAITS = ("gender", "handedness")
TASKS = ("writer", *TRAITS)
_WRITERS_PER_TESTED = {"gender": 3, "handedness": 4}
_VALIDATING_WRITERS = 0.2  # of those that would train; the paper has no validation writers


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
        tested: set[str] = set()
        for trait in TRAITS:
            tested.update(documents(_by_writer(manifest, trait, seed).split("test")))
        return _assigned(manifest, dict.fromkeys(tested.intersection(documents(manifest.split("train"))), "test"))
    return manifest


def with_trait_validation[Samples: Manifest](manifest: Samples, task: str | None, seed: int | None = None) -> Samples:
    """Move a fifth of each class's training writers to `val`, if `split_for` gave a trait task none."""
    if task not in TRAITS or manifest.split("val"):
        return manifest
    labelled = [sample for sample in manifest.split("train") if sample.writer and getattr(sample, task)]
    classes = _writers_by_class(labelled, task, seed)
    if not classes or min(map(len, classes)) < 2:
        return manifest.noting(f"There are too few training writers to hold some out, so the {task} task has no val")
    held_out = set()
    for names in classes:
        held_out.update(names[-max(1, round(len(names) * _VALIDATING_WRITERS)) :])
    return _assigned(manifest, {sample.document: "val" for sample in labelled if sample.writer in held_out})


def with_every_third_writer_validating[Samples: Manifest](manifest: Samples) -> Samples:
    """For corpora with too few documents a writer for three splits: every third tested writer is `val` instead."""
    tested = manifest.split("test")
    validating = set(_ordered({sample.writer for sample in tested}, None)[2::3])
    return _assigned(manifest, {sample.document: "val" for sample in tested if sample.writer in validating})


def with_labelled_documents[Samples: Manifest](manifest: Samples, count: int, seed: int | None = None) -> Samples:
    """Keep only `count` training documents a writer. Documents with no writer all stay."""
    spare = set()
    for writer, samples in grouped(manifest.split("train"), lambda sample: sample.writer).items():
        if writer:
            spare.update(_ordered(documents(samples), seed)[count:])
    return replace(manifest, samples=[sample for sample in manifest.samples if sample.document not in spare])


def _by_document(manifest: Manifest, seed: int | None) -> Manifest:
    """POSM section 6.3: of a writer's eight documents, four train, one validates and three test."""
    splits: dict[str, str] = {}
    for writer, samples in grouped(manifest.samples, lambda sample: sample.writer).items():
        names = _ordered(documents(samples), seed)
        train = (len(names) + 1) // 2 if writer else len(names)
        val = max(1, len(names) // 8) if len(names) >= 4 else 0
        splits |= dict.fromkeys(names[:train], "train")
        splits |= dict.fromkeys(names[train : train + val], "val")
        splits |= dict.fromkeys(names[train + val :], "test")
    return _assigned(manifest, splits)


def _by_writer(manifest: Manifest, trait: str, seed: int | None, given: bool = False) -> Manifest:
    """POSM sections 6.4 and 6.5: equally many writers of each gender, 2:1; all writers of each hand, 3:1."""
    labelled = [sample for sample in manifest.samples if getattr(sample, trait) and sample.writer]
    writers = grouped(labelled, lambda sample: sample.writer)
    already_apart = all(len({sample.split for sample in own}) == 1 for own in writers.values())
    if given and manifest.split("test") and already_apart:
        return manifest
    manifest = manifest.without(
        (sample for sample in manifest.samples if sample.writer not in writers),
        f"Writers with no {trait} label, left out",
        name=lambda sample: sample.writer or sample.id,
    )
    classes = _writers_by_class(labelled, trait, seed)
    if trait == "gender":
        classes = [names[: min(map(len, classes))] for names in classes]
    kept: list[Sample] = []
    for names in classes:
        tested = max(1, round(len(names) / _WRITERS_PER_TESTED[trait])) if len(names) > 1 else 0
        for name in names[: len(names) - tested]:
            kept += [replace(sample, split="train") for sample in writers[name]]
        for name in names[len(names) - tested :]:
            # What the writer task trains on is also what pretraining sees.
            unseen = [sample for sample in writers[name] if sample.split != "train"] or writers[name]
            kept += [replace(sample, split="test") for sample in unseen]
    chosen = {sample.writer for sample in kept}
    surplus = [sample for sample in labelled if sample.writer not in chosen]
    manifest = manifest.without(surplus, "Writers left out to balance the genders", lambda sample: sample.writer)
    if given:
        manifest = manifest.noting(f"The given splits share writers, so the {trait} task was split by writer instead")
    return replace(manifest, samples=kept)


def _writers_by_class(samples: list[Sample], trait: str, seed: int | None) -> list[list[str]]:
    classes = grouped(samples, lambda sample: getattr(sample, trait)).values()
    return [_ordered({sample.writer for sample in own}, seed) for own in classes]


def _ordered(names: Iterable[str], seed: int | None) -> list[str]:
    if seed is None:
        return sorted(names, key=id_order)
    return sorted(names, key=lambda name: digest(seed, name))


def _assigned[Samples: Manifest](manifest: Samples, splits: dict[str, str]) -> Samples:
    samples = [replace(s, split=splits[s.document]) if s.document in splits else s for s in manifest.samples]
    return replace(manifest, samples=samples)

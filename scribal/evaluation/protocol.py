"""Which protocol a corpus's splits call for, and a method's embeddings of them, each made once."""

from dataclasses import replace
from typing import Literal

import numpy as np

from scribal.corpora.checks import SCORED, reference_split
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Manifest, Sample, documents, grouped
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.vectors import unit
from scribal.evaluation.identification import Candidates, ClassVotes
from scribal.evaluation.items import Described, Files, describe_documents, describe_levels, document_items
from scribal.methods.base import Method
from scribal.scoring.backends import Backend

Protocol = Literal["identification", "retrieval"]


def protocol_of(manifest: Manifest, split: str, task: str = "writer") -> Protocol | None:
    """Identification where the split's writers are known ones; retrieval where none is. None: nothing to score."""
    held_out = [sample for sample in manifest.split(split) if getattr(sample, task)]
    if _labels(held_out, task) & _labels(manifest.split(known_split(manifest, split, task)), task):
        return "identification"
    by_writer = grouped(held_out, lambda sample: sample.writer).values()
    if task == "writer" and len(by_writer) > 1 and any(len(documents(own)) > 1 for own in by_writer):
        return "retrieval"
    return None


def known_split(manifest: Manifest, split: str, task: str = "writer") -> str:
    return reference_split(manifest, split) if task == "writer" else "train"


def scored_samples(manifest: Manifest, split: str, task: str = "writer") -> list[Sample]:
    """Those of a held-out split that its protocol has a use for."""
    held_out = [sample for sample in manifest.split(split) if getattr(sample, task)]
    if protocol_of(manifest, split, task) == "retrieval":
        return held_out
    known = _labels(manifest.split(known_split(manifest, split, task)), task)
    return [sample for sample in held_out if getattr(sample, task) in known]


def _labels(samples: list[Sample], task: str) -> set[str]:
    return {getattr(sample, task) for sample in samples} - {""}


class Trial:
    """One method on one corpus. Every protocol draws on the same embeddings."""

    def __init__(self, method: Method, corpus: Corpus, task: str = "writer") -> None:
        self.method, self.corpus, self.task = method, corpus, task
        self._levels: dict[str, dict[str, Described]] = {}
        self._known: dict[str, Described] = {}
        self._backends: dict[tuple[str, ...], Backend] = {}

    def held_out(self, split: str) -> dict[str, Described]:
        """The items of `val` or `test`, by level."""
        if split not in self._levels:
            files = list(documents(scored_samples(self.corpus, split, self.task)).values())
            self._levels[split] = describe_levels(self.method, self.corpus, files, f"Describing {split}")
        return self._levels[split]

    def known(self, split: str) -> Described:
        """The labelled documents that a held-out split is matched against."""
        return self._described(known_split(self.corpus, split, self.task))

    def backend(self, split: str) -> Backend:
        """The method's back end for a held-out split, fitted as a gallery of the known documents would be.

        Retrieval on `test` fits it on `val` too, as the benchmarks use all of their training set. With no known
        documents at all it is fitted on the searched ones, each as a writer of its own.
        """
        names = [known_split(self.corpus, split, self.task)]
        if split == "test" and protocol_of(self.corpus, split, self.task) == "retrieval":
            names.append("val")
        sources = tuple(name for name in names if self._files(name))
        if not sources:
            pile = self.held_out(split)["document"]
            return self.method.backend().fit(pile.embeddings, pile.documents)
        if sources not in self._backends:
            known = Described.joined([self._described(name) for name in sources])
            self._backends[sources] = self.method.backend().fit(known.embeddings, known.writers)
        return self._backends[sources]

    def candidates(self, split: str, head: str = MAIN_HEAD) -> Candidates:
        return ClassVotes(list(self.method.labels), head) if self.uses_classes(split) else self.backend(split)

    def uses_classes(self, split: str) -> bool:
        """Whether the model's own classifier answers: it must have learnt the very labels that are the candidates."""
        if not self.method.classifies or known_split(self.corpus, split, self.task) != "train":
            return False
        return self.task != "writer" or _labels(self.corpus.split("train"), self.task) == set(self.method.labels)

    def all_documents(self, scored: list[str]) -> Described:
        """Every labelled document but those of a held-out split that is not being scored."""
        names = [name for name in ("train", "enroll", *SCORED) if name not in SCORED or name in scored]
        return Described.joined([self._described(name) for name in names if self._files(name)])

    def file_vectors(self) -> dict[Sample, np.ndarray]:
        """Of the single files that have been described so far."""
        described = [*self._known.values(), *(levels["file"] for levels in self._levels.values())]
        pairs = (pair for own in described for pair in zip(own.items, own.embeddings.vectors, strict=True))
        return {item.files[0]: vector for item, vector in pairs if len(item.files) == 1}

    def _files(self, split: str) -> list[Files]:
        return [files for files in self.corpus.documents(split) if files[0].writer]

    def _described(self, split: str) -> Described:
        if split not in self._known:
            files = self._files(split)
            if split in self._levels and len(self._levels[split]["document"]) == len(files):
                return self._levels[split]["document"]
            embeddings = describe_documents(self.method, self.corpus, files, f"Describing {split}")
            self._known[split] = Described(document_items(files), embeddings)
        return self._known[split]


def one_stream(described: Described, columns: slice) -> Described:
    """A fusion's items as one of its streams alone describes them."""
    vectors = unit(np.ascontiguousarray(described.embeddings.vectors[:, columns]))
    return Described(described.items, replace(described.embeddings, vectors=vectors))

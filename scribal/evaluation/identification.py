"""Name the writer, gender or hand of each held-out item, and count how often it is right."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from scribal.corpora.checks import reference_split
from scribal.corpora.corpus import Corpus
from scribal.evaluation.items import Item, items_at, measure
from scribal.evaluation.metrics import equal_error_rate, top_k, trait_metrics
from scribal.recognition.whitening import unit

Documents = Sequence[Sequence[np.ndarray]]


class Recognizer(Protocol):
    kind: str
    labels: list[str]

    def embed(self, documents: Documents) -> np.ndarray: ...

    def scores(self, documents: Documents) -> np.ndarray: ...


@dataclass(frozen=True)
class Answers:
    """The scores of one split's items at one level."""

    split: str
    level: str
    items: list[Item]
    candidates: list[str]
    scores: np.ndarray
    truth: np.ndarray

    def rows(self) -> list[tuple[str, str, str, str, float]]:
        """level, id, true label, predicted label, score."""
        return [
            (self.level, item.id, self.candidates[truth], self.candidates[row.argmax()], round(float(row.max()), 6))
            for item, truth, row in zip(self.items, self.truth, self.scores, strict=True)
        ]


def answer(model: Recognizer, corpus: Corpus, split: str, task: str = "writer") -> list[Answers]:
    candidates, score = _scorer(model, corpus, split, task)
    column = {label: index for index, label in enumerate(candidates)}
    answers = []
    known: dict[tuple[object, ...], np.ndarray] = {}  # a document of one file is scored once
    for level in ("document", "file", "snippet") if model.kind == "pen" else ("document", "file"):
        if items := items_at(level, corpus, split):
            if new := [item for item in items if (item.files, item.points) not in known]:
                rows = measure(score, new, corpus, f"Scoring {split} {level}s")
                known |= {(item.files, item.points): row for item, row in zip(new, rows, strict=True)}
            scores = np.stack([known[item.files, item.points] for item in items])
            truth = np.array([column[getattr(item.files[0], task)] for item in items])
            answers.append(Answers(split, level, items, candidates, scores, truth))
    return answers


def _scorer(
    model: Recognizer, corpus: Corpus, split: str, task: str
) -> tuple[list[str], Callable[[Documents], np.ndarray]]:
    """The model's own classes, or, for writers it never saw, the cosine to each one's mean enrolled document."""
    if task != "writer" or reference_split(corpus, split) == "train":
        return model.labels, model.scores
    enrolled = items_at("document", corpus, "enroll")
    vectors = measure(model.embed, enrolled, corpus, "Enrolling")
    writers, owner = np.unique([item.files[0].writer for item in enrolled], return_inverse=True)
    centre = vectors.mean(0)
    gallery = unit(np.stack([(vectors[owner == index] - centre).mean(0) for index in range(len(writers))]))
    return writers.tolist(), lambda documents: unit(model.embed(documents) - centre) @ gallery.T


def metrics_of(answers: Answers, corpus: Corpus, task: str = "writer") -> dict[str, float]:
    top = partial(top_k, answers.scores, answers.truth)
    values = {"top1": top(1)}
    if task != "writer":
        majority = Counter(getattr(sample, task) for sample in corpus.split("train")).most_common(1)[0][0]
        values |= trait_metrics(answers.scores.argmax(1), answers.truth, answers.candidates.index(majority))
    elif len(answers.candidates) > 1:
        values |= {"top5": top(5), "eer": equal_error_rate(answers.scores, answers.truth)}
    return {f"{answers.split}/{answers.level}/{name}": value for name, value in values.items()}

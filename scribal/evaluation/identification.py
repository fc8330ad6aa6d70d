"""Name the writer, gender or hand of each held-out item, and measure how well that went."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.evaluation.candidates import Candidates
from scribal.evaluation.intervals import equal_error_interval, mean_interval
from scribal.evaluation.items import LEVELS, Item, documents_of, in_batches, items_at
from scribal.evaluation.metrics import equal_error_rate, error_rates, ranks, trait_metrics
from scribal.recognition.memory import remembering


@dataclass(frozen=True)
class Answers:
    """The scores of one split's items at one level."""

    level: str
    items: list[Item]
    candidates: list[str]
    scores: np.ndarray
    truth: np.ndarray
    precisions: np.ndarray | None = None  # each item's average precision as a query

    def rows(self) -> list[tuple[str, str, str, str, float]]:
        """level, id, true label, predicted label, score."""
        return [
            (self.level, item.id, self.candidates[truth], self.candidates[row.argmax()], round(float(row.max()), 6))
            for item, truth, row in zip(self.items, self.truth, self.scores, strict=True)
        ]

    def only(self, chosen: np.ndarray) -> Self:
        return replace(
            self, items=list(compress(self.items, chosen)), scores=self.scores[chosen], truth=self.truth[chosen],
            precisions=None if self.precisions is None else self.precisions[chosen],
        )  # fmt: skip


def answer(candidates: Candidates, corpus: Corpus, split: str, retrieves: bool = False) -> list[Answers]:
    """One `Answers` for each level that the split has items at."""
    model, whole = candidates.model, documents_of(corpus.split(split))
    items, scores, vectors = (defaultdict[str, list](list) for _ in range(3))
    for some in in_batches(whole, f"Scoring {split}"):
        with remembering(model):
            for level in LEVELS[model.kind]:
                if not (batch := items_at(level, some, corpus)):
                    continue
                if level != "file" or len(batch) > len(some):  # documents of one file are scored once
                    read = [item.read(corpus) for item in batch]
                    embedded = model.embed(read) if retrieves else None
                    scored = candidates.scores(read, embedded)
                items[level] += batch
                scores[level].append(scored)
                vectors[level].append(embedded)

    answers, row = [], {document.id: index for index, document in enumerate(whole)}
    for level, own in items.items():
        truth = np.array([candidates.column[getattr(item.files[0], candidates.task)] for item in own])
        precisions = None
        if retrieves:
            origins, writers = np.array([row[i.files[0].document] for i in own]), np.array([d.writer for d in whole])
            queries, others = (np.concatenate(vectors[name]) for name in (level, "document"))
            precisions = candidates.precisions(queries, origins, others, writers)
        answers.append(Answers(level, own, candidates.names, np.concatenate(scores[level]), truth, precisions))
    return answers


def writer_metrics(answers: Answers) -> dict[str, float]:
    """Each figure, and the ends of its interval as `_low` and `_high`."""
    places = ranks(answers.scores, answers.truth)
    by_item = {"top1": places <= 1, "top5": places <= 5, "map": answers.precisions}
    figures = {name: (v.mean(), *mean_interval(v, answers.truth)) for name, v in by_item.items() if v is not None}
    if len(answers.candidates) > 1:
        rate = equal_error_rate(error_rates(answers.scores, answers.truth))
        figures["eer"] = rate, *equal_error_interval(answers.scores, answers.truth)
    return {
        name + end: float(value)
        for name, values in figures.items()
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }


def metrics_for_trait(answers: Answers, corpus: Corpus, trait: str) -> dict[str, float]:
    majority = Counter(getattr(sample, trait) for sample in corpus.split("train")).most_common(1)[0][0]
    predicted = answers.scores.argmax(1)
    right = predicted == answers.truth
    low, high = mean_interval(right, np.array([item.writer for item in answers.items])).tolist()
    accuracy = {"top1": float(right.mean()), "top1_low": low, "top1_high": high}
    return accuracy | trait_metrics(predicted, answers.truth, answers.candidates.index(majority))

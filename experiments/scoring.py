"""The evaluation that every experiment shares, as metrics, headlines, predictions and figures."""

from functools import cache, partial
from typing import Any

import numpy as np

from experiments.plan import Outcome
from experiments.schema import Config
from scribal.corpora.checks import reference_split, without_unanswerable
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import evenly
from scribal.evaluation.candidates import Candidates
from scribal.evaluation.identification import Answers, answer, metrics_for_trait, writer_metrics
from scribal.evaluation.stress import AMOUNTS, STRESSES, top1_under
from scribal.reports.evaluation_figures import confusions_figure, det_figure, ink_figure


def score_held_out(model: Any, corpus: Corpus, config: Config, in_depth: bool = True) -> Outcome:
    """`in_depth` adds retrieval and, on the last split, the stress table and the figures."""
    task, outcome = config.target() or "writer", Outcome()
    taught = {sample.writer for sample in corpus.split("train")}
    corpus, in_depth = without_unanswerable(corpus, task), in_depth and task == "writer"
    candidates_in = cache(partial(Candidates, model, corpus, task=task))
    splits = [split for split in ("test", "val") if split in config.evaluation.splits and corpus.split(split)]
    outcome.predictions = [] if getattr(model, "labels", None) else None
    for split in splits:
        candidates = candidates_in(reference_split(corpus, split) if task == "writer" else "train")
        answers = answer(candidates, corpus, split, retrieves=in_depth)
        for level in answers:
            known = np.array([item.writer in taught for item in level.items])
            groups: dict[str, Answers] = {split: level}
            if task == "writer" and known.any() and not known.all():
                groups |= {f"{split}_known": level.only(known), f"{split}_unseen": level.only(~known)}
            for scope, own in groups.items():
                values = writer_metrics(own) if task == "writer" else metrics_for_trait(own, corpus, task)
                outcome.metrics |= {f"{scope}/{level.level}/{name}": value for name, value in values.items()}
            if split == "test" and outcome.predictions is not None:
                outcome.predictions += level.rows()
        outcome.headlines.append(_headline(split, answers[0], outcome.metrics, task, taught))
        if in_depth and split == splits[0] and len(candidates.names) > 1:
            outcome.figures += filter(None, [det_figure(answers, split), confusions_figure(answers, candidates, split)])
            if count := config.evaluation.stress_documents:
                _stress(outcome, candidates, answers[0], split, count)
    return outcome


def _headline(split: str, documents: Answers, metrics: dict[str, float], task: str, taught: set[str]) -> str:
    count, right = len(documents.items), metrics[f"{split}/document/top1"]
    line = f"{split.capitalize()}: {right:.2%} right, {round(count * (1 - right))} of {count} documents wrong"
    if task == "writer":
        unseen = len(set(documents.candidates) - taught)
        return f"{line}, among {len(documents.candidates)} writers" + (
            f", {unseen} unseen in training." if unseen else "."
        )
    balanced, baseline = (metrics[f"{split}/document/{name}"] for name in ("balanced_accuracy", "majority_baseline"))
    return f"{line}; balanced accuracy {balanced:.2%}, majority baseline {baseline:.2%}."


def _stress(outcome: Outcome, candidates: Candidates, documents: Answers, split: str, count: int) -> None:
    rows, kind = evenly(range(len(documents.items)), count), candidates.model.kind
    top1 = partial(
        top1_under, candidates=candidates, documents=[documents.items[row] for row in rows], corpus=candidates.corpus
    )
    unchanged = float((documents.scores[rows].argmax(1) == documents.truth[rows]).mean())
    table = {"unchanged": unchanged} | {name: top1(change, doing=name) for name, change in STRESSES[kind].items()}
    curve = {amount: top1(change, doing="Less ink") for amount, change in AMOUNTS[kind].items()}
    curve |= {1: unchanged} if kind == "page" else {}
    outcome.metrics |= {f"{split}/stress/{name}/top1": value for name, value in table.items()}
    outcome.metrics |= {f"{split}/ink/{amount:g}/top1": value for amount, value in curve.items()}
    outcome.metrics[f"{split}/stress_documents"] = len(rows)
    outcome.figures.append(ink_figure(curve, kind, split, len(rows)))

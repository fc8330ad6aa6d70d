"""The evaluation that every experiment shares, as metrics, headlines, predictions and figures."""

from functools import cache, partial
from typing import Any

import numpy as np

from experiments.plan import Outcome
from experiments.schema import Config
from scribal.corpora.checks import reference_split, without_unanswerable
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Note, documents, evenly
from scribal.evaluation.candidates import Candidates
from scribal.evaluation.identification import Answers, answer, metrics_for_trait, writer_metrics
from scribal.evaluation.stress import AMOUNTS, STRESSES, top1_under
from scribal.reports.evaluation_figures import confusions_figure, det_figure, ink_figure


def score_held_out(model: Any, corpus: Corpus, config: Config, in_depth: bool = True) -> Outcome:
    """`in_depth` adds retrieval, and the stress table and figures of `test`, or else of `val`."""
    task, outcome = config.target() or "writer", Outcome(predictions=[] if getattr(model, "labels", None) else None)
    held_out, in_depth = documents(corpus.split(*config.evaluation.splits)), in_depth and task == "writer"
    corpus = without_unanswerable(corpus, task)
    if unscored := held_out.keys() - documents(corpus.samples):
        outcome.notes.append(
            Note("Documents with no writer to be matched against, not scored", tuple(sorted(unscored)))
        )

    candidates_in = cache(partial(Candidates, model, corpus, task=task))
    splits = [split for split in ("test", "val") if split in config.evaluation.splits and corpus.split(split)]
    for split in splits:
        candidates = candidates_in(reference_split(corpus, split) if task == "writer" else "train")
        answers = answer(candidates, corpus, split, retrieves=in_depth)
        for level in answers:
            outcome.metrics |= _metrics(level, split, corpus, task)
            if split == "test" and outcome.predictions is not None:
                outcome.predictions += level.rows()
        outcome.headlines.append(_headline(answers[0], split, corpus, task, outcome.metrics))
        if in_depth and split == splits[0] and len(candidates.names) > 1:
            outcome.figures += filter(None, [det_figure(answers, split), confusions_figure(answers, candidates, split)])
            if count := config.evaluation.stress_documents:
                _stress(outcome, candidates, answers[0], split, count)
    return outcome


def _metrics(answers: Answers, split: str, corpus: Corpus, task: str) -> dict[str, float]:
    if task != "writer":
        scopes = {split: metrics_for_trait(answers, corpus, task)}
    else:
        scopes, known = {split: writer_metrics(answers)}, _taught(answers, corpus)[answers.truth]
        if known.any() and not known.all():
            scopes[f"{split}_known"] = writer_metrics(answers.only(known))
            scopes[f"{split}_unseen"] = writer_metrics(answers.only(~known))
    return {f"{scope}/{answers.level}/{name}": value for scope, own in scopes.items() for name, value in own.items()}


def _taught(answers: Answers, corpus: Corpus) -> np.ndarray:
    """Which of the candidates training saw."""
    return np.isin(answers.candidates, list({sample.writer for sample in corpus.split("train")}))


def _headline(answers: Answers, split: str, corpus: Corpus, task: str, metrics: dict[str, float]) -> str:
    count, right = len(answers.items), metrics[f"{split}/document/top1"]
    line = f"{split.capitalize()}: {right:.2%} right, {round(count * (1 - right))} of {count} documents wrong"
    if task == "writer":
        line, unseen = f"{line}, among {len(answers.candidates)} writers", (~_taught(answers, corpus)).sum()
        return f"{line}, {unseen} unseen in training." if unseen else f"{line}."
    balanced, baseline = (metrics[f"{split}/document/{name}"] for name in ("balanced_accuracy", "majority_baseline"))
    return f"{line}; balanced accuracy {balanced:.2%}, majority baseline {baseline:.2%}."


def _stress(outcome: Outcome, candidates: Candidates, answers: Answers, split: str, count: int) -> None:
    rows, kind = evenly(range(len(answers.items)), count), candidates.model.kind
    top1 = partial(top1_under, candidates, [answers.items[row] for row in rows])
    unchanged = float((answers.scores[rows].argmax(1) == answers.truth[rows]).mean())
    table = {"unchanged": unchanged} | {name: top1(change, doing=name) for name, change in STRESSES[kind].items()}
    curve = {amount: top1(change, doing="Less ink") for amount, change in AMOUNTS[kind].items()}
    curve |= {1: unchanged} if kind == "page" else {}
    outcome.metrics |= {f"{split}/stress/{name}/top1": value for name, value in table.items()}
    outcome.metrics |= {f"{split}/ink/{amount:g}/top1": value for amount, value in curve.items()}
    outcome.metrics[f"{split}/stress_documents"] = len(rows)
    outcome.figures.append(ink_figure(curve, kind, split, len(rows)))

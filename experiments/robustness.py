"""The evaluation again with the questioned writing changed: stress, less ink, and damage."""

import numpy as np

from experiments.outcome import Outcome
from experiments.schema.common import PageEvaluation
from scribal.corpora.corruption import damaged
from scribal.corpora.manifest import documents, evenly
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.evaluation.identification import Answers, writer_metrics
from scribal.evaluation.items import Change, Described, describe_documents, describe_levels
from scribal.evaluation.protocol import Trial, protocol_of, scored_samples
from scribal.evaluation.retrieval import search
from scribal.evaluation.stress import AMOUNTS, STRESSES
from scribal.reports.evaluation_figures import ink_figure


def stress_outcome(trial: Trial, split: str, most: int) -> Outcome:
    """Document top-1 under each stress and with each amount of ink, on at most this many documents."""
    whole, kind = trial.held_out(split)["document"], trial.method.kind
    rows = np.arange(len(whole))
    if protocol_of(trial.corpus, split) == "retrieval":  # only those that have a partner to find
        rows = rows[(whole.writers[:, None] == whole.writers).sum(1) > 1]
    chosen = whole[np.array(evenly(rows.tolist(), most))]

    def top1(queries: Described) -> float:
        return _metrics(trial, split, "document", queries)["top1"]

    def top1_under(change: Change, doing: str) -> float:
        files = [item.files for item in chosen.items]
        return top1(Described(chosen.items, describe_documents(trial.method, trial.corpus, files, doing, change)))

    table = {"unchanged": top1(chosen)} | {name: top1_under(change, name) for name, change in STRESSES[kind].items()}
    curve = {amount: top1_under(change, "Less ink") for amount, change in AMOUNTS[kind].items()}
    if kind == "page":
        curve[1] = table["unchanged"]
    metrics = {f"{split}/stress/{name}/top1": value for name, value in table.items()}
    metrics |= {f"{split}/ink/{amount:g}/top1": value for amount, value in curve.items()}
    metrics[f"{split}/stress_documents"] = len(chosen)
    return Outcome(metrics, figures=[ink_figure(curve, kind, split, len(chosen))])


def damage_metrics(trial: Trial, split: str, options: PageEvaluation) -> dict[str, float]:
    """`test_damage50/...` and the like: means over the seeds, with only the questioned pages damaged."""
    metrics = {}
    for share in options.damage:
        runs = [_under_damage(trial, split, share, seed) for seed in range(options.damage_seeds)]
        for key in runs[0]:
            metrics[f"{split}_damage{round(100 * share)}{key}"] = float(np.mean([run[key] for run in runs]))
    return metrics


def _under_damage(trial: Trial, split: str, share: float, seed: int) -> dict[str, float]:
    corpus = damaged(trial.corpus, share, seed, [split])
    files = list(documents(scored_samples(corpus, split)).values())
    levels = describe_levels(trial.method, corpus, files, "Describing damaged pages")
    if protocol_of(corpus, split) == "retrieval":
        found = _metrics(trial, split, "document", levels["document"])
        return {f"/retrieval/{name}": value for name, value in found.items()}
    heads = levels["document"].embeddings.votes if trial.uses_classes(split) else [MAIN_HEAD]
    metrics: dict[str, float] = {}
    for head in heads:
        variant = "" if head == MAIN_HEAD else f"_{head}"
        for level, queries in levels.items():
            own = _metrics(trial, split, level, queries, head)
            metrics |= {f"{variant}/{level}/{name}": value for name, value in own.items()}
    return metrics


def _metrics(trial: Trial, split: str, level: str, queries: Described, head: str = MAIN_HEAD) -> dict[str, float]:
    """Of changed items, against the unchanged candidates or pile."""
    if protocol_of(trial.corpus, split) == "retrieval":
        return search(trial.backend(split), queries, trial.held_out(split)[level]).metrics()
    return writer_metrics(Answers.of(trial.candidates(split, head), queries))

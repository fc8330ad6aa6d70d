"""The evaluation that every experiment shares, as metrics, headlines, predictions and figures."""

import time

import numpy as np

from experiments.outcome import Outcome
from experiments.robustness import damage_metrics, stress_outcome
from experiments.schema.common import Config, Evaluation, PageEvaluation
from experiments.schema.posm import PosmPretrainConfig
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Note, documents
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.evaluation.casework import clustering_metrics, open_set_metrics
from scribal.evaluation.folds import cross_validated
from scribal.evaluation.identification import Answers, Candidates, metrics_for_trait, writer_metrics
from scribal.evaluation.items import Described
from scribal.evaluation.protocol import Trial, one_stream, protocol_of, scored_samples
from scribal.evaluation.retrieval import ranking, search
from scribal.methods.base import Method
from scribal.reports.evaluation_figures import confusions_figure, det_figure
from scribal.reports.tsne import tsne_figure
from scribal.scoring.backends import Cosine
from scribal.scoring.reranking import reranked

Metrics = dict[str, float]
_MOST_RERANKED = 10_000  # documents; re-ranking holds several square matrices


def evaluate(method: Method, corpus: Corpus, config: Config) -> Outcome:
    outcome = Outcome()
    if isinstance(config, PosmPretrainConfig):
        from experiments.reconstruction import reconstruction_outcome  # it needs torch, which others do without

        outcome.add(reconstruction_outcome(method, corpus, config))
    trial = Trial(method, corpus, config.target() or "writer")
    outcome.add(score_held_out(trial, config.evaluation))
    outcome.figures.append(tsne_figure(method, corpus, described=trial.file_vectors()))
    return outcome


def score_held_out(trial: Trial, options: Evaluation) -> Outcome:
    """Scores the splits of `options`. The stress table and the figures are of `test`, or else of `val`."""
    corpus, task, outcome = trial.corpus, trial.task, Outcome()
    wanted = [split for split in ("test", "val") if split in options.splits]
    splits: list[str] = [split for split in wanted if protocol_of(corpus, split, task)]
    scored = documents(sample for split in splits for sample in scored_samples(corpus, split, task))
    if unscored := documents(corpus.split(*wanted)).keys() - scored:
        outcome.notes.append(Note("Documents with nothing to be matched against, not scored", tuple(sorted(unscored))))
    if not splits:
        return outcome

    start, cpu_start = time.perf_counter(), time.process_time()
    files = sum(len(trial.held_out(split)["file"]) for split in splits)
    outcome.metrics["files_per_second"] = files / (time.perf_counter() - start)
    outcome.metrics["files_per_cpu_second"] = files / max(time.process_time() - cpu_start, 1e-3)
    for split in splits:
        if task != "writer":
            outcome.add(_traits(trial, split))
            continue
        if protocol_of(corpus, split) == "retrieval":
            outcome.add(_retrieval(trial, split))
        else:
            outcome.add(_identification(trial, split, draws=split == splits[0]))
        if isinstance(options, PageEvaluation):
            outcome.metrics |= damage_metrics(trial, split, options)
        if split == splits[0] and options.stress_documents:
            outcome.add(stress_outcome(trial, split, options.stress_documents))
    if task == "writer":
        outcome.add(_whole_corpus_protocols(trial, splits, options))
    return outcome


def _identification(trial: Trial, split: str, draws: bool) -> Outcome:
    outcome, levels, known = Outcome(), trial.held_out(split), trial.known(split)
    answers = {level: Answers.of(trial.candidates(split), queries) for level, queries in levels.items()}
    trained_writers = [sample.writer for sample in trial.corpus.split("train")]
    taught = np.isin(answers["document"].candidates, trained_writers)
    for level, own in answers.items():
        outcome.metrics |= _prefixed(f"{split}/{level}", writer_metrics(own))
        if (seen := taught[own.truth]).any() and not seen.all():
            outcome.metrics |= _prefixed(f"{split}_known/{level}", writer_metrics(own.only(seen)))
            outcome.metrics |= _prefixed(f"{split}_unseen/{level}", writer_metrics(own.only(~seen)))
        # Documents search the known ones too, since a split may hold just one of each writer's.
        searched = Described.joined([levels[level], known]) if level == "document" else levels[level]
        found = search(trial.backend(split), levels[level], searched).metrics()
        outcome.metrics |= _prefixed(f"{split}/{level}", {key: found[key] for key in found if key.startswith("map")})

    for variant, candidates in _other_candidates(trial, split).items():
        outcome.metrics |= _by_level(f"{split}_{variant}", candidates, levels)
    for stream, columns in trial.method.stream_columns().items():
        backend = Cosine().fit(one_stream(known, columns).embeddings, known.writers)
        alone = {level: one_stream(queries, columns) for level, queries in levels.items()}
        outcome.metrics |= _by_level(f"{split}_stream_{stream}", backend, alone)

    unseen = f", {(~taught).sum()} unseen in training" if not taught.all() else ""
    outcome.headlines.append(f"{_tally(answers['document'], split)}, among {len(taught)} writers{unseen}.")
    if split == "test":
        outcome.add(_test_answers(answers))
    if draws and len(taught) > 1:
        confusions = confusions_figure(answers, known.items, lambda item: item.parts(trial.corpus), split)
        outcome.figures += [det_figure(answers, split), *([confusions] if confusions else [])]
    return outcome


def _other_candidates(trial: Trial, split: str) -> dict[str, Candidates]:
    """Beside a classifier's own answers: its other heads', and those that a gallery made with it would give."""
    if not trial.uses_classes(split):
        return {}
    heads = trial.held_out(split)["document"].embeddings.votes.keys() - {MAIN_HEAD}
    return {head: trial.candidates(split, head) for head in heads} | {"enrolled": trial.backend(split)}


def _retrieval(trial: Trial, split: str) -> Outcome:
    levels, backend = trial.held_out(split), trial.backend(split)
    pile = levels["document"]
    matrices = {"scores": backend.pair_scores(pile.embeddings, pile.embeddings)}
    outcome = Outcome(_prefixed(f"{split}/retrieval", ranking(matrices["scores"], pile, pile).metrics()))
    if len(pile) <= _MOST_RERANKED:
        matrices["reranked"] = reranked(matrices["scores"])
        outcome.metrics |= _prefixed(f"{split}/reranked", ranking(matrices["reranked"], pile, pile).metrics())
    if len(files := levels["file"]) > len(pile):
        outcome.metrics |= _prefixed(f"{split}/file_retrieval", search(backend, files, files).metrics())
    for stream, columns in trial.method.stream_columns().items():
        alone = one_stream(pile, columns)
        outcome.metrics |= _prefixed(f"{split}_stream_{stream}/retrieval", search(Cosine(), alone, alone).metrics())
    if trial.method.stream_columns():  # as the literature scores: with none of a fusion's discounts
        outcome.metrics |= _prefixed(f"{split}_cosine/retrieval", search(Cosine(), pile, pile).metrics())

    top1, mean_precision = (outcome.metrics[f"{split}/retrieval/{name}"] for name in ("top1", "map"))
    outcome.headlines.append(
        f"{split.capitalize()}: each of {len(pile)} documents by {len(set(pile.writers))} unseen writers searches "
        f"the others; top-1 {top1:.2%}, mAP {mean_precision:.2%}."
    )
    if split == "test":
        outcome.scores = matrices | {"rows": pile.documents, "columns": pile.documents, "writers": pile.writers}
    return outcome


def _traits(trial: Trial, split: str) -> Outcome:
    outcome = Outcome()
    training_labels = [label for sample in trial.corpus.split("train") if (label := getattr(sample, trial.task))]
    levels = trial.held_out(split)
    candidates = _trait_candidates(trial, split)
    answers = {level: Answers.of(candidates, queries, trial.task) for level, queries in levels.items()}
    for level, own in answers.items():
        outcome.metrics |= _prefixed(f"{split}/{level}", metrics_for_trait(own, training_labels))
    balanced = outcome.metrics[f"{split}/document/balanced_accuracy"]
    baseline = outcome.metrics[f"{split}/document/majority_baseline"]
    tally = _tally(answers["document"], split)
    outcome.headlines.append(f"{tally}; balanced accuracy {balanced:.2%}, majority baseline {baseline:.2%}.")
    if split == "test":
        outcome.add(_test_answers(answers))
    return outcome


def _trait_candidates(trial: Trial, split: str) -> Candidates:
    """A method with no classifier of its own enrolls each gender or hand as if it were a writer."""
    if trial.uses_classes(split):
        return trial.candidates(split)
    known = trial.known(split)
    labels = np.array([getattr(item.files[0], trial.task) for item in known.items])
    return trial.method.backend().fit(known.embeddings[labels != ""], labels[labels != ""])


def _whole_corpus_protocols(trial: Trial, splits: list[str], options: Evaluation) -> Outcome:
    """These deal the documents out anew, so they leave out what a fitted method has learnt from."""
    if not (options.open_set or options.clustering or options.folds):
        return Outcome()
    method, outcome = trial.method, Outcome()
    pile = trial.all_documents(splits)
    if method.needs_fitting:
        pile = pile[np.array([item.files[0].split != "train" for item in pile.items])]
    results = {}
    if options.open_set:
        results["open_set"] = open_set_metrics(method, pile)
    if options.clustering:
        results["clustering"] = clustering_metrics(method, pile)
    if options.folds:
        results["folds"] = cross_validated(method, pile, options.folds)
    for protocol, metrics in results.items():
        outcome.metrics |= _prefixed(f"{splits[0]}/{protocol}", metrics)
        if not metrics:
            outcome.notes.append(Note(f"evaluation.{protocol} needs more writers with two or more documents"))
    return outcome


def _test_answers(answers: dict[str, Answers]) -> Outcome:
    whole = answers["document"]
    scores = {
        "scores": whole.scores,
        "rows": np.array([item.id for item in whole.items]),
        "columns": np.array(whole.candidates),
        "writers": np.array([item.writer for item in whole.items]),
        "truth": whole.truth,
    }
    return Outcome(predictions=[(level, *row) for level, own in answers.items() for row in own.rows()], scores=scores)


def _tally(answers: Answers, split: str) -> str:
    right = answers.right
    return f"{split.capitalize()}: {right.mean():.2%} right, {(~right).sum()} of {len(right)} documents wrong"


def _by_level(scope: str, candidates: Candidates, levels: dict[str, Described]) -> Metrics:
    metrics: Metrics = {}
    for level, queries in levels.items():
        metrics |= _prefixed(f"{scope}/{level}", writer_metrics(Answers.of(candidates, queries)))
    return metrics


def _prefixed(scope: str, metrics: Metrics) -> Metrics:
    return {f"{scope}/{name}": value for name, value in metrics.items()}

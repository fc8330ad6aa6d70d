"""Document top-1 and mAP. Validation estimates them from an excerpt of each of a few hundred documents."""

from collections.abc import Callable, Sequence

import numpy as np

from scribal.corpora.checks import reference_split
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample, evenly
from scribal.encoding.vectors import group_means, unit
from scribal.evaluation.identification import Answers
from scribal.evaluation.metrics import average_precisions
from scribal.evaluation.protocol import Trial, protocol_of
from scribal.evaluation.retrieval import search
from scribal.methods.base import Method

Documents = Sequence[Sequence[Sample]]
Describe = Callable[[Documents], np.ndarray]  # a row for each document

# These keep a validation at the cost of a few dozen training steps.
_MOST_QUESTIONED, _MOST_CANDIDATES, _KNOWN_PER_WRITER = 100, 300, 2
_MOST_SEARCHED = 400


def whole_document_metrics(model: Method, corpus: Corpus, task: str) -> dict[str, float]:
    """Of the `test` split, by the protocol and the code that an experiment uses."""
    protocol, trial = protocol_of(corpus, "test", task), Trial(model, corpus, task)
    if protocol is None:
        return {}
    documents = trial.held_out("test")["document"]
    if protocol == "identification":
        return {"top1": float(Answers.of(trial.candidates("test"), documents, task).right.mean())}
    found = search(trial.backend("test"), documents, documents).metrics()
    return {name: found[name] for name in ("top1", "map")}


def voting_metrics(corpus: Corpus, task: str, labels: Sequence[str], votes_of: Describe) -> dict[str, float]:
    """Top-1 of a classifier on the `val` documents of its own `labels`; empty if there are none."""
    known = [files for files in corpus.documents("val") if getattr(files[0], task) in labels]
    questioned = evenly(known, _MOST_QUESTIONED)
    if not questioned:
        return {}
    answers = np.array(labels)[votes_of(questioned).argmax(1)]
    return {"top1": float(np.mean(answers == [getattr(files[0], task) for files in questioned]))}


def matching_metrics(corpus: Corpus, vectors_of: Describe) -> dict[str, float]:
    """Top-1 by the cosine to each known writer's mean. If the `val` writers are new, their documents search each
    other instead, which gives mAP too. Empty if neither can be scored.
    """
    held_out, known = (_by_writer(corpus, split) for split in ("val", reference_split(corpus, "val")))
    if held_out.keys() & known.keys():
        return _identification(held_out, known, vectors_of)
    return _retrieval(held_out, vectors_of)


def _identification(
    held_out: dict[str, Documents], known: dict[str, Documents], vectors_of: Describe
) -> dict[str, float]:
    answerable = [files for writer, documents in held_out.items() if writer in known for files in documents]
    questioned = evenly(answerable, _MOST_QUESTIONED)
    writers = list(dict.fromkeys([*(files[0].writer for files in questioned), *known]))[:_MOST_CANDIDATES]
    references = [files for writer in writers for files in known[writer][:_KNOWN_PER_WRITER]]
    column = {writer: index for index, writer in enumerate(writers)}

    vectors = unit(vectors_of(references))
    centre = vectors.mean(0)
    means = unit(group_means(unit(vectors - centre), [column[files[0].writer] for files in references]))
    answers = ((unit(vectors_of(questioned)) - centre) @ means.T).argmax(1)
    return {"top1": float(np.mean(answers == [column[files[0].writer] for files in questioned]))}


def _retrieval(held_out: dict[str, Documents], vectors_of: Describe) -> dict[str, float]:
    searched = [files for documents in held_out.values() if len(documents) > 1 for files in documents][:_MOST_SEARCHED]
    if not searched:
        return {}
    vectors = unit(vectors_of(searched))
    vectors = unit(vectors - vectors.mean(0))
    writers = np.array([files[0].writer for files in searched])
    similarity, relevant = vectors @ vectors.T, writers[:, None] == writers
    np.fill_diagonal(similarity, -np.inf)
    np.fill_diagonal(relevant, False)
    queries = relevant.any(1)
    return {
        "top1": float(np.mean((writers[similarity.argmax(1)] == writers)[queries])),
        "map": float(average_precisions(similarity[queries], relevant[queries]).mean()),
    }


def _by_writer(corpus: Corpus, split: str) -> dict[str, Documents]:
    by_writer: dict[str, list[Sequence[Sample]]] = {}
    for files in corpus.documents(split):
        if files[0].writer:
            by_writer.setdefault(files[0].writer, []).append(files)
    return dict(by_writer)

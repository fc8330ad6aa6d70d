"""K-fold cross-validation of identification: every document takes its turn as the questioned one."""

import numpy as np

from scribal.evaluation.casework import position_in_writer
from scribal.evaluation.identification import Answers
from scribal.evaluation.intervals import mean_with_interval
from scribal.evaluation.items import Described
from scribal.methods.base import Method


def cross_validated(method: Method, documents: Described, folds: int) -> dict[str, float]:
    """Each writer's documents are dealt out in turn. The back end is fitted anew for each fold, on the others."""
    documents = documents[np.argsort(documents.documents, kind="stable")]
    labels = np.unique(documents.writers, return_inverse=True)[1]
    fold_of = (labels + position_in_writer(documents.writers)) % folds  # the offset evens out the folds' sizes
    right, writers = [], []
    for fold in range(folds):
        known = documents[fold_of != fold]
        queries = documents[(fold_of == fold) & np.isin(documents.writers, known.writers)]
        if len(queries):
            right.append(Answers.of(method.backend().fit(known.embeddings, known.writers), queries).right)
            writers.append(queries.writers)
    if len(right) < 2:
        return {}
    deviation = float(np.std([own.mean() for own in right], ddof=1))
    return mean_with_interval("top1", np.concatenate(right), np.concatenate(writers)) | {"top1_deviation": deviation}

"""Training documents that look like another writer's, as forgeries and mislabelled pages do."""

from collections.abc import Sequence

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import LEAST_AMOUNT
from scribal.encoding.whitening import Whitener
from scribal.evaluation.items import describe_documents
from scribal.methods.rootsift import RootSift
from scribal.scoring.label_noise import suspect_documents


def likely_forgeries(corpus: Corpus, documents: Sequence[Sequence[Sample]]) -> np.ndarray:
    """A flag for each document of pages. `rootsift` judges: it groups hands more cleanly than a network does."""
    writers = np.array([files[0].writer for files in documents])
    suspect = np.zeros(len(writers), bool)
    if len(set(writers)) == len(writers):  # one document a writer contradicts nothing
        return suspect
    described = describe_documents(RootSift(), corpus, documents, "Checking labels")
    if len(rows := np.flatnonzero(described.amounts >= LEAST_AMOUNT)):
        vectors = described.vectors[rows]
        suspect[rows] = suspect_documents(Whitener.fitted_on(vectors)(vectors), writers[rows])
    return suspect

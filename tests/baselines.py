"""Small inputs for the tests of the baselines."""

from functools import cache
from pathlib import Path

import numpy as np
from samples import line

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import Embeddings
from scribal.formats.ink import Ink, stroke_starts
from scribal.methods.registry import entry_for


def embeddings_of(vectors):
    ones = np.ones(len(vectors), np.float32)
    return Embeddings(np.asarray(vectors, np.float32), ones, ones, ones)


def ink_of(*strokes, seconds=None):
    return Ink(np.concatenate(strokes).astype(float), seconds, stroke_starts([len(stroke) for stroke in strokes]))


def corpus_of(inks):
    """`inks` are by writer and sheet."""
    parts = {Sample(f"{writer}-{sheet}", str(writer), split="train"): ink for (writer, sheet), ink in inks.items()}
    return Corpus(Path(), list(parts), read=parts.__getitem__)


@cache
def fitted(name, **settings):
    method = entry_for(name).load()(**settings)
    method.fit(corpus_of({(writer, sheet): line(writer, sheet) for writer in range(3) for sheet in range(2)}))
    return method


def measured(method, ink):
    return method.standardised(method.measure(ink)[0]).astype(float)

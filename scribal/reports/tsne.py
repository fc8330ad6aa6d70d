"""A t-SNE map of embeddings, coloured by writer. It names nobody."""

from collections.abc import Mapping

import numpy as np
from sklearn.manifold import TSNE

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample, grouped
from scribal.evaluation.items import describe_documents
from scribal.methods.base import Method
from scribal.reports.figure import Figure, canvas, png

WRITERS, FILES_EACH = 10, 10


def tsne_figure(model: Method, corpus: Corpus, described: Mapping[Sample, np.ndarray] | None = None) -> Figure:
    """Files of the writers who have most, from `train` and `val`: choices made on this picture must not see `test`.

    Files whose vectors are among the `described` are not read again.
    """
    writers = sorted(grouped(corpus.split("val") + corpus.split("train"), lambda s: s.writer).values(), key=len)
    shown = [files[: FILES_EACH * WRITERS // len(writers[-WRITERS:])] for files in writers[-WRITERS:]]
    files = [file for own in shown for file in own] or corpus.samples[:1]
    by_file = dict(described or {})
    if missing := [file for file in files if file not in by_file]:
        new = describe_documents(model, corpus, [[file] for file in missing], "t-SNE")
        by_file.update(zip(missing, new.vectors, strict=True))
    vectors = np.stack([by_file[file] for file in files])
    colours = np.repeat(np.arange(len(shown)), [len(files) for files in shown])
    figure, (panel,) = canvas(1, 1, 6, 4)
    panel.set(xticks=[], yticks=[])
    if (places := project(vectors)) is None:
        problem = "Too few files to map" if len(vectors) < 4 else "The embeddings are identical or not finite"
        panel.text(0.5, 0.5, problem, ha="center")
    else:
        forged = np.array([sample.forged for files in shown for sample in files])
        for marker, chosen in (("o", ~forged), ("x", forged)):
            if chosen.any():
                panel.scatter(*places[chosen].T, c=colours[chosen], marker=marker, cmap="tab10", vmin=0, vmax=9, s=28)
    caption = "t-SNE of training and validation files, one colour a writer; a cross is a file marked as forged."
    return Figure("tsne", caption, png(figure))


def project(vectors: np.ndarray) -> np.ndarray | None:
    """None where t-SNE cannot run: on a collapsed encoder's vectors it would crash the process."""
    if len(vectors) < 4 or not np.isfinite(vectors).all() or vectors.std(0).max() < 1e-6:
        return None
    return TSNE(perplexity=min(15, (len(vectors) - 1) / 3), method="exact", random_state=0).fit_transform(vectors)

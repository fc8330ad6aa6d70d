"""A t-SNE map of a few writers' embeddings, for any model with `embed`."""

from collections.abc import Callable
from typing import Any

from callbacks.figures import PeriodicFigure
from scribal.corpora.corpus import Corpus
from scribal.reports.figure import Figure
from scribal.reports.tsne import tsne_figure


class TSNE(PeriodicFigure):
    def __init__(self, corpus: Corpus, publish: Callable[[Figure, int], None], every: int) -> None:
        super().__init__(publish, every)
        self.corpus = corpus

    def draw(self, model: Any) -> Figure:
        return tsne_figure(model, self.corpus)

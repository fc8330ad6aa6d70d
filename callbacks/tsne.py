"""A t-SNE map of a few writers' embeddings, for any method."""

from callbacks.figures import PeriodicFigure
from scribal.corpora.corpus import Corpus
from scribal.methods.base import Method
from scribal.reports.figure import Figure
from scribal.reports.tsne import tsne_figure


class TSNE(PeriodicFigure[Method]):
    def draw(self, model: Method, corpus: Corpus) -> Figure:
        return tsne_figure(model, corpus)

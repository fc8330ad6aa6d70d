"""What a network learns of its training corpus's tablet or scanner before the first step."""

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Part, as_ink
from scribal.corpora.manifest import evenly
from scribal.pen.timing import typical_interval

_FILES_MEASURED = 48


def measured_parts(corpus: Corpus) -> list[Part]:
    """A few training files, spread over the corpus."""
    return [corpus.read(file) for file in evenly(corpus.split("train") or corpus.samples, _FILES_MEASURED)]


def corpus_interval(corpus: Corpus) -> float:
    """Seconds between the points of a stroke."""
    return typical_interval(as_ink(part).points() for part in measured_parts(corpus))

"""The default weights of each fusion, chosen on `val` of IAM-OnDB, IAM, KHATT, CEDAR and ICDAR 2013."""

from dataclasses import dataclass

PEN_STREAMS = {"crops": 1.0, "local": 1.5, "direction": 0.5}
PAGE_STREAMS = {"crops": 1.0, "local": 1.0, "rootsift": 1.3, "scaled_rootsift": 1.4, "outline": 0.7, "word_shape": 0.7}
# Version 1's bundles store no weights.
FIRST_PAGE_STREAMS = {"crops": 1, "local": 1, "rootsift": 1.3, "scaled_rootsift": 1.4, "outline": 0, "word_shape": 0}


@dataclass(frozen=True)
class WhiteningWeights:
    """How much each kind of difference counts among those that whitening shrinks. Those within a document count 1."""

    between_documents: float  # of one class: another text, script or day
    between_classes: float
    between_devices: float
    floor: float  # see `Whitening.fit`


PEN_WHITENING = WhiteningWeights(between_documents=1.0, between_classes=0.3, between_devices=0.5, floor=1.0)
PAGE_WHITENING = WhiteningWeights(between_documents=3.0, between_classes=0.7, between_devices=0.5, floor=0.3)

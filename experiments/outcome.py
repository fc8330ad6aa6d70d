"""What comes of a run, before it is written down."""

from dataclasses import dataclass, field

import numpy as np

from scribal.corpora.manifest import Note
from scribal.reports.figure import Figure

Prediction = tuple[str, str, str, str, float]
PREDICTION_COLUMNS = ("level", "id", "writer", "predicted", "score")


@dataclass
class Outcome:
    metrics: dict[str, float] = field(default_factory=dict)
    headlines: list[str] = field(default_factory=list)
    predictions: list[Prediction] | None = None  # of test items
    figures: list[Figure] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # of test documents, for scores.npz

    def add(self, other: Outcome) -> None:
        self.metrics |= other.metrics
        self.headlines += other.headlines
        self.figures += other.figures
        self.notes += other.notes
        self.scores |= other.scores
        if other.predictions is not None:
            self.predictions = (self.predictions or []) + other.predictions

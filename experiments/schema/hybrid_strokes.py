"""The keys of `hybrid_strokes`."""

from dataclasses import dataclass, field

from experiments.schema.common import Config, key
from experiments.schema.fitted import FittedData


@dataclass
class HybridStrokesModel:
    units: int = key(128, "of the BLSTM in each direction; a replication of the paper has 800", low=1, high=4096)
    length: int = key(100, "steps in a run", low=2, high=1000)
    shift: int = key(100, "steps between the runs that vote", low=1, high=10**6)


@dataclass
class HybridStrokesConfig(Config):
    kind = "pen"
    data: FittedData = field(default_factory=FittedData)
    model: HybridStrokesModel = field(default_factory=HybridStrokesModel)

    def target(self) -> str:
        return "writer"

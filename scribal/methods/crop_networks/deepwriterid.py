"""`deepwriterid`: a network reads path signatures, painted along letter-sized pieces of the trace (Yang, 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Part, as_ink
from scribal.encoding.features import LocalFeatures
from scribal.methods.crop_networks.base import CropNetwork, Size, crops_at, spread
from scribal.methods.crop_networks.layers import convolution, perceptron
from scribal.methods.crop_networks.pieces import COLUMNS, LONGEST_PIECE, Pieces, drop_segments, piece_starts, segmented
from scribal.methods.crop_networks.signatures import painted, signature_length
from scribal.methods.measuring import corpus_interval
from scribal.pen.movement_features import writing_amount
from scribal.pen.rate import at_interval
from scribal.pen.timing import NOMINAL_INTERVAL

_RATE_TOLERANCE = 1.3  # a recording within this factor of the corpus's sampling rate stays as it is


@dataclass(frozen=True)
class PaintedSize(Size):
    level: int  # of the signatures
    side: int  # pixels that a piece is fitted into
    canvas: int  # with the blank margin
    padding: int  # of the convolutions; a small canvas would otherwise run out
    dropout: float


_PIECE = LONGEST_PIECE, COLUMNS


class DeepWriterId(CropNetwork):
    """The channels are those of the five convolutions, then those of the two dense layers.

    Recordings are brought to `interval` seconds between points, since a signature covers a number of them.
    """

    name = "deepwriterid"
    kind = "pen"
    sizes: ClassVar[dict[str, PaintedSize]] = {
        "small": PaintedSize(_PIECE, (32, 48, 64, 96, 128, 256, 256), 512, 3, 28, 32, padding=1, dropout=0.0),
        "published": PaintedSize(_PIECE, (80, 160, 240, 320, 400, 480, 512), 512, 5, 54, 96, padding=0, dropout=0.3),
    }

    def __init__(
        self,
        labels: Sequence[str] = (),
        size: str = "small",
        width: float = 1.0,
        most_crops: int | None = None,
        interval: float = NOMINAL_INTERVAL,
    ) -> None:
        super().__init__(labels, size, width, most_crops)
        self.interval = interval

    def build(self, channels: Sequence[int]) -> int:
        size, layers = self.sizes[self.size], nn.Sequential()
        inputs, side = signature_length(size.level), size.canvas
        self.maps_shape = inputs, side, side
        for outputs, kernel in zip(channels, (3, 2, 2, 2, 2), strict=False):
            layers.extend([convolution(inputs, outputs, kernel, padding=size.padding), nn.MaxPool2d(2)])
            inputs, side = outputs, (side + 2 * size.padding - kernel + 1) // 2
        self.encoder = nn.Sequential(layers, nn.Flatten(), perceptron([inputs * side**2, *channels[5:]], size.dropout))
        return channels[-1]

    def forward(self, crops: Tensor) -> Tensor:
        size = self.sizes[self.size]
        return self.encoder(painted(Pieces.of(crops), size.level, size.side, size.canvas))[:, None]

    def augment(self, cuts: Tensor) -> Tensor:
        return drop_segments(cuts)

    @classmethod
    def device_settings(cls, corpus: Corpus) -> dict[str, Any]:
        return {"interval": corpus_interval(corpus)}

    @property
    def variant(self) -> str:
        return f"pieces {self.interval}"

    def prepare(self, part: Part) -> np.ndarray:
        return segmented(at_interval(as_ink(part).points(), self.interval, _RATE_TOLERANCE))

    def corners(self, prepared: np.ndarray) -> np.ndarray:
        starts = piece_starts(prepared)
        return np.column_stack([starts, np.zeros_like(starts)])

    def cut(self, part: Part) -> LocalFeatures:
        ink, table = as_ink(part), self.prepare(part)
        corners = spread(self.corners(table), self.most_crops)
        points = corners[:, 0] * len(ink.xy) / (len(table) - LONGEST_PIECE)
        return LocalFeatures.along([ink], crops_at(table, corners, self.crop), points, writing_amount([ink]))

"""What `pen_embedding` reads: short runs of pen movement, free of units and at one sampling rate."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.corpora.document import Part, as_ink
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import CovariancePooling
from scribal.formats.ink import DT, STARTS_STROKE, Ink, X, Y
from scribal.methods.embedding.streams import FrontEndFeatures, Pooling
from scribal.pen.movement_features import FEATURES, movement_features
from scribal.pen.rate import at_interval
from scribal.pen.timing import LONGEST_PAUSE, NOMINAL_INTERVAL, with_rate

LENGTH, _TRAINING_LENGTHS = 96, (64, 96, 128)  # points
_MOST_CROPS = 1024  # for each file
_RATE_TOLERANCE = 2**0.5  # within it the points stay as recorded
_BASELINE = 41  # points over which the line's own drift is averaged


@dataclass(frozen=True)
class PenCrops:
    """A track is (points, 4), like `Ink.points` but with the move from the previous point in place of x and y."""

    interval: float = NOMINAL_INTERVAL

    channels, kernel = 16, (1, 3)
    stages = ((48, 1, ()), (96, 2, (1,)), (144, 2, (1, 2, 3)))
    training_shape, crops_per_line = (max(_TRAINING_LENGTHS), 4), 12

    def poolings(self) -> dict[str, Pooling | None]:
        """New ones, for the hand-crafted streams."""
        return {"direction": CovariancePooling(FEATURES)}

    def track(self, points: np.ndarray) -> np.ndarray:
        """A file that is too short for a crop starts over."""
        return _at_least(self._moves(points), self.training_shape[0])

    def corners(self, track: np.ndarray) -> np.ndarray:
        """Where training may cut the track."""
        return np.arange(len(track) - self.training_shape[0] + 1)[:, None] * [1, 0]

    def extract(self, ink: Ink) -> FrontEndFeatures:
        """Crops (n, LENGTH, 4) that overlap by half, in the order written, and the features of `pen_direction`."""
        points = ink.points()
        moves = _at_least(self._moves(points), LENGTH)
        count = min(2 * len(moves) // LENGTH + 1, _MOST_CROPS)
        starts = np.unique(np.linspace(0, len(moves) - LENGTH, count).astype(int))
        middles = (starts + LENGTH / 2) * len(points) / len(moves)
        direction = LocalFeatures.along([ink], *movement_features([Ink.of(points)]))
        crops = LocalFeatures.along([ink], moves[starts[:, None] + np.arange(LENGTH)], middles, direction.amount)
        return FrontEndFeatures(crops, {"direction": direction})

    def from_other_device(self, part: Part, rng: np.random.Generator) -> Part:
        """As a slower tablet would give it."""
        return with_rate(as_ink(part), rng.uniform(0.4, 0.7))

    def _moves(self, points: np.ndarray) -> np.ndarray:
        points = at_interval(points, self.interval, _RATE_TOLERANCE)
        return np.column_stack([np.diff(points[:, [X, Y]], axis=0, prepend=points[:1, [X, Y]]), points[:, DT:]])

    def augment(self, crops: Tensor, strength: float, rng: np.random.Generator) -> Tensor:
        """One of several lengths, slightly sheared and stretched; some as from a slower tablet, some with no clock."""
        crops = crops[:, : rng.choice(_TRAINING_LENGTHS)]
        moves, intervals, lifted = crops[..., :2], crops[..., DT], crops[..., STARTS_STROKE]
        slow, timeless = torch.rand(2, len(crops), 1, device=crops.device) < 0.1 * strength
        pairs = moves.unflatten(1, (-1, 2))
        even = slow & (lifted.unflatten(1, (-1, 2)).sum(2) == 0)
        moves = pairs.where(~even[..., None, None], pairs.mean(2, keepdim=True)).flatten(1, 2)
        warp = torch.eye(2, device=crops.device) + 0.03 * strength * torch.randn(len(crops), 2, 2, device=crops.device)
        return torch.cat([moves @ warp, torch.stack([intervals.masked_fill(timeless, torch.nan), lifted], -1)], -1)

    def unchanged(self, crops: Tensor) -> Tensor:
        """Training crops in the shape of those that are scored."""
        return crops[:, :LENGTH]

    def inputs(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Kinematic channels (crops, channels, 1, points), and where there is ink: everywhere."""
        intervals, up = crops[:, None, :, DT], crops[:, None, :, STARTS_STROKE]
        down = 1 - up
        moves, step = _in_mean_steps(crops[..., :2].mT, down)
        velocity = moves * down
        acceleration = velocity - velocity.roll(1, 2)

        heading = moves / (step + 1e-6)
        before = heading.roll(1, 2)
        turn_cosine = (heading * before).sum(1, keepdim=True)
        turn_sine = heading[:, 1:] * before[:, :1] - heading[:, :1] * before[:, 1:]

        place = moves.clamp(-30, 30).cumsum(2)
        place = place - F.avg_pool1d(place, _BASELINE, 1, _BASELINE // 2, count_include_pad=False)
        pause = torch.log1p(20 * intervals.clamp(0, LONGEST_PAUSE)).nan_to_num(0)
        pace = (intervals / self.interval - 1).clamp(-1, 2).nan_to_num(0)

        # The factors give the channels like spreads.
        channels = [
            _squashed(2 * velocity),
            2 * torch.log1p(2 * step) * down - 2,  # speed
            1.5 * heading,
            2 * turn_cosine,
            3 * turn_sine,
            _squashed(4 * acceleration),
            _squashed(place / 2),
            3 * up,
            2 * _squashed(moves / 2) * up,  # the jump between strokes
            2 * pause * up,
            pace * down,
        ]
        return torch.cat(channels, 1)[:, :, None], torch.ones_like(up[:, :, None])


def _at_least(moves: np.ndarray, length: int) -> np.ndarray:
    return moves if len(moves) >= length else np.resize(moves, (length, 4))


def _in_mean_steps(moves: Tensor, down: Tensor) -> tuple[Tensor, Tensor]:
    """Moves (crops, 2, points) and their lengths (crops, 1, points), in units of each crop's mean step on the paper."""
    step = moves[:, :1].hypot(moves[:, 1:])
    unit = (step * down).sum(2, keepdim=True) / down.sum(2, keepdim=True).clamp_min(1)
    unit = unit.clamp_min(1e-12)
    return moves / unit, step / unit


def _squashed(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()

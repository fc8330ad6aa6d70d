"""`pen_direction`: the pen's direction and speed over a few moments, pooled by covariance. It needs no training."""

from scribal.corpora.document import Document, as_ink
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Covariance, Pooling
from scribal.methods.local import LocalMethod
from scribal.pen.movement_features import movement_features
from scribal.scoring.backends import AdjustedCosine, Backend
from scribal.scoring.default_backends import SittingCosine


class PenDirection(LocalMethod):
    name = "pen_direction"
    kind = "pen"

    def local_features(self, document: Document) -> LocalFeatures:
        inks = [as_ink(part) for part in document.parts]
        return LocalFeatures.along(inks, *movement_features(inks))

    def pooling(self) -> Pooling:
        return Covariance()

    def backend(self) -> Backend:
        return AdjustedCosine()


class DefaultPen(PenDirection):
    """What the `scribal` command uses for pen files: the same vectors, scored with room for another day's writing."""

    name = "default_pen"

    def backend(self) -> Backend:
        return SittingCosine()

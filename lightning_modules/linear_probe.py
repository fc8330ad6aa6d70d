"""SherlockNet's fine-tuning (section IV-D), on vectors that the frozen encoder gave once."""

from torch import Tensor
from torch.nn import functional as F

from lightning_modules.base import Objective


class LinearProbe(Objective):
    """Trains the main and the plain head side by side; they share no weights."""

    def measure(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        vectors, labels = batch
        heads = self.model.main, self.model.plain
        main, plain = (
            head.linear(own).float() for head, own in zip(heads, self.model.split_heads(vectors), strict=True)
        )
        return {
            "loss": F.cross_entropy(main, labels) + F.cross_entropy(plain, labels),
            "accuracy": (main.argmax(1) == labels).float().mean(),
        }

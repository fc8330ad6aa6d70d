"""POSM's pretext task (section 4)."""

from torch import Tensor

from lightning_modules.base import Objective


class Reconstruction(Objective):
    """Redraw the whole window from its masked copy."""

    def measure(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        windows, hidden = batch
        errors = (self.model(windows, hidden) - self.model.drawn(windows)).square()
        hidden = self.model.drawn(hidden)
        return {"loss": errors.mean(), "masked_mse": (errors.detach() * hidden).sum() / hidden.sum().clamp_min(1)}

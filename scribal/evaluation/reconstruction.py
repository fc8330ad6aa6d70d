"""POSM's intrinsic evaluation (section 6.2): how well hidden values are redrawn."""

from dataclasses import dataclass

import torch
from torch import Tensor

from scribal.methods.posm.masking import Masking, interpolate
from scribal.methods.posm.networks import Reconstructor
from scribal.methods.posm.windows import Windows


@dataclass(frozen=True)
class Reconstructions:
    """Each is (windows, points, drawn features)."""

    original: Tensor
    hidden: Tensor
    redrawn: Tensor

    def metrics(self) -> dict[str, float]:
        errors = (self.redrawn - self.original).square()
        baseline = (interpolate(self.original, self.hidden) - self.original).square()
        return {
            "mse": errors.mean().item(),
            "masked_mse": errors[self.hidden].mean().item(),
            "interpolation_mse": baseline[self.hidden].mean().item(),
        }


@torch.no_grad()
def reconstruct(model: Reconstructor, windows: Windows, masking: Masking, count: int) -> Reconstructions:
    """The same random windows and masks on every call, so that models can be compared."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        original = windows.draw(count)[0][:, 0]
        hidden = masking(original)
    device = next(model.parameters()).device
    batches = zip(original.to(device).split(1024), hidden.to(device).split(1024), strict=True)
    redrawn = torch.cat([model(*batch) for batch in batches]).cpu()
    return Reconstructions(model.drawn(original), model.drawn(hidden), redrawn)

"""Muon (Jordan et al., 2024), which trains our small convolutional networks in a fraction of AdamW's steps."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95


class MuonAdamW(torch.optim.AdamW):
    """AdamW, except that a group marked `orthogonal` steps along its orthogonalised momentum.

    PyTorch's own Muon takes only matrices, and Lightning's automatic optimisation only one optimiser.
    """

    bfloat16 = False  # for the orthogonalisation, which needs little precision

    def step(self, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"] if group.get("orthogonal") else ():
                    self._update(weight, group["lr"], group["weight_decay"])
        super().step()
        return loss

    def _update(self, weight: Tensor, rate: float, decay: float) -> None:
        gradient, weight.grad = weight.grad, None  # without one, AdamW passes it over
        if gradient is None:
            return
        state = self.state[weight]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))  # AdamW's loader expects a step
        direction = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
        size = 0.2 * max(direction.shape) ** 0.5  # that of an AdamW update, so one learning rate serves both
        with torch.autocast(weight.device.type, torch.bfloat16, enabled=self.bfloat16):
            update = orthogonalised(direction)
        weight.mul_(1 - rate * decay).sub_(update.view_as(weight), alpha=rate * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with values near one, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)  # Jordan's coefficients
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix

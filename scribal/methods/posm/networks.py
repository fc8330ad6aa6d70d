"""POSM's two networks. Each is rebuilt from its `settings`, which a bundle stores."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.formats import Documents, read_ink
from scribal.formats.ink import Ink
from scribal.hardware import mixed_precision
from scribal.methods.posm.blstm import ReluBLSTM, TanhBLSTM, aggregate_state
from scribal.methods.posm.masking import MASKED
from scribal.methods.posm.presets import CLASSIFIERS, TRAINABLE, UNITS, encoder_preset
from scribal.methods.posm.windows import Windows


class WindowNetwork(nn.Module):
    kind = "pen"
    settings: dict[str, Any]

    def __init__(self, encoder: str, window: int, layers: int | None, chain: int, shift: int) -> None:
        super().__init__()
        self.preset, self.window, self.chain, self.shift = encoder_preset(encoder), window, chain, shift
        widths = [len(self.preset.features)] + [2 * UNITS] * ((layers or self.preset.layers) - 1)
        self.encoder = nn.Sequential(*(ReluBLSTM(width, UNITS) for width in widths))

    def windows(self, documents: Iterable[Sequence[np.ndarray]], shift: int) -> Windows:
        return Windows(documents, self.preset.features, self.window, shift, self.chain)

    def read(self, path: Path | str) -> np.ndarray:
        return self.prepare(read_ink(path))

    def prepare(self, ink: Ink) -> np.ndarray:
        return ink.points()

    def describe(self, states: Tensor) -> Tensor:
        """One vector for each chain, from the encoder's states for its windows, end to end (section 5)."""
        raise NotImplementedError

    def embed(self, documents: Documents) -> np.ndarray:
        """(documents, dimensions), of unit length."""
        return F.normalize(self._average(documents, self.describe)).numpy()

    @torch.no_grad()
    def _average(self, documents: Documents, measure: Callable[[Tensor], Tensor]) -> Tensor:
        """The mean of `measure` over the states of each document's chains."""
        device = next(self.parameters()).device
        windows, total = self.windows(documents, self.shift).to(device), None
        for distinct, rows, document in windows.in_order(max(128, 1024 // self.chain)):
            with mixed_precision(device):
                states = self.encoder(distinct)
                values = measure(states[rows].flatten(1, 2) if self.chain > 1 else states).float()
            total = values.new_zeros(len(documents), values.shape[1]) if total is None else total
            total.index_add_(0, document, values)
        assert total is not None
        return (total / windows.counts[:, None]).cpu()


class Reconstructor(WindowNetwork):
    """Table 1: BLSTM layers and a dense head that redraws a masked window."""

    _drawn: Tensor

    def __init__(self, encoder: str = "full.x.y", window: int = 32) -> None:
        super().__init__(encoder, window, layers=None, chain=1, shift=window)
        self.settings = {"encoder": self.preset.name, "window": window}
        # The paper's models draw x and y even when they also read time.
        spatial = [i for i, feature in enumerate(self.preset.features) if not feature.endswith("t")]
        self.register_buffer("_drawn", torch.tensor(spatial or range(len(self.preset.features))), persistent=False)
        width = 2 * UNITS * (window if self.preset.full_state else 1)
        output = nn.Linear(256, window * len(self._drawn))
        nn.init.constant_(output.bias, 0.5)  # from zero, half of the final ReLUs would start dead
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, 256), nn.ReLU(), output, nn.ReLU())

    def forward(self, windows: Tensor, hidden: Tensor) -> Tensor:
        """(batch, window, features) and which of its values to hide -> (batch, window, drawn features)."""
        states = self.encoder(windows.masked_fill(hidden, MASKED))
        return self.head(_block_output(states, self.preset.full_state)).float().unflatten(1, (self.window, -1))

    def drawn(self, windows: Tensor) -> Tensor:
        """The features that the model draws, of all that it reads."""
        return (
            windows
            if len(self._drawn) == windows.shape[-1]
            else windows.index_select(-1, self._drawn.to(windows.device))
        )

    def describe(self, states: Tensor) -> Tensor:
        return states.mean(1)


class Classifier(WindowNetwork):
    """Table 2: pretrained layers, an optional BLSTM, dense layers and a softmax, with voting over a document."""

    def __init__(
        self, labels: Sequence[str], classifier: str = "Exc.full16.FC", encoder: str = "full.x.y", window: int = 32,
        n_layers: int = 2, head_width: int | None = None, shift: int = 8, voting: str = "probability",
    ) -> None:  # fmt: skip
        head = CLASSIFIERS[classifier]
        super().__init__(encoder, window, n_layers, head.windows, shift)
        self.labels, self.voting, self.full_state = list(labels), voting, head.full_state
        self.settings = {
            "labels": self.labels, "classifier": classifier, "encoder": self.preset.name, "window": window,
            "n_layers": n_layers, "head_width": head_width, "shift": shift, "voting": voting,
        }  # fmt: skip
        self.block = nn.Sequential()
        if head.cell:
            cell = ReluBLSTM if head.cell == "relu" else TanhBLSTM
            self.block.extend([cell(2 * UNITS, head.units), nn.Dropout(head.dropout)])
        width = 2 * (head.units or UNITS) * (window * head.windows if head.full_state else 1)
        self.dense, width = _dense_layers(head.dense, width, head_width or head.width)
        self.output = nn.Linear(width, len(labels))

    def start_from(self, pretrained: WindowNetwork, trainable: str) -> None:
        """Copy the first `n_layers` of a pretrained encoder, and freeze all but the `trainable` ones."""
        self.encoder.load_state_dict(pretrained.encoder[: len(self.encoder)].state_dict())
        self.encoder.requires_grad_(False)
        self.encoder[TRAINABLE[trainable]].requires_grad_(True)

    def describe(self, states: Tensor) -> Tensor:
        return self.dense(_block_output(self.block(states), self.full_state))

    def forward(self, chains: Tensor) -> Tensor:
        """(batch, chain, window, features) -> logits (batch, labels)."""
        return self._logits(self.encoder(chains.flatten(0, 1)).reshape(len(chains), -1, 2 * UNITS))

    def _logits(self, states: Tensor) -> Tensor:
        return self.output(self.describe(states)).float()

    def scores(self, documents: Documents) -> np.ndarray:
        """(documents, labels): each label's share of the vote, by arithmetic or geometric mean."""
        if self.voting == "probability":
            return self._average(documents, lambda states: self._logits(states).softmax(1)).numpy()
        return self._average(documents, lambda states: self._logits(states).log_softmax(1)).softmax(1).numpy()


def _block_output(states: Tensor, full_state: bool) -> Tensor:
    return states.flatten(1) if full_state else aggregate_state(states)


def _dense_layers(plan: Sequence[str | float], width: int, hidden: int) -> tuple[nn.Sequential, int]:
    layers = nn.Sequential()
    for layer in plan:
        if isinstance(layer, float):
            layers.append(nn.Dropout(layer))
        elif layer == "norm":
            layers.append(nn.BatchNorm1d(width))
        else:
            layers.extend([nn.Linear(width, hidden), nn.ReLU() if layer == "relu" else nn.Identity()])
            width = hidden
    return layers, width

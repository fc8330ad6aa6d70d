"""The base of methods that are torch modules. NumPy goes in and comes out, whatever device they are on."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Part
from scribal.encoding.features import Features
from scribal.methods.base import Method, State


class NetworkMethod[F: Features](nn.Module, Method[F]):
    """Its constructor sets `settings`. One with classes takes them as `labels`, and works with none."""

    documents_at_once = 16

    @abstractmethod
    def prepare(self, part: Part) -> np.ndarray:
        """A part as the array that this method's training and extraction start from."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, values: np.ndarray) -> Tensor:
        """On the method's device."""
        return torch.from_numpy(values).to(self.device)

    @property
    def needs_fitting(self) -> bool:
        return True

    def state(self) -> State:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self.state_dict().items()}

    def load_state(self, state: State) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
        self.eval()

    @classmethod
    def _built(cls, settings: Mapping[str, Any], state: State) -> Self:
        with torch.device("meta"):  # sizes in a stored spec cost nothing until the weights bear them out
            shapes = {name: tuple(tensor.shape) for name, tensor in cls(**settings).state_dict().items()}
        if shapes != {name: array.shape for name, array in state.items()}:
            raise ValueError("its weights do not fit its settings")
        return super()._built(settings, state)

    def without_labels(self) -> Self:
        if not self.labels:
            return self
        bare = type(self)(**self.settings | {"labels": []})
        empty, state = bare.state(), self.state()
        # Whatever has a row for each label has no rows now, or is gone.
        bare.load_state({name: state[name] if array.size else array for name, array in empty.items()})
        bare.finder = self.finder
        return bare

"""Lets a model describe a file once, though it is asked about the file, its document, their scores and vectors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scribal.files import digest
from scribal.formats import Documents


class SumsOverFiles(nn.Module):
    """For models whose statistics of a document are the sums of its files'."""

    remembered: dict[str, Tensor] | None = None

    def file_sums(self, files: Sequence[np.ndarray]) -> list[Tensor]:
        raise NotImplementedError

    def document_sums(self, documents: Documents) -> Tensor:
        known = {} if self.remembered is None else self.remembered
        named = [[(digest(file.shape, file.tobytes()), file) for file in files] for files in documents]
        if new := {name: file for files in named for name, file in files if name not in known}:
            known.update(zip(new, self.file_sums(list(new.values())), strict=True))
        return torch.stack([torch.stack([known[name] for name, _ in files]).sum(0) for files in named])


@contextmanager
def remembering(model: Any) -> Iterator[None]:
    """The model's weights must not change meanwhile."""
    model.remembered = {}
    try:
        yield
    finally:
        model.remembered = None

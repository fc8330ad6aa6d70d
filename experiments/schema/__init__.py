"""Every configuration key, with its type, default, limits and help. Importing this does not import torch."""

from experiments.schema.common import Config

__all__ = ["Config"]

"""Every configuration key, with its type, default, limits and help. Importing this does not import torch."""

from experiments.schema.common import Config
from experiments.schema.embedding import PageEmbeddingConfig, PenEmbeddingConfig
from experiments.schema.posm import PosmFinetuneConfig, PosmPretrainConfig
from experiments.schema.sherlock import SherlockFinetuneConfig, SherlockPretrainConfig

SCHEMAS: dict[str, type[Config]] = {
    "posm_pretrain": PosmPretrainConfig,
    "posm_finetune": PosmFinetuneConfig,
    "sherlock_pretrain": SherlockPretrainConfig,
    "sherlock_finetune": SherlockFinetuneConfig,
    "pen_embedding": PenEmbeddingConfig,
    "page_embedding": PageEmbeddingConfig,
}

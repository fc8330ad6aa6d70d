"""A recipe turns a config and its inputs into a `Plan`. Everything else about a run is the same for all."""

from collections.abc import Callable

from experiments.plan import Plan
from experiments.recipes import embedding, posm, sherlock

RECIPES: dict[str, Callable[..., Plan]] = {
    "posm_pretrain": posm.pretrain,
    "posm_finetune": posm.finetune,
    "sherlock_pretrain": sherlock.pretrain,
    "sherlock_finetune": sherlock.finetune,
    "pen_embedding": embedding.train,
    "page_embedding": embedding.train,
}

"""The reference population for pages: statistics of many hands that ship with Scribal, and hold nobody's own vector."""

import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, unit
from scribal.encoding.whitening import Whitener, shrunk
from scribal.scoring.ratios import Pairs, RatioCurve, known_amounts

WEIGHTS = Path(__file__).with_name("weights") / "reference.safetensors"
FAMILIAR, UNFAMILIAR = "", "unfamiliar"  # the styles besides those of `Reference.style_names`

# Chosen on the open sets, the validation writers of IAM and KHATT, and ICDAR 2013's experimental set.
_STYLE_COSINE = 0.27  # nearly all Latin and Greek hands stay below it for every style, and Arabic and book hands above
_FURTHEST = 5.5  # times the usual squared distance from the population's mean, for that amount of writing


@dataclass(frozen=True)
class Reference:
    whitener: Whitener
    styles: np.ndarray  # (styles, dimensions): whitened directions of writing that the population has none of
    style_names: list[str]
    spread: list[float]  # a whitened vector's usual squared length is spread[0] + spread[1] / amount
    curve: RatioCurve
    genuine: Pairs  # of writers whom the whitening was not fitted on
    impostor: Pairs
    stranger_scores: np.ndarray  # sorted: what a stranger's page scores against one writer, from one source or two
    writers: int
    sources: str  # with credit to their makers
    probe: np.ndarray  # the vector of a synthetic page, which shows whether the features are still the same

    @property
    def all_styles(self) -> list[str]:
        return [FAMILIAR, UNFAMILIAR, *self.style_names]

    def whitened(self, vectors: np.ndarray) -> np.ndarray:
        """Centred, and shrunk where hands, texts and scans vary most. Not of unit length."""
        mean, directions, shrinkage = self.whitener.mean, self.whitener.directions, self.whitener.shrinkage
        whitened = np.empty(vectors.shape, np.float32)
        for rows in blocks(len(vectors)):
            whitened[rows] = shrunk(vectors[rows] - mean, directions, shrinkage)
        return whitened

    def neutral(self, vectors: np.ndarray) -> np.ndarray:
        """`whitened`, less the styles' directions, so that sharing a script counts for little even if it is missed."""
        whitened = self.whitened(vectors)
        return whitened - whitened @ self._style_axes @ self._style_axes.T

    @cached_property
    def _style_axes(self) -> np.ndarray:
        return np.linalg.qr(self.styles.T)[0]

    def styles_of(self, embeddings: Embeddings) -> np.ndarray:
        """For each, `FAMILIAR` if the population can speak for it; else the style it is like, or `UNFAMILIAR`."""
        if not len(embeddings):
            return np.empty(0, str)
        whitened = self.whitened(embeddings.vectors)
        usual = self.spread[0] + self.spread[1] / known_amounts(embeddings.amounts).clip(1)
        by_distance = np.where(np.square(whitened).sum(1) > _FURTHEST * usual, UNFAMILIAR, FAMILIAR)
        cosines = unit(whitened) @ self.styles.T
        return np.where(cosines.max(1) > _STYLE_COSINE, np.array(self.style_names)[cosines.argmax(1)], by_distance)

    def as_bytes(self) -> bytes:
        facts = {name: getattr(self, name) for name in ("style_names", "spread", "writers", "sources")}
        arrays = {
            "mean": self.whitener.mean,
            "directions": self.whitener.directions.astype(np.float16),
            "shrinkage": self.whitener.shrinkage,
            "styles": self.styles.astype(np.float16),
            "genuine": np.stack([self.genuine.scores, self.genuine.reliabilities]),
            "impostor": np.stack([self.impostor.scores, self.impostor.reliabilities]),
            "stranger_scores": self.stranger_scores,
            "probe": self.probe,
            "facts": np.frombuffer(json.dumps(facts | {"curve": asdict(self.curve)}).encode(), np.uint8),
        }
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = load(content)
        facts = json.loads(arrays["facts"].tobytes())
        return cls(
            whitener=Whitener(arrays["mean"], arrays["directions"].astype(np.float32), arrays["shrinkage"]),
            styles=arrays["styles"].astype(np.float32),
            curve=RatioCurve(**facts.pop("curve")),
            genuine=Pairs(*arrays["genuine"]),
            impostor=Pairs(*arrays["impostor"]),
            stranger_scores=arrays["stranger_scores"],
            probe=arrays["probe"],
            **facts,
        )


@cache
def shipped_reference() -> Reference:
    """`python -m experiments.reference` fits it again."""
    return Reference.from_bytes(WEIGHTS.read_bytes())

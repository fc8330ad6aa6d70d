"""Seeded damage and forgery, which together make any page corpus like SherlockNet's EN-HA."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import SPELLINGS, Sample, documents
from scribal.errors import ScribalError
from scribal.files import digest
from scribal.pages.damage import damage
from scribal.pages.ink import plain_ink_map

_SIMILAR_HANDS = 3  # a forger is one of this many nearest writers


def damaged(corpus: Corpus, share: float, seed: int, splits: Collection[str] = SPELLINGS["split"]) -> Corpus:
    """Every page of these splits damaged over `share` of its area, in the same way each time it is read."""
    changed = {sample: replace(sample, content=digest(sample.content, share, seed)) for sample in corpus.split(*splits)}
    sources = {new: old for old, new in changed.items()}

    def read(sample: Sample) -> np.ndarray:
        if sample not in sources:
            return corpus.read(sample)
        return damage(corpus.read(sources[sample]), share, np.random.default_rng(int(sample.content, 16)))

    samples = [changed.get(sample, sample) for sample in corpus.samples]
    return replace(corpus, samples=samples, read=read).noting(f"{share:.0%} of each page was damaged on purpose")


def forged(corpus: Corpus, share: float, seed: int) -> Corpus:
    """Replace `share` of the labelled training documents with a similar hand's, keeping their labels.

    The forgers' pages come from `train` too. Every writer keeps one genuine document.
    """
    train = documents(sample for sample in corpus.split("train") if sample.writer)
    names, rng = list(train), np.random.default_rng(seed)
    writers = np.array([files[0].writer for files in train.values()])
    wanted, genuine = round(share * len(names)), Counter(writers)
    victims: list[int] = []
    for index in rng.permutation(len(names)):
        if len(victims) < wanted and genuine[writers[index]] > 1:
            genuine[writers[index]] -= 1
            victims.append(index)
    if len(victims) < wanted or len(genuine) < 2:
        raise ScribalError(
            f"Only {len(victims)} of {len(names)} training documents can be forged while each writer keeps a genuine "
            "one. Lower data.forgery, or use more documents a writer."
        )
    styles = np.stack([_style(corpus.read(files[0])) for files in train.values()])
    styles = (styles - styles.mean(0)) / (styles.std(0) + 1e-9)
    fakes: dict[Sample, Sample] = {}
    for index in victims:
        nearest = [i for i in np.square(styles - styles[index]).sum(1).argsort() if writers[i] != writers[index]]
        forger = rng.choice(list(dict.fromkeys(writers[nearest]))[:_SIMILAR_HANDS])
        label = train[names[index]][0]
        for number, source in enumerate(train[names[rng.choice(np.flatnonzero(writers == forger))]]):
            fakes[replace(label, path=f"{label.document}/forged-{number}", content=source.content, forged=True)] = (
                source
            )
    replaced = {fake.document for fake in fakes}
    samples = [sample for sample in corpus.samples if sample.document not in replaced] + list(fakes)
    derived = replace(corpus, samples=samples, read=lambda sample: corpus.read(fakes.get(sample, sample)))
    return derived.noting("Training documents replaced on purpose by a similar hand's", sorted(replaced))


def _style(page: np.ndarray) -> np.ndarray:
    """Slant and pen width, from edge directions. No model under test has a say in who looks alike."""
    ink = cv2.GaussianBlur(plain_ink_map(page).astype(np.float32), (0, 0), 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(ink, -1, 1, 0), cv2.Sobel(ink, -1, 0, 1))
    directions = np.bincount((angle * (12 / np.pi)).astype(int).ravel() % 12, strength.ravel(), 12)
    return np.append(directions, ink.sum()) / max(directions.sum(), 1)

"""Seeded damage and forgery, which together make any page corpus like SherlockNet's EN-HA."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import as_page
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
            return as_page(corpus.read(sample))
        return damage(as_page(corpus.read(sources[sample])), share, np.random.default_rng(int(sample.content, 16)))

    samples = [changed.get(sample, sample) for sample in corpus.samples]
    return replace(corpus, samples=samples, read=read).noting(f"{share:.0%} of each page was damaged on purpose")


def forged(corpus: Corpus, share: float, seed: int, outsiders: Corpus | None = None) -> Corpus:
    """Replace `share` of the labelled training documents with a similar hand's, keeping their labels.

    The forgers are `outsiders`, less any who are in the corpus. Without outsiders they are the corpus's own writers,
    whose training pages then appear under two names.
    """
    rng, source = np.random.default_rng(seed), outsiders or corpus
    victims = _victims(corpus, share, rng)
    inside = {name for s in corpus.samples for name in (s.writer, s.content)} - {""}
    offered = [s for s in source.samples if not {s.writer, s.content} & inside] if outsiders else corpus.split("train")
    if not (donors := list(documents(offered).values())):
        raise ScribalError("data.forgers has no writer who is not in the corpus. Give another, or unset it.")
    hands = np.array([files[0].writer or files[0].document for files in donors])
    styles = np.stack([_style(as_page(source.read(files[0]))) for files in donors])
    fakes: dict[Sample, Sample] = {}
    for label, *_ in victims:
        distances = np.square((styles - _style(as_page(corpus.read(label)))) / (styles.std(0) + 1e-9)).sum(1)
        nearest = [hand for hand in dict.fromkeys(hands[distances.argsort()]) if hand != label.writer]
        donor = donors[rng.choice(np.flatnonzero(hands == rng.choice(nearest[:_SIMILAR_HANDS])))]
        for number, file in enumerate(donor):
            path = f"{label.document}/forged-{number}"
            fakes[replace(label, path=path, content=file.content, scale=file.scale, forged=True)] = file
    replaced = {fake.document for fake in fakes}
    samples = [sample for sample in corpus.samples if sample.document not in replaced] + list(fakes)
    derived = replace(corpus, samples=samples, read=lambda s: source.read(fakes[s]) if s in fakes else corpus.read(s))
    return derived.noting("Training documents replaced on purpose by a similar hand's", sorted(replaced))


def _victims(corpus: Corpus, share: float, rng: np.random.Generator) -> list[list[Sample]]:
    """Random training documents. Every writer keeps a genuine one."""
    train = list(documents(corpus.split("train")).values())
    wanted, genuine = round(share * len(train)), Counter(files[0].writer for files in train)
    victims: list[list[Sample]] = []
    for files in (train[index] for index in rng.permutation(len(train))):
        if len(victims) < wanted and genuine[files[0].writer] > 1:
            genuine[files[0].writer] -= 1
            victims.append(files)
    if len(victims) < wanted:
        raise ScribalError(
            f"Only {len(victims)} of {len(train)} training documents can be forged while each writer keeps a genuine "
            "one. Lower data.forgery, or use more documents a writer."
        )
    return victims


def _style(page: np.ndarray) -> np.ndarray:
    """Slant and pen width, from edge directions. No model under test has a say in who looks alike."""
    ink = cv2.GaussianBlur(plain_ink_map(page).astype(np.float32), (0, 0), 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(ink, -1, 1, 0), cv2.Sobel(ink, -1, 0, 1))
    directions = np.bincount((angle * (12 / np.pi)).astype(int).ravel() % 12, strength.ravel(), 12)
    return np.append(directions, ink.sum()) / max(directions.sum(), 1)

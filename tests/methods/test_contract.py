"""What every registered method promises."""

import inspect
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from samples import line, page

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Region
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import LEAST_AMOUNT
from scribal.errors import ScribalError
from scribal.formats.ink import Ink
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.registry import entries, entry_for
from scribal.recognition.bundle import bundle_bytes, load_bundle, save_bundle

WRITERS = ["Ysolde", "Zebedee", "Quirinus"]
# For the networks that take these. They are untrained, so they cannot have a codebook.
SMALL = {"labels": WRITERS, "width": 0.25, "patches": 64, "head_width": 8, "pooling": "mean"}
SMALL |= {"most_crops": 8, "backbones": ["test_resnet"]}

pytestmark = pytest.mark.parametrize("name", entries())


@cache
def part(kind, writer, sheet):
    return line(writer, sheet) if kind == "pen" else page(writer, sheet)


@cache
def fitted(name):
    """The method, two documents of each writer, and their embeddings."""
    entry = entry_for(name)
    parts = {
        Sample(f"{number}-{sheet}", writer, split="train", content=f"{number}{sheet}"): part(entry.kind, number, sheet)
        for number, writer in enumerate(WRITERS)
        for sheet in range(2)
    }
    if entry.trains:
        taken = inspect.signature(entry.load()).parameters
        method = entry.load()(**{key: value for key, value in SMALL.items() if key in taken}).eval()
    else:
        method = entry.load()()
    method.fit(Corpus(Path(), list(parts), read=parts.__getitem__))
    documents = [Document([own]) for own in parts.values()]
    if isinstance(method, Embedder):  # it refuses to score until training has given it each writer's mean
        method.writers.copy_(method.tensor(method.embed(documents[::2])))
    return method, documents, method.describe(documents)


def test_it_gives_a_row_for_each_document_whatever_the_batch(name):
    method, documents, embeddings = fitted(name)
    assert method.kind == entry_for(name).kind and entry_for(method.name).load() is type(method)
    assert embeddings.vectors.shape[0] == 6 and embeddings.vectors.dtype == np.float32
    assert np.isfinite(embeddings.vectors).all() and np.isfinite(embeddings.noises).all()
    assert (embeddings.amounts >= LEAST_AMOUNT).all()
    assert len(np.unique(embeddings.vectors, axis=0)) == 6
    assert_close(method.embed([documents[3].parts]), embeddings.vectors[3:4])
    if method.labels:
        assert method.scores(documents[:2]).shape == (2, len(WRITERS))


def test_regions_come_from_one_extraction(name):
    method, documents, embeddings = fitted(name)
    (own,) = documents[0].parts
    if method.kind == "pen":
        first, second = Region(points=(0, len(own.xy) // 2)), Region(points=(len(own.xy) // 2, len(own.xy)))
    else:
        height, half = len(own), own.shape[1] / 2
        first, second = Region(box=(0, 0, half, height)), Region(box=(half, 0, half, height))
    regions = method.describe(documents[:1], [[Region(), first, second, Region(part=7)]])
    whole, first_amount, second_amount, nowhere = regions.amounts
    assert_close(regions.vectors[:1], embeddings.vectors[:1])
    assert first_amount + second_amount == pytest.approx(whole, rel=0.01) and nowhere == 0
    assert np.isfinite(regions.vectors).all() and not np.array_equal(regions.vectors[1], regions.vectors[2])


def test_the_files_of_a_separable_method_stand_alone(name):
    method, documents, embeddings = fitted(name)
    both = [[*documents[0].parts, *documents[2].parts]]
    assert method.describe(both).amounts[0] > embeddings.amounts[0]
    if method.separable:
        assert_close(method.embed(both, [[Region(0), Region(1)]]), embeddings.vectors[[0, 2]])


def test_next_to_no_ink_is_too_little_and_the_other_kind_is_refused(name):
    method, *_ = fitted(name)
    dot, blank = Ink(np.ones((1, 2)), None, np.ones(1, bool)), np.full((80, 80), 255, np.uint8)
    nothing, other_kind = (dot, blank) if method.kind == "pen" else (blank, dot)
    embeddings = method.describe([[nothing]])
    assert np.isfinite(embeddings.vectors).all() and embeddings.amounts[0] < LEAST_AMOUNT
    with pytest.raises(ScribalError, match=f"is a {method.kind} method"):
        method.embed([[other_kind]])


def test_its_back_end_knows_the_documents_that_it_was_given(name):
    method, _, embeddings = fitted(name)
    backend = method.backend().fit(embeddings[::2], WRITERS)
    scores = backend.scores(embeddings)
    assert backend.writers == sorted(WRITERS) and scores.shape == (6, 3) and np.isfinite(scores).all()
    assert [backend.writers[column] for column in scores[::2].argmax(1)] == WRITERS
    assert backend.pair_scores(embeddings[:2], embeddings).shape == (2, 6)


def test_a_bundle_gives_the_same_vectors_and_can_forget_its_writers(name):
    method, documents, embeddings = fitted(name)
    save_bundle(Path("model"), method, {}, frozenset())
    stored = load_bundle("model").model
    assert stored.spec == method.spec
    bare = stored.without_labels()
    for copy in (stored, bare):
        assert_close(copy.embed(documents[:1]), embeddings.vectors[:1])
    assert not any(writer.encode() in file for writer in WRITERS for file in bundle_bytes(bare, {}, frozenset()))


def assert_close(vectors, expected):
    """Networks use bfloat16 where they can, and its rounding follows the batch."""
    assert np.linalg.norm(vectors - expected) <= 0.03 * np.linalg.norm(expected)

from pathlib import Path

import numpy as np
import pytest

from scribal.corpora.document import Document
from scribal.recognition.bundle import load_bundle

NAMES = ["posm_pretrain", "posm_writer", "pen_embedding", "sherlock_pretrain", "sherlock_finetune", "page_embedding"]


@pytest.mark.parametrize("name", NAMES)
def test_a_format_1_bundle_gives_its_vectors_and_scores(name, released):
    model = load_bundle(f"bundles/{name}").model
    files = [model.read(path) for path in sorted(Path(model.kind, "questioned").iterdir())]
    documents = [[file] for file in files] + [files[:2]]
    expected = released.arrays[f"{name} vectors"].astype(np.float32)
    # The archive was written with bfloat16 products, which not every processor has.
    assert model.name == name and np.linalg.norm(model.embed(documents) - expected, axis=1).max() < 0.08
    if model.labels:
        scores, before = model.scores(documents), released.arrays[f"{name} scores"]
        np.testing.assert_allclose(scores, before, atol=0.05)
        assert scores[:4].argmax(1).tolist() == before[:4].argmax(1).tolist()


@pytest.mark.parametrize("name", ["posm_writer", "sherlock_finetune"])
def test_it_still_knows_what_it_trained_on(name, released):
    bundle = load_bundle(f"bundles/{name}")
    paths = sorted(Path(bundle.model.kind, "known/anna").iterdir())
    seen = [Document([bundle.model.read(path)]).digest in bundle.trained_on for path in paths]
    assert seen == [True, True, False, False]

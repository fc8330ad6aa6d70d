from pathlib import Path

import numpy as np
import pytest

from scribal.methods.registry import ready_method
from scribal.recognition.examiner import Examiner

GALLERIES = [("page", "page"), ("pen", "pen"), ("model", "pen")]


@pytest.mark.parametrize(("name", "kind"), GALLERIES)
def test_a_format_1_gallery_gives_its_first_candidates_and_knows_its_documents(name, kind, released):
    examiner = Examiner(f"{name}.gallery")
    for answer, before in zip(examiner.identify(f"{kind}/questioned"), released.answers[name], strict=True):
        assert answer["candidates"][0]["writer"] == before["candidates"][0]["writer"]
    summary = examiner.enroll(f"{kind}/known")
    assert (summary["added"], summary["already_enrolled"]) == (0, 16)


@pytest.mark.parametrize("name", ["rootsift", "pen_direction"])
def test_the_training_free_vectors_are_those_that_it_holds(name, released):
    method = ready_method(name)
    documents = [[method.read(path)] for path in sorted(Path(method.kind, "questioned").iterdir())]
    np.testing.assert_allclose(method.embed(documents), released.arrays[f"{method.kind} gallery vectors"], atol=3e-4)

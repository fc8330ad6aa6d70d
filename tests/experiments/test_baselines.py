"""Every classic baseline as an experiment."""

import pytest
from samples import metrics, run, writer_folders

from scribal.methods.registry import entry_for

pytestmark = pytest.mark.slow

PAGES = ["hinge", "co_hinge", "quad_hinge", "cold", "cc_pairs", "cc_triplets", "lbp", "ltp", "lpq"]
MIXTURES = ["gmm", "gmm_ubm", "gmm_strokes", "gmm_combined", "gmm_svm", "ivector", "hmm"]
OTHERS = ["codebook", "sparse_descriptors", "sparse_pooling", "sparse_adaptive", "shape_primitives", "pen_hinge"]


@pytest.mark.parametrize("name", [*PAGES, *MIXTURES, *OTHERS])
def test_it_runs_to_a_report_and_tells_writers_apart(name):
    known = writer_folders("known", entry_for(name).kind)
    folder = run(name, f"data.path={known}", "evaluation.splits=[test]")
    assert (folder / "report.html").is_file() and metrics(folder)["test/document/top1"] > 0.6


def test_a_mixture_learns_a_trait():
    folder = run(
        "gmm", "task=handedness", "model.components=8", "data.synthetic_writers=16", "evaluation.splits=[test]"
    )
    assert metrics(folder)["test/document/balanced_accuracy"] > 0.6

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import as_inkml, line, page, write

from scribal.errors import ScribalError
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.recognition.bundle import load_bundle, save_bundle

MODELS = {
    "reconstructor": lambda: Reconstructor("agg.x.y.t"),
    "exclusive": lambda: Classifier(["007", "7"], head_width=9),
    "inclusive": lambda: Classifier(["a", "b"], "Inc15.agg15.FC"),
    "page classifier": lambda: PageClassifier(["a", "b"], 32, whitening_rank=3, scale=0.5),
    "pen embedder": lambda: PenEmbedder(["a"], width=0.3, interval=0.02),
    "page embedder": lambda: PageEmbedder(width=0.3, scale=0.5),
    "conv4": lambda: PageEncoder(patch_size=48, energy_operator=False),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_bundle_gives_the_same_answers(name):
    model = MODELS[name]().eval()
    save_bundle(Path("run/model"), model, {"steps": 3}, frozenset({"abc"}))
    bundle = load_bundle("run")
    sample = write("a.inkml", as_inkml(line(0))) if model.kind == "pen" else write("a.png", page(0))
    np.testing.assert_array_equal(
        bundle.model.embed([[bundle.model.read(sample)]]), model.embed([[model.read(sample)]])
    )
    assert (bundle.model.settings, bundle.provenance, bundle.trained_on) == (model.settings, {"steps": 3}, {"abc"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "newer"),
        ({"method": "os:system"}, "no method"),
        ({"version": 99}, "newer"),
        ({"settings": {"window": 10**7}}, "damaged"),
        ({"weights_digest": "0"}, "not the file"),
    ],
)
def test_an_altered_bundle_is_refused(change, cause):
    save_bundle(Path("m"), Reconstructor(), {}, frozenset())
    write("m/spec.json", json.dumps(json.loads(Path("m/spec.json").read_text()) | change))
    with pytest.raises(ScribalError, match=cause):
        load_bundle("m")


@pytest.mark.slow
def test_a_bundle_works_without_lightning():
    save_bundle(Path("m"), MODELS["page classifier"](), {}, frozenset())
    write("a.png", page(0))
    script = """
import sys
from scribal.recognition.bundle import load_bundle
model = load_bundle("m").model
assert model.scores([[model.read("a.png")]]).shape == (1, 2)
assert not {"lightning", "omegaconf", "wandb"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

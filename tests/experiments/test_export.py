import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from experiments import export
from scribal.errors import ScribalError
from scribal.methods.crop_networks.deepwriterid import DeepWriterId
from scribal.methods.crop_networks.fragnet import FragNet
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.hinge import Hinge
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.recognition.bundle import save_bundle

MODELS = {
    "reconstructor": lambda: Reconstructor("agg.x.y.t", window=4),
    "exclusive": lambda: Classifier("abc", window=4, n_layers=1),
    "inclusive": lambda: Classifier("abc", "Inc15.agg15.FC", window=4, n_layers=1),
    "sherlock": lambda: PageClassifier("ab"),
    "pen embedder": lambda: PenEmbedder(width=0.25),
    "page embedder": lambda: PageEmbedder(width=0.25),
    "fragnet": lambda: FragNet(width=0.1),
    "deepwriterid": lambda: DeepWriterId(width=0.1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_onnx_runtime_gives_the_networks_outputs_for_any_batch(name):
    model = MODELS[name]().eval()
    save_bundle(Path("model"), model, {}, frozenset())
    export.main(["model", "out.onnx"])
    signature = export.signature_of(model, batch=1)
    outputs = export.run_onnx(Path("out.onnx").read_bytes(), signature.inputs)
    with torch.no_grad():
        for output, expected in zip(outputs, signature.compute(*signature.inputs.values()), strict=True):
            np.testing.assert_allclose(output, expected, atol=1e-4)
    metadata = {entry.key: entry.value for entry in onnx.load("out.onnx").metadata_props}
    assert json.loads(metadata["scribal_spec"])["name"] == model.name
    assert str(Path(export.__file__).parent).encode() not in Path("out.onnx").read_bytes()


def test_a_method_with_no_network_says_so():
    save_bundle(Path("model"), Hinge(), {}, frozenset())
    with pytest.raises(ScribalError, match="no network"):
        export.main(["model", "out.onnx"])

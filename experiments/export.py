"""Writes a stored model's network as ONNX, once ONNX Runtime has given the same outputs as PyTorch."""

import argparse
import json
import logging
import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from experiments.run import exit_code
from scribal.errors import ScribalError
from scribal.files import replacing
from scribal.methods.base import Method
from scribal.methods.crop_networks.deepwriterid import DeepWriterId
from scribal.methods.crop_networks.page import PageCropNetwork
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.page_crops import HEIGHT, WIDTH
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.embedding.pen_crops import LENGTH
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.recognition.bundle import load_bundle

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it on import, and else reports to its makers
_TOLERANCE = 1e-3  # of an output's largest value
_TRACED_BATCH, _CHECKED_BATCH = 3, 5  # they differ, which shows that the batch size is free


@dataclass(frozen=True)
class Signature:
    """The network within a method: what it computes, from which inputs."""

    compute: Callable[..., tuple[Tensor, ...]]
    inputs: dict[str, Tensor]  # by name: an example batch
    outputs: Sequence[str]


class _Network(nn.Module):
    def __init__(self, model: nn.Module, compute: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.model, self.compute = model, compute

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.compute(*inputs)


def signature_of(model: Method, batch: int) -> Signature:
    match model:
        case Reconstructor():
            windows = torch.rand(batch, model.window, len(model.preset.features))
            inputs = {"windows": windows, "hidden": torch.rand_like(windows) < 0.2}
            return Signature(lambda windows, hidden: (model(windows, hidden),), inputs, ["redrawn"])
        case Classifier():
            chains = torch.rand(batch, model.chain, model.window, len(model.preset.features))
            return Signature(lambda chains: (model(chains),), {"chains": chains}, ["logits"])
        case PageEncoder():
            patches = torch.rand(batch, model.patch_size, model.patch_size)
            return Signature(lambda ink: (model(model.energy(ink)),), {"patches": patches}, ["features"])
        case PageClassifier():
            return signature_of(model.encoder, batch)
        case PenEmbedder() | PageEmbedder():
            crops = torch.rand(batch, LENGTH, 4) if model.kind == "pen" else 255 * torch.rand(batch, HEIGHT, WIDTH)
            channels, inked = model.crops.inputs(crops)
            return Signature(model.network, {"channels": channels, "inked": inked}, ["embeddings", "local_features"])
        case PageCropNetwork():
            crops = 255 * torch.rand(batch, *model.crop)
            return Signature(lambda crops: (model(crops),), {"crops": crops}, ["features"])
        case DeepWriterId():
            maps = torch.rand(batch, *model.maps_shape)
            return Signature(lambda maps: (model.encoder(maps),), {"maps": maps}, ["features"])
    raise ScribalError(f"{model.name} has no network that can be exported. Its bundle is all that it needs.")


def export_onnx(model: Method, path: Path) -> float:
    """Gives the largest difference between the two runtimes, as a share of the output's largest value."""
    torch.manual_seed(0)
    traced, checked = signature_of(model, _TRACED_BATCH), signature_of(model, _CHECKED_BATCH)
    assert isinstance(model, nn.Module)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    batch = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Network(model, traced.compute).eval(),
            tuple(traced.inputs.values()),
            input_names=list(traced.inputs),
            output_names=traced.outputs,
            dynamic_shapes=(tuple({0: batch} for _ in traced.inputs),),
            dynamo=True,
            verbose=False,
        )
        expected = checked.compute(*checked.inputs.values())
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props["scribal_spec"] = json.dumps(asdict(model.spec))
    content = program.model_proto.SerializeToString()

    outputs = run_onnx(content, checked.inputs)
    difference = max(
        float(np.abs(output - wanted.numpy()).max() / wanted.abs().max().clamp_min(1e-6))
        for output, wanted in zip(outputs, expected, strict=True)
    )
    if not difference <= _TOLERANCE:
        raise ScribalError(
            f"ONNX Runtime's outputs differ from PyTorch's by {difference:.1e}, so nothing was written. "
            "Upgrade torch, onnxscript and onnxruntime, and try again."
        )
    with replacing(path) as draft:
        draft.write_bytes(content)
    return difference


def run_onnx(content: bytes, inputs: Mapping[str, Tensor]) -> list[np.ndarray]:
    import onnxruntime  # only now, with its telemetry off

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    return session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("python -m experiments.export", description=__doc__)
    parser.add_argument("source", type=Path, metavar="RUN_OR_BUNDLE")
    parser.add_argument("output", type=Path, metavar="OUT.onnx")
    options = parser.parse_args(arguments)
    if options.output.suffix.lower() != ".onnx":
        raise ScribalError(f"The output {options.output} must end in .onnx.")
    difference = export_onnx(load_bundle(options.source).model, options.output)
    print(f"Wrote {options.output}. ONNX Runtime agrees with PyTorch to {difference:.1e}.")


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

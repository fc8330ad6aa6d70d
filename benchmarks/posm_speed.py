"""POSM's whole training loops, beside the same networks as bare float32 loops on ready-made tensors."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.timing import DEVICE, Bench, output_of, rates_row
from experiments.config import load_config
from experiments.inputs import load_inputs
from scribal.corpora.document import as_ink
from scribal.methods.posm.blstm import TanhBLSTM, step_loop
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.posm.presets import UNITS

BATCHES = (64, 256, 1024)
CLASSIFIERS = {"Exclusive": ("posm_writer", 256), "Inclusive": ("posm_gender", 32)}  # as shipped


def pretraining(bench: Bench) -> Iterator[str]:
    outside = {}
    for name in ("torch", "torch-tanh", *(("tensorflow", "jax") if bench.keras else ())) if bench.peers else ():
        assert bench.peers
        python = sys.executable if name.startswith("torch") else bench.keras
        outside[name] = json.loads(
            output_of(bench.peers / "posm_step.py", name, *BATCHES, python=python).splitlines()[-1]
        )
    for batch in BATCHES:
        windows, tanh = torch.rand(batch, 32, 2, device=DEVICE), Reconstructor()
        tanh.encoder = nn.Sequential(*(TanhBLSTM(inputs, UNITS) for inputs in (2, 2 * UNITS, 2 * UNITS)))
        peers = {f"posm_step.py {name}": rates[str(batch)] for name, rates in outside.items()}
        for name, model in (("step loop", Reconstructor()), ("tanh LSTM", tanh)):
            peers[name] = _bare_rate(bench, model, windows, lambda model, x: F.mse_loss(model(x, x < 0.2), x))
        ours = bench.training_rate("posm_pretrain", "pen", batch, 150_000)
        yield rates_row(f"posm_pretrain{bench.label('pen')}, windows at batch {batch}", ours, peers)


def finetuning(bench: Bench) -> Iterator[str]:
    corpus = load_inputs(load_config("posm_writer", bench.data_keys("pen"))).corpus
    labels = sorted({sample.writer for sample in corpus.split("train")})
    for name, (experiment, batch) in CLASSIFIERS.items():
        wanted = load_config(experiment).model
        model = Classifier(labels, wanted.classifier, head_width=wanted.head_width, shift=1)
        chains = torch.rand(batch, model.chain, 32, 2, device=DEVICE)
        peer = _bare_rate(bench, model, chains, lambda model, x: model(x).logsumexp(1).mean())
        ours = bench.training_rate(experiment, "pen", batch, 100_000 // model.chain, "task=writer")
        yield rates_row(f"{name} fine-tuning{bench.label('pen')}, samples", ours, {"step loop": peer})

        lines = [as_ink(corpus.read(sample)) for sample in corpus.split("train")[: max(1, round(40 * bench.effort))]]
        documents = [[line] for line in lines] if model.chain == 1 else [lines[:5]]
        points = [[line.points() for line in document] for document in documents]
        votes, model = model.windows(points, 1).total, model.eval()
        with _plainly():
            peer = votes / bench.seconds(partial(_vote_plainly, model, points), 3)
        ours = votes / bench.seconds(partial(model.scores, documents), 3)
        yield rates_row(f"{name} voting at s_test 1{bench.label('pen')}, votes", ours, {"step loop": peer})


@torch.no_grad()
def _vote_plainly(model: Classifier, documents: list[list[np.ndarray]]) -> None:
    for windows, rows, _ in model.windows(documents, 1).to(DEVICE).in_order(1024 // model.chain):
        model(windows[rows]).softmax(1).sum(0)


def _bare_rate(bench: Bench, model: nn.Module, inputs: Tensor, loss: Callable[[nn.Module, Tensor], Tensor]) -> float:
    optimizer = torch.optim.Adam(model.to(DEVICE).parameters(), fused=True)

    def step() -> None:
        optimizer.zero_grad()
        loss(model, inputs).backward()
        optimizer.step()

    with _plainly():
        return len(inputs) / bench.seconds(step, 20)


@contextmanager
def _plainly() -> Iterator[None]:
    """The step loop for ReLU cells, and PyTorch's own LSTM for tanh ones."""
    with patch("scribal.methods.posm.blstm.fastest_for", lambda _: step_loop):
        yield

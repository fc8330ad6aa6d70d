"""POSM's two networks. Each is rebuilt from its `settings`, which a bundle stores."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part, as_ink
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit
from scribal.hardware import mixed_precision
from scribal.methods.base import Encoded
from scribal.methods.measuring import corpus_interval
from scribal.methods.network import NetworkMethod
from scribal.methods.posm.blstm import ReluBLSTM, TanhBLSTM, aggregate_state
from scribal.methods.posm.masking import MASKED
from scribal.methods.posm.presets import CLASSIFIERS, TRAINABLE, UNITS, encoder_preset
from scribal.methods.posm.windows import Windows
from scribal.pen.movement_features import writing_amount
from scribal.pen.rate import at_interval

_RUN_POINTS = 64  # chains that start within this many points are summed into one local feature, to save memory
_RATE_TOLERANCE = 1.08  # one tablet's files differ by up to 4% (IAM-OnDB), and 11% already costs 3 points on val
_HEAD_SETTINGS = ("classifier", "n_layers", "head_width", "window_steps")  # decide what a classifier's head means


class WindowNetwork(NetworkMethod[LocalFeatures]):
    """A local feature is the sum over a run of chains of their vectors, their votes, and 1 to count them.

    With an `interval` in its settings, the training corpus's seconds between points, it resamples files to that.
    """

    kind = "pen"
    documents_at_once = 32
    limits: ClassVar = {"window": (4, 1024), "shift": (1, 10**9), "n_layers": (1, 3), "interval": (1e-5, 1)}

    def __init__(self, encoder: str, window: int, layers: int | None, chain: int, shift: int) -> None:
        super().__init__()
        self.preset, self.window, self.chain, self.shift = encoder_preset(encoder), window, chain, shift
        widths = [len(self.preset.features)] + [2 * UNITS] * ((layers or self.preset.layers) - 1)
        self.encoder = nn.Sequential(*(ReluBLSTM(width, UNITS) for width in widths))

    def windows(self, documents: Iterable[Sequence[np.ndarray]], shift: int) -> Windows:
        return Windows(documents, self.preset.features, self.window, shift, self.chain)

    def prepare(self, part: Part) -> np.ndarray:
        points, interval = as_ink(part).points(), self.settings["interval"]
        return at_interval(points, interval, _RATE_TOLERANCE) if interval else points

    @staticmethod
    def rate_settings(corpus: Corpus) -> dict[str, float]:
        return {"interval": corpus_interval(corpus)}

    def embed_chains(self, chains: Tensor) -> Tensor:
        """(batch, chain, window, features) -> (batch, dimensions)."""
        return self.chain_vectors(self.encoder(chains.flatten(0, 1)).reshape(chains.shape[0], -1, 2 * UNITS))

    def chain_vectors(self, states: Tensor) -> Tensor:
        """One vector for each chain, from the encoder's states for its windows, end to end (section 5)."""
        raise NotImplementedError

    def chain_votes(self, vectors: Tensor) -> Tensor:
        """(chains, labels): what is averaged over a document."""
        return vectors[:, :0]

    def vote_shares(self, mean_votes: Tensor) -> Tensor:
        return mean_votes

    @torch.no_grad()
    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        prepared = [[self.prepare(part) for part in document.parts] for document in documents]
        windows = self.windows(prepared, self.shift)
        run_length = max(1, _RUN_POINTS // self.shift)
        runs = [np.arange(count) // run_length for count in windows.counts.tolist()]  # each chain's, in its document
        firsts = np.cumsum([0, *(own[-1] + 1 for own in runs)])
        run_of_chain = np.concatenate([first + own for first, own in zip(firsts[:-1], runs, strict=True)])
        sums = self._summed(windows.to(self.device), self.tensor(run_of_chain), int(firsts[-1]))

        features = []
        for document, files, values in zip(documents, prepared, np.split(sums, firsts[1:-1]), strict=True):
            inks = [as_ink(part) for part in document.parts]
            middles = np.arange(len(values)) * run_length * self.shift + self.window * self.chain // 2
            prepared_ends = np.cumsum([0, *map(len, files)])
            recorded_ends = np.cumsum([0, *(len(ink.xy) for ink in inks)])
            points = np.interp(middles, prepared_ends, recorded_ends)  # resampling has moved them
            features.append(LocalFeatures.along(inks, values, points, writing_amount(inks)))
        return features

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        sums = np.stack([own.values.sum(0) for own in features])
        vectors, votes, counts = np.split(sums, [-1 - len(self.labels), -1], axis=1)
        shares = self.vote_shares(torch.from_numpy(votes / counts.clip(1))).numpy()
        return Encoded(unit(vectors), {MAIN_HEAD: shares} if self.labels else {})

    def _summed(self, windows: Windows, run_of_chain: Tensor, runs: int) -> np.ndarray:
        sums, done = None, 0
        for distinct, rows, _ in windows.in_order(max(128, 1024 // self.chain)):
            with mixed_precision(self.device):
                states = self.encoder(distinct)
                vectors = self.chain_vectors(states[rows].flatten(1, 2) if self.chain > 1 else states)
                votes = self.chain_votes(vectors)
            values = F.pad(torch.cat([vectors.float(), votes.float()], 1), (0, 1), value=1)
            sums = values.new_zeros(runs, values.shape[1]) if sums is None else sums
            sums.index_add_(0, run_of_chain[done : done + len(values)], values)
            done += len(values)
        assert sums is not None
        return sums.cpu().numpy()


class Reconstructor(WindowNetwork):
    """Table 1: BLSTM layers and a dense head that redraws a masked window."""

    name = "posm_pretrain"
    _drawn: Tensor

    def __init__(self, encoder: str = "full.x.y", window: int = 32, interval: float | None = None) -> None:
        super().__init__(encoder, window, layers=None, chain=1, shift=window)
        self.settings = {"encoder": self.preset.name, "window": window, "interval": interval}
        # The paper's models draw x and y even when they also read time.
        spatial = [i for i, feature in enumerate(self.preset.features) if not feature.endswith("t")]
        self.register_buffer("_drawn", torch.tensor(spatial or range(len(self.preset.features))), persistent=False)
        width = 2 * UNITS * (window if self.preset.full_state else 1)
        output = nn.Linear(256, window * len(self._drawn))
        nn.init.constant_(output.bias, 0.5)  # from zero, half of the final ReLUs would start dead
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, 256), nn.ReLU(), output, nn.ReLU())

    def forward(self, windows: Tensor, hidden: Tensor) -> Tensor:
        """(batch, window, features) and which of its values to hide -> (batch, window, drawn features)."""
        states = self.encoder(windows.masked_fill(hidden, MASKED))
        return self.head(_block_output(states, self.preset.full_state)).float().unflatten(1, (self.window, -1))

    def drawn(self, windows: Tensor) -> Tensor:
        """The features that the model draws, of all that it reads."""
        if len(self._drawn) == windows.shape[-1]:
            return windows
        return windows.index_select(-1, self._drawn.to(windows.device))

    def chain_vectors(self, states: Tensor) -> Tensor:
        return states.mean(1)


class Classifier(WindowNetwork):
    """Table 2: pretrained layers, an optional BLSTM, dense layers and a softmax, with voting over a document.

    An Inclusive `agg` classifier keeps only its BLSTM's last states, which forget all but the ends of a chain of 640
    points. With `window_steps` the BLSTM takes one step for each window instead, and so reads them all.
    """

    name = "posm_writer"
    classifies = True

    def __init__(
        self,
        labels: Sequence[str],
        classifier: str = "Exc.full16.FC",
        encoder: str = "full.x.y",
        window: int = 32,
        n_layers: int = 2,
        head_width: int | None = None,
        shift: int = 8,
        voting: str = "probability",
        window_steps: bool = False,
        interval: float | None = None,
    ) -> None:
        head = CLASSIFIERS[classifier]
        super().__init__(encoder, window, n_layers, head.windows, shift)
        self.labels, self.voting, self.full_state = list(labels), voting, head.full_state
        self.window_steps = window_steps and head.windows > 1 and not head.full_state
        self.settings = {
            "labels": self.labels,
            "classifier": classifier,
            "encoder": self.preset.name,
            "window": window,
            "n_layers": n_layers,
            "head_width": head_width,
            "shift": shift,
            "voting": voting,
            "window_steps": self.window_steps,
            "interval": interval,
        }
        self.block = nn.Sequential()
        if head.cell:
            cell = ReluBLSTM if head.cell == "relu" else TanhBLSTM
            self.block.extend([cell(2 * UNITS, head.units), nn.Dropout(head.dropout)])
        width = 2 * (head.units or UNITS) * (window * head.windows if head.full_state else 1)
        self.dense, width = _dense_layers(head.dense, width, head_width or head.width)
        if labels:
            self.output = nn.Linear(width, len(labels))

    def start_from(self, pretrained: WindowNetwork) -> list[str]:
        """Copy the first `n_layers` of an encoder and, of a classifier, all that fits. Gives notes on what did not."""
        self.encoder.load_state_dict(pretrained.encoder[: len(self.encoder)].state_dict())
        if not isinstance(pretrained, Classifier):
            return []
        if changed := [name for name in _HEAD_SETTINGS if self.settings[name] != pretrained.settings[name]]:
            return [f"The pretrained classifier has another {' and '.join(changed)}, so only its encoder was kept"]
        self.block.load_state_dict(pretrained.block.state_dict())
        self.dense.load_state_dict(pretrained.dense.state_dict())
        their_rows = {label: row for row, label in enumerate(pretrained.labels)}
        with torch.no_grad():
            for row, label in enumerate(self.labels):
                if label in their_rows:
                    self.output.weight[row] = pretrained.output.weight[their_rows[label]]
                    self.output.bias[row] = pretrained.output.bias[their_rows[label]]
        new = len(set(self.labels) - their_rows.keys())
        return [f"The pretrained classifier did not know {new} of the labels, whose outputs start anew"] if new else []

    def train_only(self, trainable: str) -> None:
        """Freeze the encoder's layers, but for those that Table 3's column names."""
        self.encoder.requires_grad_(False)
        self.encoder[TRAINABLE[trainable]].requires_grad_(True)

    def chain_vectors(self, states: Tensor) -> Tensor:
        if self.window_steps:
            by_window = states.reshape(-1, self.window, 2 * UNITS)
            states = aggregate_state(by_window).unflatten(0, (-1, self.chain))
        return self.dense(_block_output(self.block(states), self.full_state))

    def forward(self, chains: Tensor) -> Tensor:
        """(batch, chain, window, features) -> logits (batch, labels)."""
        return self.output(self.embed_chains(chains)).float()

    def chain_votes(self, vectors: Tensor) -> Tensor:
        if not self.labels:
            return super().chain_votes(vectors)
        logits = self.output(vectors).float()
        return logits.softmax(1) if self.voting == "probability" else logits.log_softmax(1)

    def vote_shares(self, mean_votes: Tensor) -> Tensor:
        """Each label's share of the vote, by arithmetic or geometric mean."""
        return mean_votes if self.voting == "probability" else mean_votes.softmax(1)


class GenderClassifier(Classifier):
    name = "posm_gender"


class HandednessClassifier(Classifier):
    name = "posm_handedness"


def _block_output(states: Tensor, full_state: bool) -> Tensor:
    return states.flatten(1) if full_state else aggregate_state(states)


def _dense_layers(plan: Sequence[str | float], width: int, hidden: int) -> tuple[nn.Sequential, int]:
    layers = nn.Sequential()
    for layer in plan:
        if isinstance(layer, float):
            layers.append(nn.Dropout(layer))
        elif layer == "norm":
            layers.append(nn.BatchNorm1d(width))
        else:
            layers.extend([nn.Linear(width, hidden), nn.ReLU() if layer == "relu" else nn.Identity()])
            width = hidden
    return layers, width

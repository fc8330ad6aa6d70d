"""A weighted fusion of streams: a network's embeddings of crops, its local features, and hand-crafted ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any, ClassVar, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import CovariancePooling, MeanPooling, fitted
from scribal.errors import ScribalError
from scribal.hardware import mixed_precision
from scribal.methods.base import Documents, Encoded, Spec, State
from scribal.methods.embedding.backend import DiscountedCosine, FusionCosine
from scribal.methods.embedding.network import EMBEDDING, CropNetwork
from scribal.methods.embedding.page_crops import PageCrops
from scribal.methods.embedding.pen_crops import PenCrops
from scribal.methods.embedding.streams import CROPS, LOCAL, FrontEndFeatures, FusedFeatures, Pooling, Segments, Stream
from scribal.methods.embedding.tuning import Tuning
from scribal.methods.embedding.weights import WhiteningWeights
from scribal.methods.network import NetworkMethod
from scribal.scoring.backends import Backend
from scribal.threads import threaded_map

_CROPS_AT_ONCE = 32


class Embedder(NetworkMethod[FusedFeatures]):
    """The cosine of two documents' vectors is the weighted mean of their streams' cosines.

    A stream is not built if its weight is 0, or if the front end has no pooling for it because it does not suit the
    corpus. With `tune`, held-out documents adjust the weights and the back end.
    """

    separable = True
    version = 2
    first_version: ClassVar[Mapping[str, Any]]  # the settings that give version 1's vectors
    whitening_weights: ClassVar[WhiteningWeights]
    any_scanner: ClassVar[str | None] = None  # the stream that keeps its weight on scans unlike the training ones

    def __init__(
        self,
        crops: PenCrops | PageCrops,
        network: CropNetwork,
        labels: Sequence[str],
        weights: Mapping[str, float],
        tune: bool,
    ) -> None:
        super().__init__()
        self.crops, self.labels = crops, list(labels)
        self.network = network
        poolings: dict[str, Pooling | None] = {
            CROPS: MeanPooling(EMBEDDING),
            LOCAL: CovariancePooling(self.network.local_features),
            **crops.poolings(),
        }
        streams = [Stream(name, weights[name], own) for name, own in poolings.items() if own and weights.get(name)]
        if weights.keys() != poolings.keys() or min(weights.values()) < 0 or not streams:
            raise ValueError(f"each of the streams {', '.join(poolings)} needs a weight, and one must be above 0")
        self.streams = cast(Sequence[Stream], nn.ModuleList(streams))
        dimensions = sum(stream.pooling.dimensions for stream in streams)
        self.writers = fitted(len(labels), dimensions)  # each label's mean
        self.tuning = Tuning(len(streams), dimensions) if tune else None

    @classmethod
    def restored(cls, spec: Spec, state: State) -> Self:
        if spec.version == 1:
            spec = replace(spec, settings={**cls.first_version, **spec.settings})
        return super().restored(spec, state)

    @staticmethod
    def device_settings(corpus: Corpus) -> dict[str, Any]:
        """The constructor's arguments that describe the training corpus's tablet or scanner."""
        raise NotImplementedError

    def track(self, part: Part) -> np.ndarray:
        """The array that a file's training crops are cut from."""
        return self.crops.track(self.prepare(part))

    @property
    def track_variant(self) -> str:
        """All that a track depends on beside its file, for caches."""
        return f"tracks {self.settings.get('scale')} {self.crops}"

    def scores(self, documents: Documents) -> np.ndarray:
        if self.labels and not self.writers.any():
            raise ScribalError("This model's back end is not fitted yet. Let training end, or use Trainer.predict.")
        return super().scores(documents)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(*self.crops.inputs(crops))

    def backend(self) -> Backend:
        if self.tuning is None or not self.tuning.discounts.any():
            return FusionCosine()
        return DiscountedCosine(self.tuning.content_axis.cpu().numpy(), *self.tuning.discounts.tolist())

    def shares(self) -> Tensor:
        """(streams,): the weights as they count, with a sum of 1."""
        weights = self.writers.new_tensor([stream.weight for stream in self.streams])
        return F.normalize(weights * self.tuning.log_factors.exp() if self.tuning else weights, p=1, dim=0)

    def stream_columns(self) -> dict[str, slice]:
        ends = list(accumulate(stream.pooling.dimensions for stream in self.streams))
        return {s.name: slice(end - s.pooling.dimensions, end) for s, end in zip(self.streams, ends, strict=True)}

    def front_end(self, part: Part) -> FrontEndFeatures:
        raise NotImplementedError

    def extract(self, documents: Sequence[Document]) -> list[FusedFeatures]:
        parts = [part for document in documents for part in document.parts]
        with threaded_map(torch.get_num_threads(), uses_opencv=self.kind == "page") as each:
            fronts: list[FrontEndFeatures] = list(each(self.front_end, parts))
        files = zip(fronts, self._network_streams([front.crops for front in fronts]), strict=True)
        extracted = []
        for document in documents:
            own = list(islice(files, len(document.parts)))
            by_part = [{**learnt, **front.handcrafted} for front, learnt in own]
            streams = {name: LocalFeatures.joined([part[name] for part in by_part]) for name in by_part[0]}
            extracted.append(FusedFeatures(streams, [front.domain_weight for front, _ in own]))
        return extracted

    @torch.no_grad()
    def encode(self, features: Sequence[FusedFeatures]) -> Encoded:
        vectors = self.fused(Segments.joined([self.segments(own).mean() for own in features]))
        votes = {MAIN_HEAD: (vectors @ self.writers.T).cpu().numpy()} if self.labels else {}
        return Encoded(vectors.cpu().numpy(), votes)

    def segments(self, features: FusedFeatures, fewest: int = 1) -> Segments:
        """Each part in at least `fewest` segments. A part's weight is the square root of its length in lines."""
        found = []
        crop_counts = np.bincount(features.streams[CROPS].parts, minlength=1)
        for part in np.flatnonzero(crop_counts).tolist() if crop_counts.any() else [0]:
            lines = crop_counts[part] / self.crops.crops_per_line
            count = max(fewest, round(lines))
            vectors = []
            for stream in self.streams:
                local = features.streams[stream.name]
                vectors.append(stream.pooled(self.tensor(local.values[local.parts == part]), count))
            ones = vectors[0].new_ones(count, 1)
            found.append(Segments(vectors, features.domain_weights[part] * ones, (lines / count) ** 0.5 * ones))
        return Segments.joined(found)

    def fused(self, means: Segments) -> Tensor:
        """(n, dimensions) of unit length: the streams whitened, weighted and joined."""
        joined = []
        for stream, share, mean in zip(self.streams, self.shares(), means.vectors, strict=True):
            weighted = share.sqrt() * stream.whitening(mean)
            joined.append(weighted if stream.name == self.any_scanner else means.domain_weights * weighted)
        return F.normalize(torch.cat(joined, 1))

    @torch.no_grad()
    def _network_streams(self, files: Sequence[LocalFeatures]) -> Iterator[dict[str, LocalFeatures]]:
        """Files share batches, all of one size: oneDNN builds a kernel for each size that it meets."""
        crops = self.tensor(np.concatenate([file.values for file in files]))
        padded = F.pad(crops, (0, 0, 0, 0, 0, -len(crops) % _CROPS_AT_ONCE))
        with mixed_precision(self.device):
            outputs = [self(batch) for batch in padded.split(_CROPS_AT_ONCE)]
        embeddings = F.normalize(torch.cat([output[0] for output in outputs])).cpu().numpy()
        places = torch.cat([output[1] for output in outputs])
        start = 0
        for file in files:
            own = slice(start, start + len(file))
            start += len(file)
            inked = places[own].any(-1)
            at_their_crops = replace(file, values=embeddings[own, :0])[inked.nonzero()[:, 0].cpu().numpy()]
            yield {
                CROPS: replace(file, values=embeddings[own]),
                LOCAL: replace(at_their_crops, values=places[own][inked].float().cpu().numpy()),
            }

"""`Method`: the one way from documents to embeddings, for experiments and for the `scribal` command alike."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part, Region
from scribal.encoding.embeddings import MAIN_HEAD, Embeddings
from scribal.encoding.features import Features
from scribal.errors import ScribalError
from scribal.formats import Kind, read_ink
from scribal.formats.image import read_page
from scribal.progress import progress
from scribal.scoring.backends import Backend, WhitenedCosine
from scribal.threads import threaded_map

Documents = Sequence[Document | Sequence[Part]]  # a plain list of parts stands for a document
State = dict[str, np.ndarray]

FINDER = 1  # the present version of the step that finds the handwriting on a page


@dataclass(frozen=True)
class Spec:
    """Everything but the fitted state that decides a method's vectors. Bundles and galleries store it."""

    name: str  # in the registry
    version: int  # covers the features and the cleaning before them
    settings: dict[str, Any]  # the constructor's arguments
    finder: int = 0  # the version of the step that finds the handwriting on a page; 0: all ink counts


@dataclass(frozen=True)
class Encoded:
    """What `Method.encode` makes of some sets of features, a row for each."""

    vectors: np.ndarray
    votes: Mapping[str, np.ndarray] = field(default_factory=dict)  # (n, labels) from each classifier, by name


class Method[F: Features](ABC):
    """A way of telling writers apart. A subclass gives `extract` and `encode`, and usually a `backend`."""

    name: ClassVar[str]
    kind: ClassVar[Kind]
    version: ClassVar[int] = 1
    limits: ClassVar[Mapping[str, tuple[float, float]]] = {}  # of settings, beyond which a stored spec is refused
    separable: ClassVar[bool] = False  # each part's features are what they would be in a document of its own
    classifies: ClassVar[bool] = False  # its own classifier, not its back end, answers for its training labels
    documents_at_once: ClassVar[int] = 1  # 1: documents run side by side on threads; more: the method batches them
    finds_handwriting: ClassVar[bool] = False  # by itself, so it is given the pages as they are

    finder: int = 0  # see `Spec`; with FINDER, `extract` is given the chosen hand alone and upright
    labels: Sequence[str] = ()  # the writers, genders or hands that it was trained to name

    @abstractmethod
    def extract(self, documents: Sequence[Document]) -> list[F]:
        """Each document's local features, with their positions."""

    @abstractmethod
    def encode(self, features: Sequence[F]) -> Encoded:
        """One vector for each set of features. An empty set gives finite values."""

    def backend(self) -> Backend:
        """A new, unfitted back end: the method's own published scoring."""
        return WhitenedCosine()

    def fit(self, train: Corpus) -> None:  # noqa: B027  optional
        """Learn whatever takes no gradient steps, such as a codebook, from the training split."""

    def stream_columns(self) -> dict[str, slice]:
        """For a fusion, the columns of its vectors that each stream gives."""
        return {}

    # From documents to embeddings.

    def read(self, path: Path | str) -> Part:
        return read_ink(path) if self.kind == "pen" else read_page(path)

    def describe(self, documents: Documents, regions: Sequence[Sequence[Region]] | None = None) -> Embeddings:
        """A row for each document or, given each document's `regions`, for each region."""

        def describe_batch(rows: Sequence[int]) -> Embeddings:
            features = self.features_of([documents[row] for row in rows])
            if regions is not None:
                by_document = zip(features, rows, strict=True)
                features = [own.within(region) for own, row in by_document for region in regions[row]]
            return self.pool(features)

        wanted = [row for row in range(len(documents)) if regions is None or regions[row]]
        return Embeddings.joined(list(self.in_batches(wanted, describe_batch)))

    def embed(self, documents: Documents, regions: Sequence[Sequence[Region]] | None = None) -> np.ndarray:
        """(documents or regions, dimensions): the vectors of `describe`."""
        return self.describe(documents, regions).vectors

    def scores(self, documents: Documents) -> np.ndarray:
        """(documents, labels), for a model that was trained with labels."""
        if not self.labels:
            raise ScribalError(f"This {self.name} model knows no writers. Enroll some with it, or use `embed`.")
        return self.describe(documents).votes[MAIN_HEAD]

    def features_of(self, documents: Documents) -> list[F]:
        """The first half of `describe`. Keep the result to `pool` any number of regions from it."""
        whole = [document if isinstance(document, Document) else Document(document) for document in documents]
        if strays := [document for document in whole if document.kind != self.kind]:
            raise ScribalError(f"{self.name} is a {self.kind} method, but was given a {strays[0].kind} document.")
        if self.finds_handwriting or not any(map(self.uses_finder, whole)):
            return self.extract(whole)
        from scribal.methods.handwriting import Cleaned, cleaned  # pen methods do without OpenCV

        hands = [cleaned(document) if self.uses_finder(document) else Cleaned(document) for document in whole]
        features = self.extract([hand.document for hand in hands])
        return [hand.in_source(own) for hand, own in zip(hands, features, strict=True)]

    def uses_finder(self, document: Document) -> bool:
        """Whether it describes one found hand, not all ink. Picking a hand or giving lines makes any method do so."""
        is_picked = document.hand is not None or bool(document.given_lines)
        return self.kind == "page" and not document.whole_page and (bool(self.finder) or is_picked)

    def pool(self, features: Sequence[F]) -> Embeddings:
        """The second half of `describe`."""
        count = len(features)
        encoded = self.encode([*features, *(half for own in features for half in own.halves())])
        vectors = encoded.vectors.astype(np.float32, copy=False)
        first_halves, second_halves = vectors[count::2], vectors[count + 1 :: 2]
        return Embeddings(
            vectors=vectors[:count].copy(),
            sizes=np.array([own.size for own in features], np.float32),
            noises=np.square(first_halves - second_halves).sum(1) / 4,
            amounts=np.array([own.amount for own in features], np.float32),
            votes={head: votes[:count] for head, votes in encoded.votes.items()},
        )

    def in_batches[Item, Result](
        self, items: Sequence[Item], work: Callable[[Sequence[Item]], Result], doing: str = "Describing"
    ) -> Iterator[Result]:
        """`work` on each batch of items in turn, batched and threaded as suits this method."""
        size = self.documents_at_once
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        with threaded_map(len(batches) if size == 1 else 1, uses_opencv=self.kind == "page") as each:
            yield from progress(each(work, batches), doing, len(batches))

    # Storing.

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments. As in scikit-learn, each is kept in an attribute of the same name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @property
    def spec(self) -> Spec:
        return Spec(self.name, self.version, self.settings, self.finder)

    def state(self) -> State:
        """The arrays that fitting or training has set."""
        return {}

    def load_state(self, state: State) -> None:  # noqa: B027  optional
        """The reverse of `state`."""

    @classmethod
    def restored(cls, spec: Spec, state: State) -> Self:
        """The method as it was stored. A class that raises its `version` goes on serving the earlier ones here."""
        for setting, (low, high) in cls.limits.items():
            value = spec.settings.get(setting)
            if value is not None and not low <= value <= high:
                raise ValueError(f"its {setting} is not between {low} and {high}")
        if spec.finder not in (0, FINDER):
            raise ValueError("it finds handwriting in a way that this version of Scribal does not know")
        method = cls._built(spec.settings, state)
        method.finder = spec.finder
        return method

    @classmethod
    def _built(cls, settings: Mapping[str, Any], state: State) -> Self:
        method = cls(**settings)
        method.load_state(state)
        return method

    @property
    def needs_fitting(self) -> bool:
        """Whether a new instance is of no use until it has met training data."""
        return type(self).fit is not Method.fit

    def without_labels(self) -> Self:
        """The same vectors from a method that holds no writer's name or mean vector."""
        return self

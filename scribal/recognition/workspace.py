"""What every job starts from: the gallery, the model, and the user's choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scribal.errors import ScribalError, suggest
from scribal.formats import Kind
from scribal.methods import registry
from scribal.methods.base import FINDER
from scribal.recognition.bundle import Bundle, load_bundle
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.reading import Reader, commonest_kind
from scribal.recognition.sources import Choices, Item, Source, items_in, items_in_all


@dataclass(frozen=True)
class Workspace:
    gallery: Path | None = None
    model: Source | None = None  # a registered method's name, or a bundle's folder
    choices: Choices = Choices()
    scheduler: str | None = None

    def items(self, *sources: Source, split: str | None = None) -> list[Item]:
        return items_in_all(sources, split, self.choices)

    def one_item(self, source: Source) -> Item:
        first, *rest = items_in(source, None, self.choices)
        if rest:
            raise ScribalError(
                f"{source} holds {1 + len(rest)} documents or pages. "
                "Give one, pick one with --page, or give a manifest that makes them one document."
            )
        return first

    def gallery_path(self) -> Path:
        if self.gallery is None:
            raise ScribalError("This needs a gallery: --gallery G, or Examiner('writers.gallery').")
        return self.gallery

    def open_gallery(self) -> Gallery:
        """Use it in a `with` statement."""
        return Gallery.load(self.gallery_path())

    def reader(self, items: Sequence[Item], gallery: Gallery | None = None) -> Reader:
        """With the gallery's method; without one, with the model, or else the default for these items."""
        bundle = gallery.bundle if gallery else self.bundle(commonest_kind(items))
        return Reader(bundle, self.choices, self.scheduler)

    def bundle(self, kind: Kind) -> Bundle:
        """The model, or else the default method for this kind. It holds no writer's name or mean vector."""
        if self.model is None:
            return _ready(registry.DEFAULTS[kind])
        if self.model in registry.names():  # `./NAME` is a folder of that name
            return _ready(str(self.model))
        if not Path(self.model).expanduser().exists():
            hint = suggest(str(self.model), registry.names())
            raise ScribalError(f"{self.model} is not a bundle's folder or a method's name. {hint}")
        return load_bundle(self.model).without_labels()


def _ready(name: str) -> Bundle:
    method = registry.ready_method(name)
    if method.kind == "page" and name != "rootsift":  # which stands for all ink as it lies, as galleries stored it
        method.finder = FINDER
    return Bundle(method, provenance={}, trained_on=frozenset(), digest="")

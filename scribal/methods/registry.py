"""The one registry of methods. Each name is an experiment, and what a bundle or a gallery stores.

Entries name their classes as text, so that listing them imports none: torch takes seconds to load.
"""

from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from scribal.errors import ScribalError, suggest
from scribal.formats import Kind

if TYPE_CHECKING:
    from scribal.methods.base import Method, Spec, State

ENTRY_POINTS = "scribal.methods"
DEFAULTS: dict[Kind, str] = {"page": "default_page", "pen": "default_pen"}


@dataclass(frozen=True)
class Training:
    """How experiments train a method by gradient steps. The library itself never follows these references."""

    schema: str  # a `Config` dataclass
    recipe: str  # a function from that config to what is trained, and on what


@dataclass(frozen=True)
class Entry:
    name: str
    kind: Kind
    implementation: str  # "module:Class"
    training: Training | None = None

    @property
    def trains(self) -> bool:
        return self.training is not None

    def load(self) -> type[Method]:
        return resolve_name(self.implementation)


def _trained(name: str, kind: Kind, implementation: str, schema: str, recipe: str) -> Entry:
    training = Training(f"experiments.schema.{schema}", f"experiments.recipes.{recipe}")
    return Entry(name, kind, f"scribal.methods.{implementation}", training)


def _crop_network(name: str, implementation: str, schema: str = "PageCropConfig", kind: Kind = "page") -> Entry:
    return _trained(
        name, kind, f"crop_networks.{name}:{implementation}", f"crop_networks:{schema}", "crop_networks:train"
    )


_POSM_FINETUNING = "posm:PosmFinetuneConfig", "posm:finetune"
_BUILT_IN = (
    Entry("default_page", "page", "scribal.methods.default_page:DefaultPage"),
    Entry("default_pen", "pen", "scribal.methods.pen_direction:DefaultPen"),
    Entry("rootsift", "page", "scribal.methods.rootsift:RootSift"),
    Entry("pen_direction", "pen", "scribal.methods.pen_direction:PenDirection"),
    Entry("hinge", "page", "scribal.methods.hinge:Hinge"),
    Entry("co_hinge", "page", "scribal.methods.contours.co_hinge:CoHinge"),
    Entry("quad_hinge", "page", "scribal.methods.contours.quad_hinge:QuadHinge"),
    Entry("cold", "page", "scribal.methods.contours.cold:Cold"),
    Entry("cc_pairs", "page", "scribal.methods.contours.chain_codes:ChainCodePairs"),
    Entry("cc_triplets", "page", "scribal.methods.contours.chain_codes:ChainCodeTriplets"),
    Entry("lbp", "page", "scribal.methods.texture:LocalBinaryPatterns"),
    Entry("ltp", "page", "scribal.methods.texture:LocalTernaryPatterns"),
    Entry("lpq", "page", "scribal.methods.texture:LocalPhaseQuantisation"),
    Entry("gmm", "pen", "scribal.methods.mixtures.gmm:Gmm"),
    Entry("gmm_ubm", "pen", "scribal.methods.mixtures.gmm:GmmUbm"),
    Entry("gmm_strokes", "pen", "scribal.methods.mixtures.gmm:GmmStrokes"),
    Entry("gmm_combined", "pen", "scribal.methods.mixtures.combined:GmmCombined"),
    Entry("gmm_svm", "pen", "scribal.methods.mixtures.gmm_svm:GmmSvm"),
    Entry("ivector", "pen", "scribal.methods.mixtures.ivector:IVector"),
    Entry("hmm", "pen", "scribal.methods.mixtures.hmm:Hmm"),
    Entry("codebook", "pen", "scribal.methods.dictionaries.codebook:Codebook"),
    Entry("sparse_descriptors", "pen", "scribal.methods.dictionaries.sparse:SparseDescriptors"),
    Entry("sparse_pooling", "pen", "scribal.methods.dictionaries.sparse:SparsePooling"),
    Entry("sparse_adaptive", "pen", "scribal.methods.dictionaries.sparse:SparseAdaptive"),
    Entry("shape_primitives", "pen", "scribal.methods.shape_primitives:ShapePrimitives"),
    Entry("pen_hinge", "pen", "scribal.methods.pen_hinge:PenHinge"),
    _trained(
        "hybrid_strokes",
        "pen",
        "hybrid_strokes:HybridStrokes",
        "hybrid_strokes:HybridStrokesConfig",
        "hybrid_strokes:train",
    ),
    _crop_network("fragnet", "FragNet"),
    _crop_network("gr_rnn", "GrRnn"),
    _crop_network("deep_hwi", "DeepHwi"),
    _crop_network("seg_wi", "SegWi"),
    _crop_network("deepnet_wi", "DeepNetWi"),
    _crop_network("writerinet", "WriterINet", "FrozenConfig"),
    _crop_network("siamese_owi", "SiameseOwi", "TripletConfig"),
    _crop_network("swis", "Swis", "PretextConfig"),
    _crop_network("surds", "Surds", "PretextTripletConfig"),
    _crop_network("cae_svm", "CaeSvm"),
    _crop_network("deepwriterid", "DeepWriterId", "PenCropConfig", "pen"),
    _trained("posm_pretrain", "pen", "posm.networks:Reconstructor", "posm:PosmPretrainConfig", "posm:pretrain"),
    _trained("posm_writer", "pen", "posm.networks:Classifier", *_POSM_FINETUNING),
    _trained("posm_gender", "pen", "posm.networks:GenderClassifier", *_POSM_FINETUNING),
    _trained("posm_handedness", "pen", "posm.networks:HandednessClassifier", *_POSM_FINETUNING),
    _trained(
        "sherlock_pretrain",
        "page",
        "sherlock.encoder:PageEncoder",
        "sherlock:SherlockPretrainConfig",
        "sherlock:pretrain",
    ),
    _trained(
        "sherlock_finetune",
        "page",
        "sherlock.classifier:PageClassifier",
        "sherlock:SherlockFinetuneConfig",
        "sherlock:finetune",
    ),
    _trained("pen_embedding", "pen", "embedding.pen:PenEmbedder", "embedding:PenEmbeddingConfig", "embedding:train"),
    _trained(
        "page_embedding", "page", "embedding.page:PageEmbedder", "embedding:PageEmbeddingConfig", "embedding:train"
    ),
)


def entries() -> dict[str, Entry]:
    """Ours, then those of other installed packages, which cannot replace ours."""
    found = {entry.name: entry for entry in _BUILT_IN}
    for name in _entry_points():
        found.setdefault(name, entry_for(name))
    return found


def names() -> list[str]:
    """Without importing any other package."""
    return list(dict.fromkeys([*(entry.name for entry in _BUILT_IN), *_entry_points()]))


def entry_for(name: str) -> Entry:
    for entry in _BUILT_IN:
        if entry.name == name:
            return entry
    if name not in _entry_points():
        raise ScribalError(f"There is no method '{name}'. {suggest(name, names())} Or install the package that has it.")
    point = _entry_points()[name]
    try:
        offered = point.load()
        entry = offered if isinstance(offered, Entry) else Entry(offered.name, offered.kind, point.value)
    except (ImportError, AttributeError) as error:
        raise ScribalError(f"Cannot load the method '{name}' ({error}). Repair or uninstall its package.") from error
    if entry.name != name:
        raise ScribalError(f"{point.value} is called '{entry.name}', but its entry point '{name}'. Make them agree.")
    return entry


def ready_method(name: str) -> Method:
    """A method that needs no fitting, with its default settings."""
    entry = entry_for(name)
    if entry.trains or (method := entry.load()()).needs_fitting:
        raise ScribalError(f"{name} must be fitted first. Run `python -m experiments.run {name}` and give its folder.")
    return method


def restored_method(spec: Spec, state: State) -> Method:
    """A stored method. Raises ValueError or TypeError if the spec and the state do not belong together."""
    implementation = entry_for(spec.name).load()
    if spec.version > implementation.version:
        raise ScribalError(f"Version {spec.version} of {spec.name} comes from a newer Scribal. Upgrade to use it.")
    return implementation.restored(spec, state)


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group=ENTRY_POINTS)}

"""`model.find_handwriting`, the key that every page method has."""

from dataclasses import asdict, field, make_dataclass, replace
from functools import cache
from typing import Any

from experiments.schema.common import Config, key
from scribal.corpora.corpus import Corpus
from scribal.errors import ScribalError
from scribal.files import digest
from scribal.methods.base import FINDER, Method
from scribal.methods.registry import entry_for

KEY = "find_handwriting"
_HELP = "see only the main hand that is found, not all ink; unset: only if the method or model.pretrained does"


@cache
def with_finding_key(schema: type[Config]) -> type[Config]:
    """The key is added here, so that other packages' methods have it too."""
    own = type(schema().model)
    model = make_dataclass(own.__name__, [(KEY, bool | None, key(None, _HELP))], bases=(own,))
    return make_dataclass(schema.__name__, [("model", model, field(default_factory=model))], bases=(schema,))


def model_keys(config: Config) -> dict[str, Any]:
    """The `model.*` keys that the method itself defines."""
    return {name: value for name, value in asdict(config.model).items() if name != KEY}


def finder_of(config: Config, pretrained: Method | None) -> int:
    """`Method.finder` for the model that the run makes."""
    wanted = getattr(config.model, KEY, None)
    source = pretrained or entry_for(config.experiment).load()
    if source.finder and wanted is False:
        raise ScribalError(f"model.{KEY} cannot be false: {source.name} works on found handwriting. Unset it.")
    return FINDER if wanted else source.finder


def learnt_from(corpus: Corpus, config: Config, finder: int) -> Corpus:
    """The corpus as the model will see it. Its samples have other contents, so that caches keep the two apart."""
    if not finder or entry_for(config.experiment).load().finds_handwriting:
        return corpus
    from scribal.methods.handwriting import with_found_handwriting  # pen methods do without OpenCV

    found = with_found_handwriting(corpus)
    originals = {replace(own, content=digest(own.content, finder)): own for own in corpus.samples}
    return replace(corpus, samples=list(originals), read=lambda sample: found.read(originals[sample]))

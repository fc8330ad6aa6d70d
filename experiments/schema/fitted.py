"""The keys of a method that takes no gradient steps. They follow from its constructor, so it writes no schema."""

import inspect
from dataclasses import dataclass, field, make_dataclass
from functools import cache
from typing import Any, get_type_hints

from experiments.schema.common import LABELLED_HELP, Config, Corruption, Data, PageEvaluation, key
from scribal.corpora.splits import TASKS
from scribal.methods.registry import Entry


@dataclass
class FittedData(Data):
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)


@dataclass
class FittedPageData(FittedData, Corruption):
    pass


@dataclass
class FittedConfig(Config):
    task: str = key("writer", "the label to tell", choices=TASKS)

    def target(self) -> str:
        return self.task


@cache
def fitted_schema(entry: Entry) -> type[Config]:
    method = entry.load()
    types = get_type_hints(method.__init__)
    settings = []
    for name, parameter in inspect.signature(method).parameters.items():
        low, high = method.limits.get(name, (None, None))
        default = None if parameter.default is parameter.empty else parameter.default
        settings.append((name, types.get(name, Any), key(default, "a setting of the method", low=low, high=high)))
    sections: dict[str, type] = {"data": FittedData, "model": make_dataclass("Model", settings)}
    if entry.kind == "page":
        sections |= {"data": FittedPageData, "evaluation": PageEvaluation}
    fields = [(name, section, field(default_factory=section)) for name, section in sections.items()]
    return make_dataclass("MethodConfig", fields, bases=(FittedConfig,), namespace={"kind": entry.kind})

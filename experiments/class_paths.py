"""Callbacks and loggers from a config, written as LightningCLI takes them: `class_path` and `init_args`."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import callbacks, loggers

from scribal.errors import ScribalError, suggest

# For each key: what its classes derive from, and where a name without a module is looked up.
_KINDS = {"callbacks": (callbacks.Callback, callbacks), "logger": (loggers.Logger, loggers)}


def instantiate(key: str, entries: Any, folder: Path) -> list[Any]:
    """The objects that `trainer.<key>` lists. Those that write files do so in `folder`, unless they are told where."""
    if not entries:
        return []
    return [_instance(key, entry, folder) for entry in (entries if isinstance(entries, list) else [entries])]


def _instance(key: str, entry: Any, folder: Path) -> Any:
    if isinstance(entry, str):
        entry = {"class_path": entry}
    if not isinstance(entry, Mapping) or "class_path" not in entry or entry.keys() - {"class_path", "init_args"}:
        raise ScribalError(f"Each of trainer.{key} needs a class_path and may have init_args, unlike {entry!r}.")
    kind = _class_at(key, str(entry["class_path"]))
    places = {"save_dir": str(folder), "dirpath": str(folder / "checkpoints")}
    defaults = {name: place for name, place in places.items() if name in inspect.signature(kind).parameters}
    try:
        return kind(**defaults | (entry.get("init_args") or {}))
    except (TypeError, ValueError, ImportError, MisconfigurationException) as error:
        raise ScribalError(f"trainer.{key}: {kind.__name__} refuses its init_args: {error}") from error


def _class_at(key: str, path: str) -> type:
    base, stock = _KINDS[key]
    try:
        found = resolve_name(path) if "." in path else getattr(stock, path)
    except (ImportError, AttributeError, ValueError) as error:
        hint = suggest(path.rpartition(".")[2], stock.__all__)
        raise ScribalError(f"trainer.{key}: cannot import {path} ({error}). {hint}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ScribalError(f"trainer.{key}: {path} is not a subclass of Lightning's {base.__name__}.")
    return found

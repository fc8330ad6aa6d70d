"""Builds a config: the schema, then the shipped experiment, then the user's YAML, then `key=value`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, asdict, fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments.finding import with_finding_key
from experiments.schema import Config
from experiments.schema.fitted import fitted_schema
from scribal.errors import ScribalError, suggest
from scribal.methods.registry import entry_for, names

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("configs").glob("*.yaml"))}


def load_config(name_or_yaml: str, overrides: Sequence[str] = (), inherited: Mapping[str, Any] | None = None) -> Config:
    """`inherited` values, by dotted key, come before the user's own."""
    name, own = _experiment_and_keys(name_or_yaml)
    shipped = dict(flattened(read_yaml(SHIPPED[name]))) if name in SHIPPED else {"experiment": name}
    schema = schema_of(name)
    known = {path: field for path, field, _ in keys_of(schema())}
    values = {**shipped, **(inherited or {}), **own, **dict(_parse_override(text, known) for text in overrides)}
    if values["experiment"] != name:
        raise ScribalError("'experiment' cannot be changed. Name the other experiment instead.")
    tree = OmegaConf.structured(schema)
    try:
        for path, value in values.items():
            if value is None and any(key.startswith(f"{path}.") for key in (*known, *shipped)):
                continue  # a section with nothing under it
            if path not in known and not path.startswith("trainer."):
                raise ScribalError(f"{name} has no key '{path}'. {_nearest_key(path, [*known, *shipped])}")
            OmegaConf.update(tree, path, value, merge=False)
        config = cast(Config, OmegaConf.to_object(tree))
    except OmegaConfBaseException as error:
        raise ScribalError(f"{error.full_key}: {str(error).splitlines()[0]}. See --help for its type.") from error
    for path, field, value in keys_of(config):
        _check_value(path, field, value)
    config.on_command_line = frozenset(map(override_key, overrides))
    config.given = config.on_command_line | own.keys()
    config.check()
    return config


def schema_of(name: str) -> type[Config]:
    entry = entry_for(name)
    schema = resolve_name(entry.training.schema) if entry.training else fitted_schema(entry)
    return with_finding_key(schema) if entry.kind == "page" else schema  # type: ignore[arg-type]


def has_key(experiment: str, override: str) -> bool:
    """Whether the experiment takes this `key=value`."""
    path = override_key(override)
    return path.startswith("trainer.") or any(path == own for own, _, _ in keys_of(schema_of(experiment)()))


def override_key(text: str) -> str:
    """The key of `key=value` or `--key=value`."""
    return text.partition("=")[0].removeprefix("--")


def _experiment_and_keys(name_or_yaml: str) -> tuple[str, dict[str, Any]]:
    if name_or_yaml in names():
        return name_or_yaml, {}
    if not name_or_yaml.lower().endswith((".yaml", ".yml")):
        raise ScribalError(f"There is no experiment '{name_or_yaml}'. {suggest(name_or_yaml, names())}")
    own = dict(flattened(read_yaml(Path(name_or_yaml).expanduser())))
    own.pop("recipe", None)  # the config.yaml of a format 1 run folder has it
    if (name := str(own.get("experiment"))) not in names():
        raise ScribalError(
            f"{name_or_yaml} needs a line 'experiment: NAME' naming one of {', '.join(names())}. "
            + (suggest(name, names()) if "experiment" in own else "")
        )
    return name, own


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = OmegaConf.to_container(OmegaConf.create(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, AssertionError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise ScribalError(f"Cannot read {path} as UTF-8 YAML: {error}") from error
    if not isinstance(content, dict):
        raise ScribalError(f"{path} must hold 'key: value' lines, not a list.")
    return cast(dict[str, Any], content)


def to_yaml(config: Config, shareable: bool = False) -> str:
    return OmegaConf.to_yaml(without_paths(asdict(config)) if shareable else asdict(config))


def without_paths(value: Any) -> Any:
    """With only the last part of each absolute path, for what may be shared: paths show users' names and habits."""
    if isinstance(value, dict):
        return {key: without_paths(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_paths(inner) for inner in value]
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith(("~", ".."))):
        return Path(value).name
    return value


def flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def keys_of(section: Any, prefix: str = "") -> Iterator[tuple[str, Field[Any], Any]]:
    """Each key's dotted path, field and value."""
    for field in fields(section):
        value = getattr(section, field.name)
        if is_dataclass(value):
            yield from keys_of(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field, value


def _parse_override(text: str, known: dict[str, Field[Any]]) -> tuple[str, Any]:
    path, value = override_key(text), text.partition("=")[2]
    if not value or path.startswith("-"):
        raise ScribalError(f"'{text}' is not of the form key=value. To unset a key, write key=null.")
    if value in ("null", "None"):  # a W&B sweep writes the second
        return path, None
    if path == "data.path":
        is_list = value.startswith("[") and value.endswith("]") and not Path(value).exists()
        return path, [item.strip(" '\"") for item in value[1:-1].split(",")] if is_list else value
    if path in known and known[path].type in (str, str | None):
        return path, value  # YAML would read a folder called 010 as 8, and one called 'no' as False
    try:
        return path, cast(dict[str, Any], OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"])))["value"]
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise ScribalError(
            f"Cannot read the value in '{text}'. Write a number, a word or a list like [a,b]."
        ) from error


def _nearest_key(path: str, keys: list[str]) -> str:
    in_other_section = [key for key in keys if key.rpartition(".")[2] == path.rpartition(".")[2]]
    return suggest(path, in_other_section or keys)


def _check_value(path: str, field: Field[Any], value: Any) -> None:
    low, high, choices = (field.metadata[name] for name in ("low", "high", "choices"))
    for item in value if isinstance(value, list) else [] if value is None else [value]:
        if choices and item not in choices:
            raise ScribalError(
                f"{path} cannot be '{item}'; it is one of {', '.join(choices)}. {suggest(item, choices)}"
            )
        if isinstance(item, float) and not math.isfinite(item):
            raise ScribalError(f"{path} must be a finite number, not {item}.")
        if low is not None and item < low:
            raise ScribalError(f"{path} must be at least {low}, not {item}.")
        if high is not None and item > high:
            raise ScribalError(f"{path} must be at most {high}, not {item}.")

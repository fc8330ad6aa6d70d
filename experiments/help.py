"""The experiments and their keys, for `--help`."""

import inspect
from collections.abc import Sequence

from experiments.config import SHIPPED, flattened, keys_of, load_config
from scribal.methods.registry import entry_for

Row = tuple[str, str]  # `key=default`, and what it means


def help_text(names: Sequence[str]) -> str:
    """Keys that all these experiments share are listed once."""
    lines = ["experiments:", *(f"  {name:19} {_summary(name)}" for name in names)]
    rows = {name: _rows(name) for name in names}
    shared = [row for row in rows[names[0]] if len(names) > 1 and all(row in own for own in rows.values())]
    sections = {"every experiment": shared}
    sections |= {name: [row for row in own if row not in shared] for name, own in rows.items()}
    for title, section in sections.items():
        if section:
            lines += [f"\nkeys of {title}:", *(f"  {key:36} {meaning}".rstrip() for key, meaning in section)]
    return "\n".join(lines)


def _summary(name: str) -> str:
    if name in SHIPPED:
        return SHIPPED[name].read_text(encoding="utf-8").splitlines()[0].lstrip("# ")
    first_line = (inspect.getdoc(inspect.getmodule(entry_for(name).load())) or "").partition("\n")[0]
    return first_line.partition("`: ")[2] or first_line


def _rows(name: str) -> list[Row]:
    unused = () if entry_for(name).trains else ("trainer", "optimizer.", "data.batch_size")
    rows = []
    for path, field, value in keys_of(load_config(name)):
        if path == "experiment" or path.startswith(unused):
            continue
        if isinstance(value, dict):
            rows.append((f"{path}.*", field.metadata["help"]))
            rows += [(f"{inner}={given}", "") for inner, given in flattened(value, f"{path}.")]
        else:
            choices = f" ({', '.join(field.metadata['choices'])})" if field.metadata["choices"] else ""
            rows.append((f"{path}={'null' if value is None else value}", field.metadata["help"] + choices))
    return rows

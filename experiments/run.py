"""usage: python -m experiments.run NAME_OR_YAML [key=value ...]
       python -m experiments.run [NAME] --help

Runs an experiment. The same command resumes an unfinished run and reports a finished one.
"""

import gc
import sys
from collections.abc import Callable, Sequence

from experiments.config import SHIPPED, flattened, keys_of, load_config
from scribal.errors import ScribalError


def main(arguments: Sequence[str]) -> None:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(help_text([name for name in arguments if name in SHIPPED] or list(SHIPPED)))
        return
    config = load_config(arguments[0], arguments[1:])
    from experiments.launch import execute  # after the config is checked, because importing Lightning takes seconds

    gc.freeze()  # or each full collection would walk all that was imported, for a quarter of a second
    execute(config)


def help_text(names: Sequence[str]) -> str:
    lines = [__doc__, "experiments:"]
    lines += [f"  {name:19} {SHIPPED[name].read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}" for name in names]
    settings: dict[str, dict[tuple[str, str], None]] = {name: {} for name in names}
    for name in names:
        for path, field, value in keys_of(load_config(name)):
            choices = f" ({', '.join(field.metadata['choices'])})" if field.metadata["choices"] else ""
            if isinstance(value, dict):
                settings[name][f"{path}.*", field.metadata["help"]] = None
                settings[name] |= {(f"{inner}={given}", ""): None for inner, given in flattened(value, f"{path}.")}
            elif path not in ("experiment", "recipe"):
                settings[name][f"{path}={'null' if value is None else value}", field.metadata["help"] + choices] = None
    shared = [row for row in settings[names[0]] if len(names) > 1 and all(row in own for own in settings.values())]
    sections = {"every experiment": shared} | {n: [row for row in settings[n] if row not in shared] for n in names}
    for title, rows in sections.items():
        if rows:
            lines += [f"\nkeys of {title}:", *(f"  {key:36} {meaning}".rstrip() for key, meaning in rows)]
    return "\n".join(lines)


def exit_code(command: Callable[[Sequence[str]], None], arguments: Sequence[str]) -> int:
    try:
        command(arguments)
    except ScribalError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

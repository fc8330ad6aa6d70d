"""usage: python -m experiments.run NAME_OR_YAML [key=value ...]
       python -m experiments.run NAME_OR_YAML --multirun seed=0,1,2 [key=a,b ...]
       python -m experiments.run [NAME] --help

Runs an experiment. The same command resumes an unfinished run and reports a finished one.
Keys may also be written --key=value. --multirun runs every combination of the listed values.
"""

import gc
import re
import sys
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from experiments.config import load_config, override_key
from experiments.help import help_text
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.methods.registry import names

_MOST_RUNS = 10_000
_LIST_ITEM = re.compile(r"(?:\[[^\]]*\]|[^,])+")  # a comma inside brackets belongs to one value


def main(arguments: Sequence[str]) -> None:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(__doc__, help_text([name for name in arguments if name in names()] or names()), sep="\n")
        return
    several = bool({"-m", "--multirun"} & set(arguments))
    name, *overrides = [argument for argument in arguments if argument not in ("-m", "--multirun")] or [""]
    configs = multirun_configs(name, overrides) if several else [load_config(name, overrides)]
    from experiments.launch import execute, execute_among_others  # once the keys are checked, as this takes a while

    gc.freeze()  # or each full collection would walk all that was imported, for a quarter of a second
    if not several:
        execute(configs[0])
        return
    folders = [execute_among_others(config) for config in configs]
    print("\nTo compare them: python -m experiments.compare", *folders)


def multirun_configs(name: str, overrides: Sequence[str]) -> list[Config]:
    """One for each combination. Under a `run.dir`, each gets a folder named after its values."""
    choices = []
    for text in overrides:
        values = _LIST_ITEM.findall(text.partition("=")[2])
        choices.append([f"{override_key(text)}={value}" for value in values] or [text])
    configs = []
    for combination in product(*choices):
        config = load_config(name, combination)
        varied = [text for text, options in zip(combination, choices, strict=True) if len(options) > 1]
        if config.run.dir and varied and not any(text.startswith("run.dir=") for text in varied):
            config.run.dir = str(Path(config.run.dir, re.sub(r"[^\w.=,-]", "_", ",".join(varied))))
        configs.append(config)
        if len(configs) > _MOST_RUNS:
            raise ScribalError(f"That is over {_MOST_RUNS:,} runs. List fewer values, or use a W&B sweep.")
    return configs


def exit_code(command: Callable[[Sequence[str]], None], arguments: Sequence[str]) -> int:
    try:
        command(arguments)
    except ScribalError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

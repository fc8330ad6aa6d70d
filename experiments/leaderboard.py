"""`make leaderboard`: runs every method that suits a corpus, and ranks them in one table and one plot."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.config import has_key, load_config, read_yaml
from experiments.launch import execute_among_others
from experiments.pretraining import matching_pretraining
from experiments.run import exit_code
from experiments.schema import Config
from experiments.standings import standings_figure, standings_of, standings_table
from experiments.tables import as_csv, as_latex, as_markdown
from scribal.corpora.layouts import describe_source
from scribal.errors import ScribalError, suggest
from scribal.files import digest, replacing, write_text
from scribal.formats import Kind
from scribal.methods.registry import entries, entry_for

_SHARED_KEYS = "pen_direction"  # an experiment that has only the keys that all have


def main(arguments: Sequence[str]) -> None:
    options = _parse(arguments)
    base = _config(_SHARED_KEYS, options.overrides)
    if base.run.dir:
        raise ScribalError("There are many runs here, so run.dir cannot name them. Set run.root instead.")
    root = Path(base.run.root).expanduser()
    names = _chosen(options.methods, _kind_of(base))
    failures: list[str] = []
    if options.finished:
        folders = _finished_runs(base, names)
    else:
        folders, failures = _run_all(names, options.overrides, options.budget)
    if not (standings := standings_of(folders, options.cpu_time)):
        problem = f"{root} holds no scored run on this data. Make some, or set run.root to where they are."
        raise ScribalError("\n".join(failures) or problem)

    remarks = [f"Methods that train took {options.budget:.0%} of their steps."] if options.budget != 1 else []
    table = standings_table(standings, base.data.paths(), options.cpu_time)
    table = replace(table, remarks=[*table.remarks, *remarks, *failures])
    path = root / f"leaderboard-{digest(sorted(vars(options).items()))[:8]}.md"
    with replacing(path.with_suffix(".png")) as draft:
        draft.write_bytes(standings_figure(standings, not base.data.path, options.cpu_time).png)
    write_text(path, f"{as_markdown(table)}\n![Accuracy against cost]({path.stem}.png)\n")
    write_text(path.with_suffix(".csv"), as_csv(table))
    write_text(path.with_suffix(".tex"), as_latex(table))
    print("", as_markdown(table), f"Leaderboard: {path}, with its plot, CSV and LaTeX beside it", sep="\n")


def suitable_methods(kind: Kind) -> list[str]:
    """Those that learn or match writers, the quick ones first."""
    of_kind = sorted((entry for entry in entries().values() if entry.kind == kind), key=lambda entry: entry.trains)
    return [entry.name for entry in of_kind if load_config(entry.name).target() == "writer"]


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m experiments.leaderboard", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="for every method that has the key")
    parser.add_argument("--methods", help="names, separated by commas; unset: all that suit the corpus")
    parser.add_argument("--budget", type=float, default=1.0, help="share of each training's steps, such as 0.05")
    parser.add_argument("--finished", action="store_true", help="run nothing: rank this data's runs under run.root")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, as on a shared machine")
    options = parser.parse_intermixed_args(arguments)
    if not 0 < options.budget < 1000:
        raise ScribalError(f"The budget is a share of the steps, such as 0.05 or 2, not {options.budget}.")
    if options.finished and options.budget != 1:
        raise ScribalError("--finished ranks runs as they were made, so it takes no budget. Leave one of them out.")
    return options


def _kind_of(base: Config) -> Kind | None:
    """None for synthetic writers, who come as both kinds."""
    paths = base.data.paths()
    return describe_source(Path(paths[0]).expanduser(), base.data.corpus)[0] if paths else None


def _chosen(listed: str | None, kind: Kind | None) -> list[str]:
    if not listed:
        return suitable_methods(kind or "page")
    names = list(dict.fromkeys(name.strip() for name in listed.split(",")))
    kind = kind or entry_for(names[0]).kind
    for name in names:
        if entry_for(name).kind != kind:
            raise ScribalError(f"{name} is not a {kind} method. {suggest(name, suitable_methods(kind))}")
        if load_config(name).target() != "writer":
            raise ScribalError(f"{name} does not learn writers. {suggest(name, suitable_methods(kind))}")
    return names


def _run_all(names: list[str], overrides: list[str], budget: float) -> tuple[list[Path], list[str]]:
    """The runs' folders, and why any method has none. Finished runs are not repeated."""
    for key in overrides:  # a mistake is refused before any work
        load_config(next((name for name in names if has_key(name, key)), names[0]), [key])
    configs = [_config(name, overrides) for name in names]
    folders, failures = [], []
    for config in configs:
        try:
            folders.append(_run(config, budget))
        except ScribalError as error:  # such as a corpus with nothing to train on
            failures.append(f"Not run: {config.experiment}. {str(error).splitlines()[0]}")
            print(failures[-1], file=sys.stderr)
    return folders, failures


def _run(config: Config, budget: float) -> Path:
    if config.pretraining and config.pretrained in (None, "auto"):
        pretraining = matching_pretraining(config)
        pretraining.evaluation.splits = []  # the table does not show its figures
        config.model.pretrained = str(_run(pretraining, budget) / "model")
    for length in ("max_steps", "max_epochs"):
        if (config.trainer.get(length) or 0) > 0:
            config.trainer[length] = max(1, round(config.trainer[length] * budget))
    return execute_among_others(config)


def _finished_runs(base: Config, names: list[str]) -> list[Path]:
    def source(data: dict[str, Any]) -> tuple[object, ...]:
        given = data["path"] if isinstance(data["path"], list) else [data["path"]]
        return [Path(path).expanduser().resolve() for path in given if path], data.get("protocol")

    wanted, folders = source(vars(base.data)), []
    for metrics in sorted(Path(base.run.root).expanduser().glob("*/metrics.json")):
        keys = read_yaml(metrics.with_name("config.yaml"))
        if keys["experiment"] in names and keys.get("task", "writer") == "writer" and source(keys["data"]) == wanted:
            folders.append(metrics.parent)
    return folders


def _config(name: str, overrides: list[str]) -> Config:
    return load_config(name, [key for key in overrides if has_key(name, key)])


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

"""`make reproduce`: runs a paper's tables on one corpus and writes its figures beside ours."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from experiments.compare import mean_of
from experiments.config import SHIPPED, has_key, load_config, read_yaml, schema_of, to_yaml
from experiments.folder import read_json
from experiments.launch import execute_among_others
from experiments.run import exit_code
from experiments.schema import Config
from experiments.tables import Cell, Mean, Picture, ResultsTable, as_csv, as_latex, as_markdown
from scribal.corpora.layouts import describe_source
from scribal.errors import ScribalError, suggest
from scribal.files import digest, write_text
from scribal.methods.registry import entry_for

Entry = dict[str, Any]  # a table, row or column of paper_tables.yaml
PLAN = Path(__file__).with_name("paper_tables.yaml")


@dataclass
class Runner:
    overrides: list[str]  # the user's, for every run that has the key
    budget: float
    pretrain_data: str | None
    finished: dict[str, Path] = field(default_factory=dict)

    def folder(self, table: Entry, row: Entry, column: Entry, layout: str, seed: int) -> Path:
        """The finished run behind one cell."""
        experiment = row.get("baseline") or row.get("experiment") or table["experiment"]
        shared = [*table.get("layout_keys", {}).get(layout, "").split(), f"seed={seed}"]
        pretraining_keys = [key for entry in (row, column) for key in entry.get("pretrain", "").split()]
        entries = (row, column) if "baseline" in row else (table, row, column)
        own_keys = [key for entry in entries for key in entry.get("keys", "").split()]
        if any(key.startswith(("data.forgery=", "data.damage=")) for key in pretraining_keys):
            pretraining_keys.append(f"data.corruption_seed={seed}")  # both stages see the same spoilt pages
        pretraining = schema_of(experiment).pretraining
        if row.get("scratch") or column.get("scratch") or not pretraining:
            own_keys += [key for key in pretraining_keys if key.startswith("model.") and has_key(experiment, key)]
        else:
            config = self._config(pretraining, [*shared, *pretraining_keys])
            config.evaluation.splits = []  # no table shows a pretraining's own figures
            if self.pretrain_data:
                config.data.path, config.data.corpus, config.data.protocol = self.pretrain_data, None, None
            own_keys.append(f"model.pretrained={self._run(config) / 'model'}")
        if has_key(experiment, "data.corruption_seed"):
            own_keys.append(f"data.corruption_seed={seed}")
        return self._run(self._config(experiment, [*shared, *own_keys]))

    def _config(self, experiment: str, table_keys: list[str]) -> Config:
        """A table's own keys must all exist."""
        users_keys = [key for key in self.overrides if has_key(experiment, key)]
        config = load_config(experiment, ["evaluation.stress_documents=0", *users_keys, *table_keys])
        if config.trainer.get("max_steps"):  # a fitted method has none
            config.trainer["max_steps"] = max(1, round(config.trainer["max_steps"] * self.budget))
        return config

    def _run(self, config: Config) -> Path:
        if (name := to_yaml(config)) not in self.finished:
            self.finished[name] = execute_among_others(config)
        return self.finished[name]


def main(arguments: Sequence[str]) -> None:
    plan = read_yaml(PLAN)
    options = _parse(arguments, plan)
    base = load_config("posm_writer", [key for key in options.overrides if has_key("posm_writer", key)])
    if base.run.dir:
        raise ScribalError("There are many runs here, so run.dir cannot name them. Set run.root instead.")
    paths = base.data.paths()
    kind, layout = describe_source(Path(paths[0]).expanduser(), base.data.corpus) if paths else (None, "")
    overrides = list(options.overrides)
    if layout == "quwi" and Path(paths[0]).expanduser().is_dir():
        overrides.insert(0, "data.protocol=free-texts")  # the pages that SherlockNet used
    runner = Runner(overrides, options.budget, options.pretrain_data)

    path = Path(base.run.root).expanduser() / f"tables-{digest(sorted(vars(options).items()))[:8]}.md"
    data = ", ".join(f"`{path}`" for path in paths) or "synthetic writers, which show only that the code runs"
    pretrained = f", pretrained on `{options.pretrain_data}`" if options.pretrain_data else ""
    text = f"# The papers' tables\n\nOn {data}{pretrained}.\n\n"
    text += f"Seeds: {options.seeds}. Budget: {options.budget:.0%} of the steps.\n"
    for name in _chosen(plan["tables"], options.tables, kind, layout):
        table = _filled(plan["tables"][name], runner, layout, options.seeds, path.parent)
        text += "\n" + as_markdown(table)
        write_text(path, text)
        write_text(path.with_name(f"{path.stem}-{name}.csv"), as_csv(table))
        write_text(path.with_name(f"{path.stem}-{name}.tex"), as_latex(table))
    print(text, f"Tables: {path}, with each as CSV and LaTeX beside it", sep="\n")
    if not runner.finished:
        raise ScribalError("No run could be made; the tables give the reasons.")


def _parse(arguments: Sequence[str], plan: Entry) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m experiments.reproduce", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="for every run that has the key")
    parser.add_argument("--tables", help=f"unset: all that suit the corpus; else some of {','.join(plan['tables'])}")
    parser.add_argument("--budget", type=float, default=1.0, help="share of each run's steps, such as 0.05 on a CPU")
    parser.add_argument("--seeds", type=int, default=plan["seeds"], help="runs behind each figure")
    parser.add_argument("--pretrain-data", help="pretrain on this corpus instead, as for POSM's Table 8")
    options = parser.parse_intermixed_args(arguments)
    if not 0 < options.budget < 1000 or options.seeds < 1:
        raise ScribalError("The budget must be above 0, and there must be at least one seed.")
    for key in options.overrides:  # a mistake is refused before any work
        load_config(next((name for name in SHIPPED if has_key(name, key)), "posm_writer"), [key])
    return options


def _chosen(tables: dict[str, Entry], names: str | None, kind: str | None, layout: str) -> list[str]:
    if names:
        if unknown := [name for name in names.split(",") if name not in tables]:
            raise ScribalError(f"There is no table '{unknown[0]}'. {suggest(unknown[0], tables)}")
        return names.split(",")
    return [
        name
        for name, table in tables.items()
        if kind in (None, entry_for(table["experiment"]).kind)
        and layout in table.get("only", [layout])
        and layout not in table.get("except", [])
    ]


def _filled(table: Entry, runner: Runner, layout: str, seeds: int, beside: Path) -> ResultsTable:
    rows: list[list[Cell]] = []
    reasons: dict[str, None] = {}
    for row in table["rows"]:
        published = row.get("paper", [])
        published = published.get(layout, []) if isinstance(published, dict) else published
        cells: list[Cell] = [row["name"]]
        for column, figure in zip_longest(table["columns"].values(), published):
            if "baseline" in row:
                if column.get("ours"):
                    cells.append("")
                    continue
                column = column | {"metric": column["metric"].replace("_plain/", "/")}
            try:
                count = 1 if "figure" in column else seeds
                folders = [runner.folder(table, row, column, layout, seed) for seed in range(count)]
                cells.append(_cell(folders, column, figure, beside))
            except ScribalError as error:  # such as a corpus without gender labels
                reasons[f"Not run: {str(error).splitlines()[0]}"] = None
                cells.append(Mean([], figure))
        rows.append(cells)
    remarks = [f"The paper's figures are on {table['paper_data']}."] if "paper_data" in table else []
    remarks += [table["note"]] if "note" in table else []
    return ResultsTable(table["title"], ["", *table["columns"]], rows, [*remarks, *reasons])


def _cell(folders: list[Path], column: Entry, published: float | None, beside: Path) -> Cell:
    if name := column.get("figure"):
        return Picture(os.path.relpath(folders[0] / "figures" / f"{name}.png", beside))
    runs = [read_json(folder / "metrics.json") for folder in folders]
    return mean_of(runs, column["metric"], column.get("factor"), published)


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

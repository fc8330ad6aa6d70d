"""`make reproduce`: runs a paper's tables on one corpus and writes its figures beside ours."""

import argparse
import json
import os
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiments.config import SHIPPED, keys_of, load_config, read_yaml, to_yaml
from experiments.launch import execute_among_others
from experiments.run import exit_code
from experiments.schema import Config
from scribal.corpora.layouts import describe_source
from scribal.errors import ScribalError, suggest
from scribal.files import digest, write_text

Entry = dict[str, Any]  # a table, row or column of paper_tables.yaml
PLAN = Path(__file__).with_name("paper_tables.yaml")


@dataclass
class Runner:
    overrides: list[str]
    budget: float
    pretrain_data: str | None
    finished: dict[str, Path] = field(default_factory=dict)

    def folder(self, table: Entry, row: Entry, column: Entry, layout: str, seed: int) -> Path:
        """The finished run behind one cell."""
        experiment = row.get("experiment") or table["experiment"]
        pretraining = load_config(experiment).pretraining or ""
        shared = [*table.get("layout_keys", {}).get(layout, "").split(), f"seed={seed}"]
        first = [key for entry in (row, column) for key in entry.get("pretrain", "").split()]
        second = [key for entry in (table, row, column) for key in entry.get("keys", "").split()]
        if column.get("scratch"):
            second += [key for key in first if key.startswith("model.encoder=")]
        else:
            config = self._config(pretraining, shared + first)
            if self.pretrain_data:
                config.data.path, config.data.corpus = self.pretrain_data, None
            second.append(f"model.pretrained={self._run(config) / 'model'}")
        return self._run(self._config(experiment, [*shared, *second, f"data.corruption_seed={seed}"]))

    def _config(self, experiment: str, keys: list[str]) -> Config:
        keys = ["evaluation.stress_documents=0", *self.overrides, *keys]  # no table of the papers needs it
        config = load_config(experiment, [key for key in keys if _has_key(experiment, key)])
        config.trainer["max_steps"] = max(1, round(config.trainer["max_steps"] * self.budget))
        return config

    def _run(self, config: Config) -> Path:
        if (name := to_yaml(config)) not in self.finished:
            self.finished[name] = execute_among_others(config)
        return self.finished[name]


def main(arguments: Sequence[str]) -> None:
    plan = read_yaml(PLAN)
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
        load_config(next((name for name in SHIPPED if _has_key(name, key)), "posm_writer"), [key])
    base = load_config("posm_writer", [key for key in options.overrides if _has_key("posm_writer", key)])
    if base.run.dir:
        raise ScribalError("There are many runs here, so run.dir cannot name them. Set run.root instead.")
    kind, layout = (
        describe_source(Path(base.data.path).expanduser(), base.data.corpus) if base.data.path else (None, "")
    )
    tables = _chosen(plan["tables"], options.tables, kind, layout)
    runner = Runner(options.overrides, options.budget, options.pretrain_data)
    path = Path(base.run.root).expanduser() / f"tables-{digest(sorted(vars(options).items()))[:8]}.md"
    data = f"`{base.data.path}`" if base.data.path else "synthetic writers, which show only that the code runs"
    pretrained = f", pretrained on `{options.pretrain_data}`" if options.pretrain_data else ""
    parts = [
        f"# The papers' tables\n\nOn {data}{pretrained}.",
        f"Seeds: {options.seeds}. Budget: {options.budget:.0%} of the steps.",
    ]
    for table in tables:
        parts.append(_markdown(table, runner, layout, options.seeds, path.parent))
        write_text(path, "\n\n".join(parts) + "\n")
    print("\n\n".join(parts), f"\nTables: {path}", sep="\n")
    if not runner.finished:
        raise ScribalError("No run could be made; the tables give the reasons.")


def _has_key(experiment: str, override: str) -> bool:
    known = (path for path, _, _ in keys_of(load_config(experiment)))
    return override.startswith("trainer.") or override.partition("=")[0] in known


def _chosen(tables: dict[str, Entry], names: str | None, kind: str | None, layout: str) -> list[Entry]:
    if names:
        if unknown := [name for name in names.split(",") if name not in tables]:
            raise ScribalError(f"There is no table '{unknown[0]}'. {suggest(unknown[0], tables)}")
        return [tables[name] for name in names.split(",")]
    return [
        table
        for table in tables.values()
        if kind in (None, load_config(table["experiment"]).kind)
        and layout in table.get("only", [layout])
        and layout not in table.get("except", [])
    ]


def _markdown(table: Entry, runner: Runner, layout: str, seeds: int, beside: Path) -> str:
    columns = table["columns"]
    reasons: dict[str, None] = {}
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    for row in table["rows"]:
        published = row.get("paper", [])
        published = published.get(layout, []) if isinstance(published, dict) else published
        lines.append([row["name"]])
        for index, column in enumerate(columns.values()):
            try:
                count = 1 if "figure" in column else seeds
                cell = _cell([runner.folder(table, row, column, layout, seed) for seed in range(count)], column, beside)
            except ScribalError as error:  # such as a corpus without gender labels
                reasons[str(error).splitlines()[0]] = None
                cell = "not run"
            lines[-1].append(cell + (f" (paper: {published[index]:.2f})" if index < len(published) else ""))
    remarks = [f"The paper's figures are on {table['paper_data']}."] if "paper_data" in table else []
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"## {table['title']}", grid, *remarks, *(f"Not run: {reason}" for reason in reasons)])


def _cell(folders: list[Path], column: Entry, beside: Path) -> str:
    if name := column.get("figure"):
        return f"![{name}]({os.path.relpath(folders[0] / 'figures' / f'{name}.png', beside)})"
    runs = [json.loads((folder / "metrics.json").read_bytes()) for folder in folders]
    values = [run[column["metric"]] * column.get("factor", 100) for run in runs if column["metric"] in run]
    if not values:
        return "not scored"
    return f"{statistics.mean(values):.2f}" + (f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else "")


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))

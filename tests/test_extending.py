"""Runs the worked example of docs/extending.md as it is printed there."""

import json
import re
import shlex
from pathlib import Path

import pytest
from processes import python
from samples import metrics, write

GUIDE = (Path(__file__).parents[1] / "docs/extending.md").read_text()
SCRIBAL = ("-c", "import sys; from scribal.cli import main; sys.exit(main())")


@pytest.mark.slow
def test_a_separately_installed_package_adds_a_method():
    for name, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL):
        write(f"package/{name}", content)
    offline = ("--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check")
    python("-m", "pip", "install", "--quiet", *offline, "--target=installed", "./package")
    installed = {"PYTHONPATH": f"{Path('installed').resolve()}:{Path(__file__).parents[1]}"}

    (commands,) = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)
    for program, *arguments in map(shlex.split, commands.splitlines()):
        output = python(*(SCRIBAL if program == "scribal" else ()), *arguments, **installed)
    assert "writer-03" in output and metrics("runs/gaps")["test/document/top1"] > 0.25  # chance is 1 in 24
    assert json.loads(Path("runs/gaps/model/spec.json").read_text())["settings"] == {"longest": 40}
    listed = json.loads(python(*SCRIBAL, "methods", "--json", **installed))
    assert {"name": "gaps", "kind": "page", "trains": False} in listed

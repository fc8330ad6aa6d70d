import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from processes import python
from samples import metrics, quick_keys

ROOT = Path(__file__).parents[1]
PACKAGES = ("scribal", "experiments", "datamodules", "lightning_modules", "callbacks")
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check")


def test_every_import_is_a_declared_dependency():
    imported = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {(getattr(node, "module", None) or alias.name).split(".")[0] for alias in node.names}
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared, providers = {re.split(r"[^\w-]", line)[0] for line in lines}, metadata.packages_distributions()
    for name in imported - {*PACKAGES, *sys.stdlib_module_names, "triton"}:  # torch brings Triton where it is of use
        assert declared & {provider.lower().replace("_", "-") for provider in providers[name]}, name


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_does_its_main_jobs(origin):
    """The new environment borrows this one's libraries, so that nothing is downloaded, but not its Scribal."""
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    source, commit = shutil.copytree(ROOT, Path("source").resolve(), ignore=ignored), None
    if origin == "wheel":
        python("-m", "pip", "wheel", *OFFLINE, source)
        package = next(Path().glob("*.whl"))
    else:
        git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"], ["rev-parse", "HEAD"]):
            commit = subprocess.check_output([*git, *arguments], text=True).strip()
        package = f"git+{source.as_uri()}"
    venv.create("new", symlinks=True)
    own = Path(sysconfig.get_path("purelib", "venv", {"base": str(Path("new").resolve())}))
    (own / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    inside = {"executable": Path("new/bin/python").absolute()}
    python("-m", "pip", "install", *OFFLINE, "--ignore-installed", package, **inside)
    shutil.rmtree(source)

    assert python("-c", "import experiments; print(experiments.__file__)", **inside).startswith(str(own))
    assert (own / "experiments/paper_tables.yaml").exists()
    name = {"wheel": "posm_writer", "git": "page_embedding"}[origin]
    python("-m", "experiments.run", name, *quick_keys(name), "run.dir=out", **inside)
    assert "test/document/top1" in metrics("out") and json.loads(Path("out/run.json").read_text())["commit"] == commit
    python("-m", "scribal.corpora.synthetic", "examples", **inside)
    python("enroll", "examples/known", "--gallery=g", executable="new/bin/scribal")
    answer = python(
        "identify", "examples/questioned/a.png", "--gallery=g", "--report=r.html", executable="new/bin/scribal"
    )
    assert "unknown" not in answer and Path("r.html").exists()

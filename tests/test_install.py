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
from samples import metrics, page, write, writer_folders

from scribal.pages.rescans import photographed

ROOT = Path(__file__).parents[1]
PACKAGES = ("scribal", "experiments", "datamodules", "lightning_modules", "callbacks")
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check")
OPTIONAL = {"distributed"}  # the `dask` extra
NEEDED_BY_OTHERS = {"onnx", "onnxscript", "torchvision"}  # torch's exporter, and timm
# A line for a .pth file, which every process of the new environment runs as it starts.
NO_NETWORK = (
    "import sys; sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and 1 / 0)"
)


def imported_libraries():
    """For each library that our code imports, the distributions that provide it."""
    imported = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {(getattr(node, "module", None) or alias.name).split(".")[0] for alias in node.names}
    providers = metadata.packages_distributions()
    names = imported - {*PACKAGES, *sys.stdlib_module_names, "triton"}  # torch brings Triton where it is of use
    return {name: {own.lower().replace("_", "-") for own in providers.get(name, [name])} for name in names}


def test_the_declared_dependencies_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.split(r"[^\w-]", line)[0] for line in project["dependencies"]}
    imported = imported_libraries()
    assert {name for name, providers in imported.items() if not providers & declared} == OPTIONAL
    assert declared - set().union(*imported.values()) <= NEEDED_BY_OTHERS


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
    inside = {"executable": Path("new/bin/python").absolute(), "PYTHONPATH": ""}
    python("-m", "pip", "install", *OFFLINE, "--ignore-installed", package, **inside)
    shutil.rmtree(source)

    assert python("-c", "import experiments; print(experiments.__file__)", **inside).startswith(str(own))
    assert (own / "experiments/paper_tables.yaml").exists()
    python("-m", "experiments.run", "pen_direction", f"data.path={writer_folders('pens')}", "run.dir=out", **inside)
    assert "test/document/top1" in metrics("out") and json.loads(Path("out/run.json").read_text())["commit"] == commit

    (own / "offline.pth").write_text(NO_NETWORK)
    for writer in range(3):
        write(f"known/{writer}/0.png", page(writer, lines=4))
    write("photo.jpg", photographed(page(1, 1, lines=4)))
    scribal = {"executable": "new/bin/scribal", "PYTHONPATH": ""}
    python("enroll", "known", "--gallery=g", **scribal)
    (answer,) = json.loads(python("identify", "photo.jpg", "--gallery=g", "--report=r.html", "--json", **scribal))
    assert answer["candidates"][0]["writer"] == "1" and Path("r.html").exists()

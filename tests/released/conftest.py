"""What users stored with the first release. `write_archive.py` made the archive, from synthetic writers."""

import json
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("addcc7c.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def released(unpacked):
    """A copy of the archive in the working folder, and that release's `answers` and `arrays`."""
    shutil.copytree(unpacked, ".", dirs_exist_ok=True)
    with np.load("answers.npz") as arrays:
        return SimpleNamespace(answers=json.loads(Path("answers.json").read_text()), arrays=dict(arrays))

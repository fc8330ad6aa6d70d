import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(WANDB_ERROR_REPORTING="false", WANDB_MODE="disabled", HF_HUB_OFFLINE="1")

settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["SCRIBAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

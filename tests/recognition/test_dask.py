"""Describing on a Dask cluster. The tests start their own, on loopback."""

import os
import signal
import threading
import time

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(
        **settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False}
    ) as own:
        yield own


def test_a_cluster_that_loses_a_worker_enrolls_what_threads_do(cluster, run, jot):
    for number in range(60):
        jot(f"known/w{number // 2}/{number % 2}.inkml", number // 2, number % 2)
    killed = []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 200
        while not killed and time.monotonic() < deadline:
            for worker in list(cluster.scheduler.workers.values()):
                if not killed and len(worker.processing) > 1:
                    os.kill(worker.pid, signal.SIGKILL)
                    killed.append(worker.pid)
            time.sleep(0.005)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    summary = run(f"enroll known --gallery spread --scheduler {cluster.scheduler_address}")
    killer.join()
    assert killed and summary["added"] == 60
    run("enroll known --gallery here")
    assert run("search known/w3 --gallery spread") == run("search known/w3 --gallery here")


def test_a_cluster_that_has_gone_is_named(cluster, run, jot, monkeypatch):
    monkeypatch.setattr("scribal.recognition.executors._CONNECT_SECONDS", 1)
    address = cluster.scheduler_address
    cluster.close()
    assert "does not answer" in run(f"embed {jot('a.inkml', 0)} out.npz --scheduler {address}", 2)

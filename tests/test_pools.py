"""A grid on local workers, and on a real Dask scheduler with two workers on loopback."""

import json
import os
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from msa_lib.data.datasets import load_dataset
from msa_lib.errors import SettingError
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.rntn.variants import VARIANTS
from msa_lib.training.cluster import Cluster
from msa_lib.training.grid import fit_grid
from msa_lib.training.workers import LocalWorkers, devices_for
from tests.helpers import CPU, ROOT, assert_same_weights, program

GRID = {name: VARIANTS[name].with_recipe(epochs=3) for name in ("nb", "rntn")}
CLIENT = """
import sys, torch
from msa_lib.data.datasets import load_dataset
from msa_lib.papers.rntn import task, variants
from msa_lib.training import cluster, grid
splits, slow = load_dataset("sample"), variants.VARIANTS["rnn"].with_recipe(epochs=60, patience=60)
fits = grid.fit_grid(
    task.TreeTask(splits.train, splits.validation), {"rnn": slow}, 6, torch.device("cpu"),
    pool=cluster.Cluster(sys.argv[1], "cpu"),
)
print(len([fit.model() for fit in fits]))
"""


@pytest.fixture
def serial(task, tmp_path):
    """On one thread, as the workers are, and in a cache of its own."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSA_CACHE_DIR", str(tmp_path / "serial"))
        fits = fit_grid(task, GRID, 2, CPU)
    yield fits
    torch.set_num_threads(threads)


def assert_same_fits(found, expected):
    assert [(fit.name, fit.seed) for fit in found] == [("nb", 0), ("rntn", 0), ("rntn", 1)]
    for a, b in zip(found, expected, strict=True):
        assert a.folder != b.folder
        assert a.history.epochs == b.history.epochs
        assert_same_weights(a.model(), b.model())


def test_local_workers_give_the_serial_fits_and_then_none_is_started(task, serial, monkeypatch):
    assert_same_fits(fit_grid(task, GRID, 2, CPU, pool=LocalWorkers(2, CPU)), serial)
    monkeypatch.delattr(LocalWorkers, "_fit")
    assert_same_fits(fit_grid(task, GRID, 2, CPU, pool=LocalWorkers(2, CPU)), serial)


def test_workers_take_the_gpus_in_turn_unless_one_is_named():
    assert [d.index for d in devices_for(3, torch.device("cuda"), gpus=2)] == [0, 1, 0]
    assert [d.index for d in devices_for(2, torch.device("cuda:1"), gpus=2)] == [1, 1]


def test_a_task_with_caches_can_be_sent():
    splits = load_dataset("sample", "dialogues")
    task = DialogueTask(
        splits.train, splits.validation, knowledge=load_knowledge("sample", splits.train)
    )
    assert pickle.loads(pickle.dumps(task)).fingerprint == task.fingerprint


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finished_in(*caches):
    """By key: when each was written."""
    files = [file for cache in caches for file in cache.glob("fits/*/model.json")]
    return {file.parent.name: file.stat().st_mtime_ns for file in files}


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.caches = [folder / name for name in ("first", "second")]

    def start(self, *arguments, **environment):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        options = {
            "cwd": self.folder,
            "env": os.environ | environment,
            "stderr": subprocess.DEVNULL,
        }
        self.processes.append(subprocess.Popen(command, **options))


@pytest.fixture
def dask(tmp_path):
    running, file = Dask(tmp_path), tmp_path / "scheduler.json"
    try:
        running.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        running.address = json.loads(file.read_text())["address"]
        for cache in running.caches:
            options = ["--nthreads", "1", "--no-nanny"]
            running.start(
                "worker", running.address, *options, MSA_CACHE_DIR=str(cache), OMP_NUM_THREADS="1"
            )
        yield running
    finally:
        for process in running.processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_serial_fits_and_runs_a_chapter(
    task, serial, dask, cache, tmp_path, monkeypatch
):
    found = fit_grid(task, GRID, 2, CPU, pool=Cluster(dask.address, "cpu"))
    assert_same_fits(found, serial)
    assert finished_in(cache).keys() == finished_in(*dask.caches).keys()
    options = ["-p", "dataset", "sample", "-p", "epochs", "1", "-p", "scheduler", dask.address]
    done = program("msa", "run", "mctn", *options, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert len(finished_in(*dask.caches)) == 3 + 4
    monkeypatch.setattr("msa_lib.training.fingerprint.version", lambda name: "0.1")
    with pytest.raises(SettingError, match="another version"):
        fit_grid(task, GRID, 2, CPU, pool=Cluster(dask.address, "cpu"))


@pytest.mark.slow
def test_killing_the_client_or_a_worker_loses_no_finished_fit(dask, cache):
    def client():
        command = [sys.executable, "-c", CLIENT, dask.address]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    first = client()
    wait_until(lambda: finished_in(cache))
    first.kill()
    first.communicate()
    wait_until(lambda: finished_in(*dask.caches).keys() - finished_in(cache).keys())
    early = [finished_in(each) for each in dask.caches]
    assert len(finished_in(*dask.caches)) < 6

    twins = client(), client()  # into one cache
    wait_until(lambda: (early[0] | early[1]).keys() <= finished_in(cache).keys())
    dask.processes[1].kill()
    assert [twin.communicate(timeout=180)[0] for twin in twins] == [b"6\n"] * 2
    kept = finished_in(dask.caches[1])
    assert early[1].items() <= kept.items()
    assert not early[0].keys() & kept.keys()


def test_the_guides_slurm_job_has_one_dask_thread():
    from dask_jobqueue.slurm import SLURMJob

    page = (ROOT / "book/guide/grids.md").read_text()
    arguments = re.search(r"(?s)with SLURMCluster(\(.*?\n\)) as", page)[1]
    script = SLURMJob("tcp://127.0.0.1:1", **eval(f"dict{arguments}")).job_script()
    for part in ("--nthreads 1", "--cpus-per-task=8", "--gres=gpu:1", "OMP_NUM_THREADS=8"):
        assert part in script

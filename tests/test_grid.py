import shutil
import signal

import pytest

import msa_lib
from msa_lib.files import PACKAGE
from msa_lib.models.rntn.recursive import RNTN
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.papers.rntn.variants import VARIANTS
from msa_lib.training.fingerprint import fit_key
from msa_lib.training.grid import fit_grid, fit_one
from msa_lib.training.loop import Trainer
from msa_lib.training.task import Variant
from tests.helpers import CPU, assert_same_weights, program

SHORT = VARIANTS["rntn"].with_recipe(epochs=4)
PREAMBLE = """
import os, signal
from msa_lib.data.datasets import load_dataset
from tests.test_grid import *
sample = load_dataset("sample")
task = TreeTask(sample.train, sample.validation)
"""


@pytest.fixture
def epochs_trained(monkeypatch):
    trained, train_epoch = [], Trainer.train_epoch

    def counting(self, examples, seed, epoch, name):
        trained.append((seed, epoch))
        return train_epoch(self, examples, seed, epoch, name)

    monkeypatch.setattr(Trainer, "train_epoch", counting)
    return trained


def test_a_killed_run_goes_on_from_its_last_epoch_to_the_same_result(
    task, epochs_trained, tmp_path, monkeypatch
):
    killed_in_third_epoch = """
batch, calls = task.train.batch, iter(range(19, -1, -1))
task.train.batch = lambda t: batch(t) if next(calls) else os.kill(os.getpid(), signal.SIGKILL)
fit_one(task, "rntn", SHORT, 0, CPU)
"""
    assert program("python", "-c", PREAMBLE + killed_in_third_epoch).returncode == -signal.SIGKILL
    resumed = fit_one(task, "rntn", SHORT, 0, CPU)
    assert epochs_trained == [(0, 2), (0, 3)]
    assert not (resumed.folder / "checkpoint.pt").exists()
    monkeypatch.setenv("MSA_CACHE_DIR", str(tmp_path))
    whole = fit_one(task, "rntn", SHORT, 0, CPU)
    assert resumed.history.epochs == whole.history.epochs
    assert_same_weights(resumed.model(), whole.model())


def test_a_grid_trains_only_what_it_lacks(task, epochs_trained):
    variants = {"rntn": SHORT.with_recipe(epochs=1), "nb": VARIANTS["nb"]}
    fit_grid(task, variants, 1, CPU)
    fits = fit_grid(task, variants, 2, CPU)
    assert epochs_trained == [(0, 0), (1, 0)]
    assert [(fit.name, fit.seed) for fit in fits] == [("rntn", 0), ("rntn", 1), ("nb", 0)]
    assert fits[0].history.epochs != fits[1].history.epochs


def test_other_settings_seeds_or_data_never_reuse_a_fit(task, sample):
    keys = [
        fit_key(task, SHORT, 0, CPU),
        fit_key(task, SHORT, 1, CPU),
        fit_key(task, SHORT.with_settings(d=31), 0, CPU),
        fit_key(task, SHORT.with_recipe(clip=2.0), 0, CPU),
        fit_key(TreeTask(sample.train, sample.test), SHORT, 0, CPU),
        fit_key(TreeTask(sample.train.take(range(199)), sample.validation), SHORT, 0, CPU),
    ]
    assert len(set(keys) - {None}) == len(keys)


def test_a_change_to_code_that_a_fit_uses_changes_its_key_and_no_other_does(task, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "msa_lib")

    def key_after_editing(file):
        with (tmp_path / "msa_lib" / file).open("a") as source:
            source.write("# edited\n")
        code = PREAMBLE + "print(fit_key(task, SHORT, 0, CPU))"
        return program("python", "-c", code, cwd=tmp_path, PYTHONPATH=PACKAGE.parent).stdout.strip()

    assert key_after_editing("figures/plots.py") == fit_key(task, SHORT, 0, CPU)
    edited = key_after_editing("models/rntn/fast_path.py")
    assert len(edited) == 32
    assert edited != fit_key(task, SHORT, 0, CPU)


def test_code_that_is_not_on_disk_is_never_cached(task, monkeypatch, cache):
    class Mine(RNTN):
        pass

    fit = fit_one(task, "mine", Variant(Mine, SHORT.settings, SHORT.recipe), 0, CPU)
    assert isinstance(fit.model(), Mine)
    assert not (cache / "fits").exists()
    with monkeypatch.context() as patch:
        patch.setattr(RNTN, "compose", lambda self, b, c: b)
        assert fit_key(task, SHORT, 0, CPU) is None
    monkeypatch.setattr(msa_lib, "IMPORTED_AT", 0)  # as if the source was edited since the import
    assert fit_key(task, SHORT, 0, CPU) is None

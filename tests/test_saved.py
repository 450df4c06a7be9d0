import json
import shutil

import numpy as np
import pytest

import msa_lib
from msa_lib.data.datasets import SAMPLES
from msa_lib.errors import DataError, FormatError
from msa_lib.papers.rntn.variants import SEVEN, VARIANTS
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, ROOT


def quick_fit(task, name="rntn", seed=0):
    return fit_one(task, name, VARIANTS[name].with_recipe(epochs=2), seed, CPU)


@pytest.mark.parametrize("name", SEVEN)
def test_a_saved_model_predicts_alone_what_its_fit_did(task, sample, name, tmp_path, cache):
    fit = quick_fit(task, name)
    expected = task.predict(fit.model(), sample.test)[sample.test.roots]
    fit.save(tmp_path / "model")
    shutil.rmtree(cache)
    moved = (tmp_path / "model").rename(tmp_path / "elsewhere")
    table = msa_lib.load(moved).predict_file(SAMPLES / "trees" / "test.txt")
    np.testing.assert_allclose(table.filter(like="p_"), expected, atol=1e-6)
    names = ["very negative", "negative", "neutral", "positive", "very positive"]
    assert table.label.tolist() == [names[k] for k in expected.argmax(axis=1)]


def test_a_model_in_format_1_opens():
    # Its weights were set by formula: one-dimensional words, p = tanh(-2bc + b + c), logits = k p.
    table = msa_lib.load(ROOT / "tests/formats/model-1").predict("[not good]")
    logits = np.arange(5) * np.tanh(-2 * 1.0 * 0.5 + 1.0 + 0.5)
    np.testing.assert_allclose(
        table.filter(like="p_"), [np.exp(logits) / np.exp(logits).sum()], atol=1e-6
    )


def test_a_failed_save_keeps_the_old_model_and_a_good_one_replaces_it(task, tmp_path, monkeypatch):
    old, new = quick_fit(task), quick_fit(task, seed=1)
    old.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = msa_lib.load(tmp_path).predict("[not good]")
    with monkeypatch.context() as patch:
        patch.setattr(json, "dumps", lambda *a, **k: (_ for _ in ()).throw(OSError("disk full")))
        with pytest.raises(OSError, match="disk full"):
            new.save(tmp_path)
    assert msa_lib.load(tmp_path).predict("[not good]").equals(before)
    new.save(tmp_path)
    assert not msa_lib.load(tmp_path).predict("[not good]").equals(before)
    assert len(list(tmp_path.glob("*.safetensors"))) == 1
    assert (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "Upgrade"),
        ({"format": "one"}, "damaged"),
        ({"chapter": "os"}, "chapter that this release lacks"),
        ({"architecture": "Mine"}, "not part of msa_lib"),
        ({"weights": "../other.safetensors"}, "missing or damaged"),
        ({"vocabulary": ["one"]}, "does not fit"),
        ({"model": {"d": 10**5}}, "does not fit"),
    ],
)
def test_a_wrong_description_is_refused(tmp_path, change, cause):
    folder = shutil.copytree(ROOT / "tests/formats/model-1", tmp_path / "model")
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(FormatError, match=cause):
        msa_lib.load(folder)


def test_damaged_weights_are_noticed(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/model-1", tmp_path / "model")
    weights = next(folder.glob("*.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    with pytest.raises(FormatError, match="damaged"):
        msa_lib.load(folder)


def test_no_input_gives_an_empty_table_and_a_faulty_tree_an_error():
    model = msa_lib.load(ROOT / "tests/formats/model-1")
    assert model.predict([]).shape == (0, 7)
    with pytest.raises(DataError, match="line 2: a bracket is never closed"):
        model.predict(["[not good]", "[not [good]"])

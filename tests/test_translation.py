"""MCTN and its baselines."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import f1_score

import msa_lib
from benchmarks import plain_mctn
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import Utterance, Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError, SettingError
from msa_lib.models.streams import Stream, aligned
from msa_lib.papers.goal import Goal
from msa_lib.papers.mctn import PAPER
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.mctn.variants import BASELINES, FORMS, suited_to
from msa_lib.papers.multimodal.exam import Exam
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, with_gradients, word_aligned

SAMPLE = load_dataset("sample", "utterances")
ALIGNED = word_aligned(SAMPLE)
VARIANTS = PAPER.variants_for("sample")
ROWS = np.arange(12)


def model_and_batch(name, splits=ALIGNED):
    task = StreamTask(splits.train, splits.validation)
    return task.seeded_model(VARIANTS[name], 0).eval(), task.batcher(VARIANTS[name]).batch(ROWS)


@pytest.mark.parametrize(
    ("name", "splits"),
    [*((name, ALIGNED) for name in ("mctn", "mctn-no-translation", *FORMS)), ("mctn", SAMPLE)],
)
def test_each_forms_loss_and_gradients_follow_the_equations(name, splits):
    model, batch = model_and_batch(name, splits)
    groups = filter(None, [model.settings.source, *model.targets, model.settings.second_target])
    plain = plain_mctn.loss(model, {m: model.stream(batch, m) for m in groups}, batch.labels)
    found = (with_gradients(loss, model) for loss in (model.loss(batch), plain))
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


def test_lmf_is_a_linear_map_of_the_outer_product():
    model, batch = model_and_batch("lmf")
    z = model.embeddings(batch)
    factors = [W.weight.unflatten(0, (model.settings.rank, -1)) for W in model.factors]
    W = torch.einsum("rhi,rhj,rhk->hijk", *factors)
    expected = torch.einsum("ni,nj,nk->nijk", *z).flatten(1) @ W.flatten(1).T
    torch.testing.assert_close(model.fused(z), expected, atol=1e-5, rtol=1e-4)
    model, batch = model_and_batch("tfn")
    product = torch.einsum("ni,nj,nk->nijk", *model.embeddings(batch))
    torch.testing.assert_close(model(batch), model.head(product.flatten(1)))


def test_mfn_follows_its_recurrence():
    model, batch = model_and_batch("mfn")
    streams, states = model.inputs(batch), [None] * 3
    before, memory = torch.zeros(sum(model.settings.sizes.values())), 0
    for step in range(batch.t.mask[0].sum()):
        states = [f(X.x[0, step], s) for f, X, s in zip(model.cells, streams, states, strict=True)]
        h, c = map(torch.cat, zip(*states, strict=True))
        pair, before = torch.cat([before, c]), c
        attended = pair * model.attention(pair).softmax(dim=0)
        retain, update = model.gates(attended).sigmoid().chunk(2)
        memory = retain * memory + update * model.proposal(attended).tanh()
    torch.testing.assert_close(model(batch)[0], model.head(torch.cat([h, memory])))


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1, max_size=4))
def test_aligning_repeats_the_shorter_stream_evenly(sizes):
    lengths = torch.tensor(sizes).T
    steps = [torch.arange(n.max()).expand(len(n), -1) for n in lengths]
    found = aligned(
        *(Stream(x[..., None], x < n[:, None]) for x, n in zip(steps, lengths, strict=True))
    )
    for row, pair in enumerate(sizes):
        for stream, own in zip(found, pair, strict=True):
            expected = [step * own // max(pair) for step in range(max(pair))]
            assert stream.x[row][stream.mask[row]].flatten().tolist() == expected


@pytest.mark.parametrize("splits", [SAMPLE, ALIGNED], ids=["per utterance", "per word"])
@pytest.mark.parametrize("name", ["words-linear", "mctn", "mctn-g-tv-a", "mctn-h-ta-v", *BASELINES])
def test_a_model_learns_and_its_saved_copy_answers_one_row_as_in_a_batch(name, splits, tmp_path):
    task = StreamTask(splits.train, splits.validation)
    fit = fit_one(task, name, VARIANTS[name].with_recipe(epochs=5, batch_size=16), 0, CPU)
    assert fit.history.best["acc2_nonneg"] > 85
    fit.save(tmp_path)
    saved = msa_lib.load(tmp_path)
    alone = [saved.predict(splits.test.take(np.array([row])))["score"][0] for row in ROWS]
    np.testing.assert_allclose(alone, task.predict(fit.model(), splits.test)[ROWS, 0], atol=1e-4)


@pytest.mark.parametrize("name", ["mctn", "mctn-c-ta", "mctn-i-t-av", "mctn-d-ta", "ef-lstm"])
def test_only_the_source_is_needed_at_test_time(name):
    task = StreamTask(ALIGNED.train, ALIGNED.validation)
    fit = fit_one(task, name, VARIANTS[name].with_recipe(epochs=1), 0, CPU)
    exam, words_alone = Exam(ALIGNED, with_harms=True), replace(ALIGNED.test, sequences={})
    moved = exam.scores({(name, 0): exam.answers(fit)})[name][0]["moved"].value
    if name in ("mctn-d-ta", "ef-lstm"):
        assert moved == 100
        with pytest.raises(DataError, match="reads audio features"):
            task.predict(fit.model(), words_alone)
    else:
        assert moved == 0
        assert np.array_equal(*(task.predict(fit.model(), x) for x in (words_alone, ALIGNED.test)))


def test_classes_are_learnt_from_any_source_and_absent_streams_are_left_out():
    def classes(split):
        rows = (row._replace(text="", score=np.nan) for row in split.rows)
        return split.with_rows(rows)

    splits = Splits(*map(classes, ALIGNED.by_name().values()))
    variants = suited_to(splits, VARIANTS, source="a")
    assert set(variants) == {
        "mctn",
        "mctn-no-translation",
        *BASELINES,
        *(f"mctn-{k}-va" for k in "abcd"),
    }
    assert variants["mctn"].settings.modalities == "av"
    task = StreamTask(splits.train, splits.validation)
    fit = fit_one(task, "", variants["mctn"].with_recipe(batch_size=16), 0, CPU)
    assert fit.history.best["accuracy"] > 65
    with pytest.raises(SettingError, match="source must be one of this data's v, a"):
        suited_to(splits, VARIANTS, source="t")


@given(st.integers(0, 99))
def test_the_metrics_of_scores(seed):
    rng = np.random.default_rng(seed)
    gold, found = rng.integers(-9, 10, 60) / 3, rng.normal(0, 2.5, 60)
    rows = [Utterance(str(k % 7), k, score=score) for k, score in enumerate(gold)]
    measures = Goal().measures(Utterances.of(rows, ""), found)
    values = {name: measures[name].value for name in Goal().metrics}
    polar = gold != 0
    assert values == pytest.approx(
        {
            "acc2_nonneg": 100 * np.mean((gold < 0) == (found < 0)),
            "acc2_nonzero": 100 * np.mean((gold * found)[polar] > 0),
            "f1_nonneg": 100 * f1_score(gold >= 0, found >= 0, average="weighted"),
            "f1_nonzero": 100 * f1_score(gold[polar] > 0, found[polar] > 0, average="weighted"),
            "acc7": 100
            * np.mean(
                [round(a) == min(3, max(-3, round(b))) for a, b in zip(gold, found, strict=True)]
            ),
            "mae": np.abs(gold - found).mean(),
            "corr": pearsonr(gold, found).statistic,
        }
    )

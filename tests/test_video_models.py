import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import msa_lib
from benchmarks import plain_bclstm
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.multimodal.utterances import joined
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError
from msa_lib.models.bclstm.batches import shuffled
from msa_lib.models.bclstm.networks import SentenceCNN
from msa_lib.models.encoder import Tokens
from msa_lib.models.scaling import Scaler
from msa_lib.papers.bclstm import PAPER, exam
from msa_lib.papers.bclstm.gallery import shapley_values, typical_video
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.bclstm.variants import suited_to
from msa_lib.training.grid import fit_grid, fit_one
from msa_lib.training.recipe import Recipe
from tests.helpers import CPU, assert_same_weights


@pytest.fixture(scope="module")
def splits():
    """The sample, with a text vector so that no CNN need be trained."""
    rng = np.random.default_rng(0)

    def with_text(split):
        text = (split.scores[:, None] + rng.normal(size=(len(split), 4))).astype(np.float32)
        return replace(split, vectors={**split.vectors, "text": text})

    return Splits(*map(with_text, load_dataset("sample", "utterances").by_name().values()))


@pytest.fixture(scope="module")
def video_task(splits):
    return VideoTask(splits.train, splits.validation, CPU)


@pytest.fixture(scope="module")
def variants(splits):
    small = {"hidden": 8, "dense": 6, "fused_dense": 10, "dropout": 0.1}
    found = suited_to(splits, PAPER.variants_for("sample"))
    return {name: v.with_settings(**small).with_recipe(epochs=2) for name, v in found.items()}


@pytest.fixture
def brief_stage_1(monkeypatch):
    recipe = Recipe(epochs=1)
    monkeypatch.setattr("msa_lib.papers.bclstm.task.extractor_recipe", lambda size: recipe)


def fitted(task, variant):
    return fit_one(task, "", variant, 0, CPU).model()


@pytest.mark.parametrize("name", ["h-lstm-a", "sc-lstm-a", "bc-lstm-a", "bc-lstm-flat"])
def test_the_loss_and_its_gradients_follow_the_equations(video_task, variants, name):
    network, examples, *_ = video_task.lesson(variants[name], 0)
    chosen, network = np.arange(5), network.eval()
    videos = [examples.rows[index] for index in chosen]
    z = [plain_bclstm.features(network, torch.from_numpy(examples.table[v])) for v in videos]
    p = network.softmax(torch.cat(z)).softmax(dim=1)
    plain = -p[range(len(p)), examples.labels[np.concatenate(videos)]].log2().mean()
    found = [
        [loss, *torch.autograd.grad(loss, list(network.parameters()))]
        for loss in (network.loss(examples.batch(chosen)), plain)
    ]
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-4)


def test_the_text_cnn_is_the_papers_on_a_window_of_50_words():
    torch.manual_seed(0)
    cnn, lengths = SentenceCNN(5, 2).eval(), [1, 7, 50]
    x, expected = torch.randn(sum(lengths), 5), []
    for text in x.split(lengths):
        maps = [
            F.conv1d(F.pad(text.T, (0, size - 1)), layer.weight.view(50, size, 5).mT, layer.bias)
            for size, layer in zip((3, 4), cnn.first.filters, strict=True)
        ]
        first = F.max_pool1d(F.pad(torch.cat(maps).relu(), (0, 50 - len(text))), 2)
        expected.append(cnn.dense(F.max_pool1d(cnn.second(first).relu(), 2).flatten()).relu())
    found = cnn.features(x, Tokens.of([np.zeros(n, int) for n in lengths]))
    torch.testing.assert_close(found, torch.stack(expected))


@pytest.mark.parametrize(
    "name", ["uni-svm", "h-lstm", "sc-lstm", "bc-lstm", "bc-gru", "bc-lstm-t-cnn"]
)
@pytest.mark.usefixtures("brief_stage_1")
def test_an_answer_depends_on_its_own_video_as_the_model_says(video_task, variants, splits, name):
    model, test = fitted(video_task, variants[name]), splits.test
    whole, video = model.probabilities(test), test.videos[1]
    backwards = video[::-1]
    np.testing.assert_allclose(
        model.probabilities(test.take(backwards)), whole[backwards], atol=1e-5
    )
    early, late = (
        np.allclose(model.probabilities(test.take(part)), whole[part], atol=1e-5)
        for part in (video[:2], video[2:])
    )
    assert (early, late) == (not name.startswith("bc"), name == "uni-svm")


def test_levels_are_trained_one_after_the_other_and_once(video_task, variants, cache):
    chosen = {name: variants[name] for name in ("bc-lstm", "bc-lstm-ta", "bc-lstm-a")}
    whole, pair, single = (fit.model() for fit in fit_grid(video_task, chosen, 1, CPU))
    assert len(list((cache / "fits").iterdir())) == 5
    assert_same_weights(whole.parts["audio"], single)
    assert_same_weights(pair.parts["audio"], single)


def test_stage_1_is_fitted_without_the_validation_labels(splits, variants, brief_stage_1):
    flipped = splits.validation.with_rows(
        r._replace(label="negative") for r in splits.validation.rows
    )
    cnns = [
        fitted(VideoTask(splits.train, validation, CPU), variants["uni-svm-t-cnn"]).parts["text"]
        for validation in (splits.validation, flipped)
    ]
    assert_same_weights(*(cnn.network for cnn in cnns))


def test_the_answers_are_the_svms(video_task, variants, splits):
    model = fitted(video_task, variants["sc-lstm"])
    train, test = (model.features(s, model.inputs(s)) for s in (splits.train, splits.test))
    scaler = StandardScaler().fit(train)
    svm = LinearSVC(C=1 / 10).fit(scaler.transform(train), splits.train.label_names)
    found = np.take(video_task.labels, model.probabilities(splits.test).argmax(axis=1))
    assert found.tolist() == svm.predict(scaler.transform(test)).tolist()


def test_a_scaler_uses_training_statistics_and_tames_what_training_lacked():
    scaler = Scaler(3).fit(np.array([[1, 7, np.nan], [3, 7, np.nan], [np.nan, 7, np.nan]], "f"))
    found = scaler.scaled(np.array([[4, 9, 5], [np.nan, 7, 5], [1e9, 7, 5]], "f"))
    assert found.tolist() == [[2, 0, 0], [0, 0, 0], [10, 0, 0]]
    with pytest.raises(DataError, match="trained on 3 features where this data has 2"):
        scaler.scaled(np.zeros((1, 2), "f"))


def test_shuffling_keeps_the_sizes_and_only_one_kind_keeps_the_videos(splits):
    videos = splits.train.videos
    within, across = (shuffled(videos, how) for how in ("within", "across"))
    assert [sorted(video) for video in within] == [video.tolist() for video in videos]
    assert not np.array_equal(np.concatenate(within), np.concatenate(videos))
    assert list(map(len, across)) == list(map(len, videos))
    assert sorted(np.concatenate(across)) == list(range(len(splits.train)))
    assert np.mean([len(set(splits.train.video_of[video])) for video in across]) > 3


def test_shapley_values_add_up_and_give_nothing_to_an_unread_modality(video_task, variants, splits):
    model, video = fitted(video_task, variants["uni-svm"]), typical_video(splits.test)
    model.svm.weight[:, -2:] = 0
    values = shapley_values(model, video, splits.train)
    nothing = model.by_svm(model.inputs(splits.train).mean(axis=0, keepdims=True))
    np.testing.assert_allclose(
        sum(values.values()), model.probabilities(video) - nothing, atol=1e-5
    )
    assert np.abs(values["visual"]).max() < 1e-6 < np.abs(values["audio"]).max()


def test_a_stream_that_the_data_lacks_is_left_out(splits):
    parts = [replace(s, vectors={"audio": s.vectors["audio"]}) for s in splits.by_name().values()]
    found = suited_to(Splits(*parts), PAPER.variants)
    assert (found["bc-lstm"].settings.modalities, found["bc-lstm"].settings.trained) == ("ta", "t")
    assert not [name for name in found if name.endswith(("-v", "-tv", "-av"))]


def test_testing_on_another_data_set_uses_what_both_have(splits):
    other = load_dataset("sample", "utterances")
    with pytest.raises(DataError, match="shares utterances"):
        exam.tested_on(splits, other)
    parts = [
        s.with_rows(r._replace(video=f"{r.video}x") for r in s.rows)
        for s in other.by_name().values()
    ]
    crossed = exam.tested_on(splits, Splits(*parts))
    assert crossed.test.fingerprint() == joined(parts).fingerprint()
    assert set(crossed.train.vectors) == {"audio", "visual"}


def test_a_copy_with_no_words_and_other_ids_is_refused_as_a_test_set(splits):
    parts = [
        s.with_rows(r._replace(video=f"{r.video}x", text="") for r in s.rows)
        for s in splits.by_name().values()
    ]
    with pytest.raises(DataError, match="shares utterances"):
        exam.tested_on(splits, Splits(*parts))
    others = [replace(s, vectors={m: x + 1 for m, x in s.vectors.items()}) for s in parts]
    assert len(exam.tested_on(splits, Splits(*others)).test) == sum(map(len, parts))


def test_a_saved_model_answers_from_a_file_as_it_did_in_training(tiny_cnn_fit, tmp_path, cache):
    fit, test = tiny_cnn_fit
    fit.save(tmp_path / "model")
    expected = fit.task.predict(fit.model(), test)
    shutil.rmtree(cache)
    model = msa_lib.load(tmp_path / "model")
    table = model.predict_file(SAMPLES / "utterances/train.csv").set_index(["video_id", "clip_id"])
    found = table.loc[[(row.video, str(row.clip)) for row in test.rows]]
    np.testing.assert_allclose(found.filter(like="p_"), expected, atol=1e-5)
    assert (found["label"] == test.label_names).mean() > 0.8
    with pytest.raises(DataError, match="reads audio features, and this data has none"):
        model.predict([["words alone"]])


@pytest.fixture
def tiny_cnn_fit():
    splits = load_dataset("sample", "utterances")
    variant = suited_to(splits, PAPER.variants_for("sample"))["bc-lstm"].with_settings(hidden=16)
    task = VideoTask(splits.train, splits.validation, CPU)
    return fit_one(task, "bc-lstm", variant.with_recipe(epochs=5), 0, CPU), splits.test

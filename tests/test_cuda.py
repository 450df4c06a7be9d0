import numpy as np
import pytest
import torch

import msa_lib
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.pretrained import TextCoder, load_network
from msa_lib.errors import TrainingError
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa import PAPER as ABSA
from msa_lib.papers.absa.induction import Inducer
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.absa.variants import with_encoder
from msa_lib.papers.aobert import variants as aobert_variants
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.bclstm import PAPER as BCLSTM
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.bclstm.variants import suited_to
from msa_lib.papers.ket import PAPER as KET
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.ket.variants import with_parameters
from msa_lib.papers.mctn import PAPER as MCTN
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.rntn.variants import SEVEN, VARIANTS
from msa_lib.training.device import choose_device, to_device
from msa_lib.training.grid import fit_one
from msa_lib.training.loop import Trainer
from msa_lib.training.predicting import probabilities
from msa_lib.training.recipe import Recipe
from tests import networks
from tests.helpers import CPU, assert_same_weights, word_aligned
from tests.test_aspect_models import NETWORKS
from tests.test_recursive import gradients
from tests.test_training import Greedy, fit_line

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
CUDA = torch.device("cuda")


def test_auto_is_the_gpu():
    assert choose_device("auto") == CUDA


@pytest.mark.parametrize("name", ["vecavg", "rnn", "mv-rnn", "rntn"])
def test_loss_and_gradients_equal_the_cpus(task, name):
    model, found = task.seeded_model(VARIANTS[name], 0).eval(), []
    torch.nn.init.normal_(model.words.weight, std=0.3)
    for device in (CPU, CUDA):
        loss = model.to(device).loss(to_device(task.train.batch(np.arange(27)), device))
        found.append([tensor.cpu() for tensor in (loss.detach(), *gradients(loss, model))])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", [*SEVEN, "rntn-adagrad"])
def test_a_model_learns_on_the_gpu_and_opens_on_a_cpu(task, sample, name, tmp_path):
    fit = fit_one(task, name, VARIANTS[name].with_recipe(patience=15), 0, CUDA)
    assert fit.history.best["acc2_all"] > 60  # guessing gives about 50
    fit.save(tmp_path)
    expected = task.predict(fit.model(), sample.test)[sample.test.roots]
    for device in ("cpu", "cuda"):
        table = msa_lib.load(tmp_path, device).predict_file(SAMPLES / "trees" / "test.txt")
        np.testing.assert_allclose(table.filter(like="p_"), expected, atol=1e-4)


@pytest.fixture
def deterministic(monkeypatch):
    """A GPU sums in any order, and AdaGrad's first steps magnify the difference."""
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.usefixtures("deterministic")
@pytest.mark.parametrize("name", ["rntn", "rntn-adagrad"])
def test_a_resumed_fit_ends_like_a_whole_one(task, name, tmp_path):
    def fit(epochs, checkpoint):
        variant = VARIANTS[name].with_recipe(epochs=epochs)
        trainer = Trainer(task.seeded_model(variant, 0), variant.recipe, CUDA)
        trainer.fit(task.train, task.validate, checkpoint=checkpoint)
        return trainer.scored

    fit(2, tmp_path / "checkpoint.pt")
    assert_same_weights(fit(4, tmp_path / "checkpoint.pt"), fit(4, None), atol=1e-5, rtol=0)


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_mixed_precision_learns(monkeypatch, precision):
    monkeypatch.setattr("msa_lib.training.loop.reduced_precision", lambda device: precision)
    recipe = Recipe(learning_rate=0.05, batch_size=2, patience=20, mixed_precision=True)
    trainer = fit_line(recipe, device=CUDA)
    assert trainer.model.types == {precision}
    assert trainer.history.best["score"] > -0.01


def test_exhausted_memory_stops_with_advice():
    with pytest.raises(TrainingError, match="Out of memory on cuda"):
        fit_line(Recipe(), Greedy(), CUDA)


@pytest.mark.parametrize("name", [*NETWORKS, "pwcn-roberta"])
def test_an_aspect_model_trains_on_the_gpu_and_agrees_with_the_cpu(aspects, tiny_encoder, name):
    variants = with_encoder(ABSA.variants_for("sample"), tiny_encoder)
    task = AspectTask(aspects.train, aspects.validation, variants, CUDA)
    fit = fit_one(
        task, name, variants[name].with_recipe(epochs=8, patience=8, batch_size=8), 0, CUDA
    )
    assert fit.history.epochs[-1]["loss"] < fit.history.epochs[0]["loss"]
    batcher = task.batcher(fit.variant)
    on_gpu, on_cpu = (probabilities(fit.model().to(device), batcher, 3) for device in (CUDA, CPU))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=5e-3)  # cuDNN multiplies in TF32


def test_impact_on_the_gpu_equals_the_cpus(tiny_encoder):
    encoder, coder = wrap(load_network(tiny_encoder)), TextCoder.of(tiny_encoder)
    words = ["The", "croissants", "were", "lovely"]
    on_cpu, on_gpu = (Inducer(encoder.to(device), coder).impact(words) for device in (CPU, CUDA))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


@pytest.mark.parametrize("name", [name for name, v in KET.variants.items() if v.recipe])
def test_a_dialogue_model_trains_on_the_gpu_and_agrees_with_the_cpu(tiny_encoder, name):
    splits = load_dataset("sample", "dialogues")
    task = DialogueTask(splits.train, splits.validation, load_knowledge("sample", splits.train))
    variant = with_parameters(KET.variants_for("sample"), None, tiny_encoder)[name]
    fit = fit_one(task, name, variant.with_recipe(epochs=8, patience=8), 0, CUDA)
    assert fit.history.epochs[-1]["loss"] < fit.history.epochs[0]["loss"]
    batcher, classes = task.batcher(variant), len(task.labels)
    found = (probabilities(fit.model().to(device), batcher, classes) for device in (CUDA, CPU))
    np.testing.assert_allclose(*found, atol=5e-3)


@pytest.mark.parametrize("name", ["uni-svm", "h-lstm", "sc-lstm", "bc-lstm", "bc-gru"])
def test_a_video_model_learns_on_the_gpu_and_opens_on_a_cpu(name, tmp_path):
    splits = load_dataset("sample", "utterances")
    variant = suited_to(splits, BCLSTM.variants_for("sample"))[name]
    fit = fit_one(VideoTask(splits.train, splits.validation, CUDA), name, variant, 0, CUDA)
    assert fit.history.best["accuracy"] > 70
    fit.save(tmp_path)
    on_cpu = msa_lib.load(tmp_path, "cpu").predict(splits.test).filter(regex="^p_")
    np.testing.assert_allclose(on_cpu, fit.model().probabilities(splits.test), atol=1e-2)


@pytest.mark.parametrize("name", ["mctn", "mctn-g-tv-a", "ef-lstm", "tfn", "lmf", "mfn", "aobert"])
def test_an_utterance_model_trains_on_the_gpu_and_opens_on_a_cpu(tiny_encoder, name, tmp_path):
    splits = word_aligned(load_dataset("sample", "utterances"))
    variants = MCTN.variants_for("sample")
    variants |= aobert_variants.suited_to(splits, aobert_variants.VARIANTS, tiny_encoder)
    task = (PieceTask if name == "aobert" else StreamTask)(splits.train, splits.validation)
    fit = fit_one(task, name, variants[name].with_recipe(epochs=8, patience=8), 0, CUDA)
    assert fit.history.epochs[-1]["loss"] < fit.history.epochs[0]["loss"]
    fit.save(tmp_path)
    found = (
        msa_lib.load(tmp_path, device, "float32").predict(splits.test)["score"]
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(*found, atol=2e-2)


@pytest.mark.parametrize("name", networks.NETWORKS)
def test_a_step_never_waits_for_the_gpu(name, tiny_encoder):
    task, variant = networks.task_and_variant(name, tiny_encoder, CUDA)
    lesson = task.lesson(variant.with_recipe(epochs=1), 0)
    trainer = Trainer(lesson.network, variant.recipe, CUDA)
    trainer.train_epoch(lesson.examples, 0, 0)  # the first step sets things up
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.model.loss(to_device(lesson.examples.batch(np.arange(3)), CUDA)).backward()
        trainer.optimiser.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("name", ["modern", "modern-text"])
def test_the_modern_model_trains_on_the_gpu_and_opens_on_a_cpu(name, tiny_encoder, tmp_path):
    task, variant = networks.task_and_variant(name, tiny_encoder, CUDA)
    fit = fit_one(task, name, variant.with_recipe(epochs=8, patience=8), 0, CUDA)
    assert fit.history.epochs[-1]["loss"] < fit.history.epochs[0]["loss"]
    fit.save(tmp_path)
    found = (msa_lib.load(tmp_path, d, "float32").outputs(task.validation) for d in ("cuda", "cpu"))
    np.testing.assert_allclose(*found, atol=5e-3)
